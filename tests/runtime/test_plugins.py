import pytest

from gameserver.runtime.plugins import discover
from tests.support.live import NIM, serving

SOURCE = NIM.read_text()


def write(folder, text, name="game.py"):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("def f(:\n", "SyntaxError"),
        ("\nimport nowhere\n", "No module named 'nowhere' ({path}:2)"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("x = 1", "defines no subclass of TurnGame"),
        (SOURCE + "    texts = {'illegal_action': 'No'}", "texts go by language first"),
        (SOURCE + "    options_type = msgspec.defstruct('O', [('n', int, None)])", "the option n is not of its type"),
        (SOURCE.replace("def view", "def look"), "Nim lacks view"),
        (SOURCE.replace('name = "nim"', ""), "Nim.name must be set"),
        (SOURCE.replace("min_players = 2", "min_players = 3"), "min_players <= max_players"),
        (SOURCE.replace("TurnGame[State, Take])", "TurnGame)"), "name the state and action types"),
        (SOURCE.replace('tag="take"', 'tag="join"'), "'join' is an event of the core"),
        (SOURCE.replace("Take(Action, ", "Take(msgspec.Struct, "), "must be declared like"),
    ],
)
def test_a_broken_game_is_named_with_its_cause_and_the_others_load(tmp_path, text, cause):
    path = write(tmp_path, text)
    catalogue = discover([path, NIM], "en")
    [(source, found)] = catalogue.broken
    assert source == str(path)
    assert cause.format(path=path) in found
    assert catalogue.plugins.keys() >= {"gatovid", "tictactoe", "nim"}


@pytest.mark.parametrize(
    "text", ["\ufeff" + SOURCE.replace("\n", "\r\n"), "from __future__ import annotations\n" + SOURCE]
)
def test_a_game_loads_however_its_file_is_saved_or_named(tmp_path, text):
    catalogue = discover([write(tmp_path, text, "json v2.PY")], "en")
    assert (catalogue.broken, "nim" in catalogue.plugins) == ([], True)


def test_a_broken_entry_point_is_named(tmp_path, monkeypatch):
    info = tmp_path / "lost-1.dist-info"
    info.mkdir()
    write(info, "Name: lost\nVersion: 1\n", "METADATA")
    write(info, "[gameserver.games]\nlost = lost_module:Lost\n", "entry_points.txt")
    monkeypatch.syspath_prepend(tmp_path)
    catalogue = discover([], "en")
    assert catalogue.broken == [("lost (lost_module:Lost)", "ModuleNotFoundError: No module named 'lost_module'")]
    assert "gatovid" in catalogue.plugins


def test_a_file_replaces_an_installed_game_but_not_another_file(tmp_path):
    first, second = (write(tmp_path, SOURCE.replace('"nim"', '"tictactoe"'), name) for name in ("a.py", "b.py"))
    catalogue = discover([first, second], "en")
    assert list(catalogue.plugins["tictactoe"].readers) == ["take"]
    assert catalogue.broken == [(str(second), "another game is already called tictactoe")]


ROUTES = """
    def routes(self, host):
        from aiohttp import web

        async def fail(request):
            raise KeyError("hidden")

        return [web.get("/nim", fail), web.post("{path}", fail)]
"""


async def test_a_game_cannot_take_a_route_that_is_served(tmp_path):
    async with serving(tmp_path, game_files=[write(tmp_path, SOURCE + ROUTES.format(path="/api/guests"))]) as site:
        assert "nim" not in site.server.core.plugins
        assert (await site.call("GET", "/nim"))[0] == 404


async def test_a_route_that_raises_is_a_json_error_without_the_cause(tmp_path, caplog):
    async with serving(tmp_path, game_files=[write(tmp_path, SOURCE + ROUTES.format(path="/nim"))]) as site:
        status, answer = await site.call("GET", "/nim")
    assert (status, answer["code"]) == (500, "server_error")
    assert "hidden" in caplog.text
    assert "hidden" not in answer["error"]
