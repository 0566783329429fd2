import json

import jsonschema
import pytest
from click.testing import CliRunner

from gameserver.tools.cli import main
from tests.support.live import eventually, serving

OPERATOR = "operator-token-for-tests"


@pytest.fixture
async def site(tmp_path):
    async with serving(tmp_path, operator_token=OPERATOR) as site:
        yield site


@pytest.fixture
async def played(site):
    """A private KARDS match: Ana replaces a card, and Ben gives up."""
    ana, ben = await site.player("Ana"), await site.player("Ben")
    await site.match("kards", ana, ben)
    await ana.ok("mulligan", [0])
    [room] = {session.channel.hosted.id for session in site.server.core.roster if session.channel}
    for token in ana.token, OPERATOR:
        assert (await site.call("GET", f"/api/replays/{room:016x}", token))[0] == 404
        assert (await site.call("GET", "/api/replays", token))[1] == {"replays": []}
    await ben.ok("surrender")
    await ana.take("game_ended")
    return f"{room:016x}", ana, ben


async def test_a_finished_match_is_listed_for_its_players_and_each_gets_only_their_own_view(site, played):
    match, ana, _ = played
    callers = {"nobody": None, "stranger": await site.guest(), "ana": ana.token, "operator": OPERATOR}
    found = {}
    for name, token in callers.items():
        listed = (await site.call("GET", "/api/replays?game=kards", token))[1]["replays"]
        found[name] = len(listed), sorted((await site.call("GET", f"/api/replays/{match}", token))[1]["views"])
    assert found == {
        **dict.fromkeys(["nobody", "stranger"], (0, ["spectator"])),
        **{"ana": (1, ["0", "spectator"]), "operator": (1, ["0", "1", "spectator"])},
    }
    assert listed[0]["players"] == [{"name": "Ana", "place": 1}, {"name": "Ben", "place": 2}]
    step = f"/api/replays/{match}/view?seat=0&step="
    assert (await site.call("GET", step + "1", ana.token))[1]["action"] == {"event": "mulligan", "cards": [0]}
    last = (await site.call("GET", step + "2", ana.token))[1]
    assert last["steps"] == 3
    assert all(ana.view[key] == value for key, value in last["view"].items() if key != "current_turn")
    statuses = [
        (step + "3", ana.token),
        (step + "0", None),
        (step + "x", ana.token),
        (step + "0", "wrong"),
        ("/api/replays/zz", None),
    ]
    assert [(await site.call("GET", *call))[0] for call in statuses] == [400, 403, 400, 401, 404]


async def test_another_version_of_the_game_does_not_replay_it(site, played, monkeypatch):
    monkeypatch.setattr(type(site.server.core.plugins["kards"].game), "version", 2)
    assert (await site.call("GET", f"/api/replays/{played[0]}"))[0] == 410


async def test_the_command_lists_exports_and_steps_beside_the_running_server(site, played, tmp_path):
    def replay(*arguments):
        return CliRunner().invoke(main, ["replay", *arguments, "--database", f"sqlite:///{tmp_path}/test.db"]).output

    match, ana, _ = played
    assert replay().startswith(f"{match}  kards")
    replay(match, "--export", file := str(tmp_path / "match.json"))
    assert (
        json.loads((tmp_path / "match.json").read_text())
        == (await site.call("GET", f"/api/replays/{match}", OPERATOR))[1]
    )
    assert replay(file, "--seat", "1") == replay(match, "--seat", "1") and 'after {"event": "surrender"}' in replay(
        file, "--seat", "1"
    )
    assert json.loads(replay(file, "--seat", "0", "--step", "2"))["hand"] == ana.view["hand"]
    assert '"hand": [' not in replay(file) and "is not a replay" in replay(str(tmp_path / "test.db"))


async def test_public_matches_are_listed_for_all_and_rated(site):
    ana, ben = await site.player("Ana"), await site.player("Ben")
    for player in ana, ben:
        await player.ok("search_game", {"game": "kards"})
    for player in ana, ben:
        await player.ok("join", (await player.take("found_game"))["code"])
    await ben.ok("surrender")
    await eventually(lambda: ana.seen("game_ended"))
    assert len((await site.call("GET", "/api/replays"))[1]["replays"]) == 1
    first, second = (await site.call("GET", "/api/games/kards/leaderboard"))[1]["players"]
    assert (first["name"], first["wins"], second["games"], first["rating"] > 0 > second["rating"]) == (
        "Ana",
        1,
        1,
        True,
    )
    assert [round(session.skills["kards"]) for session in site.server.core.roster] == [3, -3]
    assert (await site.call("GET", "/api/games/chess/leaderboard"))[0] == 404


async def test_each_games_options_and_actions_are_published_as_json_schema(site):
    games = {game["name"]: game for game in (await site.call("GET", "/api/games"))[1]["games"]}
    cases = [
        (games["nim"]["actions"]["take"], {"count": 2}, {"count": "2"}),
        (games["skirmish"]["options"], {"kills": 5}, {"kills": 0}),
        (games["skirmish"]["actions"]["input"], {"fire": {"x": 1, "y": 2}}, {"fire": {"x": 1}}),
        (games["kards"]["loadout"], {"deck": {"nation": "usa", "cards": {}}}, {"deck": 3}),
    ]
    for schema, good, bad in cases:
        jsonschema.validate(good, schema)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(bad, schema)
