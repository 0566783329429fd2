"""`file.py:Class`, in each tool that takes a game."""

from pathlib import Path

import click
import msgspec
import pytest
from click.testing import CliRunner

from gameserver.bots.levels import Question
from gameserver.runtime.bot_workers import BotWorkers
from gameserver.runtime.plugins import GameSource, discover
from gameserver.tools.choice import GamePath, games_of, one_game_of
from gameserver.tools.cli import main
from tests.support.live import NIM

TWO_GAMES = NIM.read_text() + '\n\nclass Misere(Nim):\n    name = "last-loses"\n'
PROJECT = '[project.entry-points."gameserver.games"]\nnim = "two_nims:Nim"\nlast-loses = "two_nims:Misere"\n'


@pytest.fixture(autouse=True)
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for name in "two.py", "package/__init__.py", "project/two_nims.py", "a:b/c:d.py", "odd:Name/__init__.py":
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(TWO_GAMES)
    Path("project/pyproject.toml").write_text(PROJECT)


def names(source):
    return [plugin.name for plugin in games_of(source)]


@pytest.mark.parametrize("path", ["two.py", "package", "package/", "project", "a:b/c:d.py", "odd:Name"])
def test_a_path_gives_all_its_games_or_the_one_that_is_named(path):
    assert names(path) == ["nim", "last-loses"]
    assert names(f"{path}:Misere") == names(f"{path}:last-loses") == ["last-loses"]
    with pytest.raises(click.ClickException, match="it has no game Chess, only Nim, Misere"):
        names(f"{path}:Chess")


@pytest.mark.parametrize("path", [r"C:\games\two.py", "C:/games/two", r"C:two.py", r"\\host\share\two.py"])
def test_a_drive_is_no_choice(path):
    assert GameSource.read(path) == (Path(path), None)
    assert GameSource.read(f"{path}:Nim") == (Path(path), "Nim")


def test_a_broken_game_does_not_keep_the_chosen_one_from_loading():
    Path("two.py").write_text(TWO_GAMES + "    min_players = 9\n")
    assert one_game_of("two.py:Nim").name == "nim"


@pytest.mark.parametrize("command", ["duel", "load"])
def test_a_tool_that_needs_one_game_lists_the_choices(command):
    result = CliRunner().invoke(main, [command, "two.py"])
    assert (result.exit_code, result.stderr) == (
        1,
        "Error: two.py has 2 games. Choose one:\n  two.py:Nim\n  two.py:Misere\n",
    )


def test_check_plays_only_the_chosen_game():
    result = CliRunner().invoke(main, ["check", "two.py:Misere", "--seconds", "0"])
    assert (result.exit_code, "last-loses: no fault" in result.stdout, "nim:" in result.stdout) == (0, True, False)


async def test_a_server_and_its_bot_workers_load_only_the_chosen_game():
    chosen = [Path("two.py:Misere")]
    assert discover(chosen, "en").plugins.keys() - discover([], "en").plugins.keys() == {"last-loses"}
    workers = BotWorkers(chosen, 1)
    try:
        state = msgspec.msgpack.encode({"stones": 1})
        action = await workers.ask(Question("last-loses", "easy", state, 0, ["a", "b"], b"{}", 0))
    finally:
        workers.close()
    assert msgspec.msgpack.decode(action)["count"] == 1


def test_a_variable_holds_several_paths_and_their_choices():
    found = GamePath().split_envvar_value("two.py:Misere:package:project:Nim:lost.py")
    assert found == ["two.py:Misere", "package", "project:Nim", "lost.py"]
