"""Wins, draws, losses and skills, and that a quitter's result, replay and rating tell one story."""

import asyncio
import json

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from gameserver.game.host import Standing
from gameserver.rooms.results import Result
from gameserver.storage import ratings
from gameserver.tools.cli import main
from tests.support.live import serving
from tests.support.nim import Nim
from tests.support.world import World

WIN, DRAW, LOSS = (1, 0, 0), (0, 1, 0), (0, 0, 1)
NEWCOMER = 25

GAMES = """
import msgspec
from gameserver import Action, TurnGame

class Pass(Action, tag="pass"):
    pass

class State(msgspec.Struct):
    turn: int = 0

class Last(TurnGame[State, Pass]):
    '''Each seat moves once, and the second wins.'''
    name = "last"
    min_players = max_players = 2

    def setup(self, ctx): return State()
    def to_act(self, state): return [state.turn]
    def legal_actions(self, state, seat): return [Pass()]
    def apply(self, state, seat, action, ctx): state.turn += 1
    def view(self, state, seat): return {"turn": state.turn}
    def result(self, state): return [2, 1] if state.turn == 2 else None

class Humans(Last):
    name = "humans"
    min_humans = 2
"""


def counts(world):
    return [(row.wins, row.draws, row.losses) for row in sorted(world.rows("ratings"))]


def gains(world):
    return [round(row.mu - NEWCOMER, 6) for row in sorted(world.rows("ratings"))]


def rate(world, places, *, bots=(), quitters=(), teams=None):
    """Seat n is account n + 1."""
    world.players(len(places) - world.accounts)
    standings = [
        Standing(None if seat in bots else seat + 1, "", place, {}, seat in quitters)
        for seat, place in enumerate(places)
    ]
    return ratings.rate(world.connection, "nim", Result(standings, 1, b"{}", True, None, True, teams))


@pytest.mark.parametrize(
    ("places", "how", "expected"),
    [
        ([1, 2], {}, [WIN, LOSS]),
        ([1, 1], {}, [DRAW, DRAW]),
        ([2, 2], {}, [DRAW, DRAW]),
        ([2, 5], {}, [WIN, LOSS]),
        ([1, 1, 3], {}, [WIN, WIN, LOSS]),
        ([1, 1, 2], {"bots": [2]}, [WIN, WIN]),
        ([2, 2, 1], {"bots": [2]}, [LOSS, LOSS]),
        ([1, 2], {"bots": [1]}, []),
        ([2, 3], {"quitters": [0, 1]}, [LOSS, LOSS]),
        ([1, 2, 1, 2], {"teams": [0, 1, 0, 1]}, [WIN, LOSS, WIN, LOSS]),
        ([1, 2, 4, 3], {"teams": [0, 1, 0, 1]}, [WIN, LOSS, WIN, LOSS]),
        ([1, 1, 3, 4], {"teams": [0, 1, 0, 1]}, [DRAW] * 4),
        ([3, 2, 1, 2], {"teams": [0, 1, 0, 1], "quitters": [0]}, [LOSS, LOSS, WIN, LOSS]),
        ([1, 2, 1, 2], {"teams": [0, 1, 0, 1], "bots": [1, 3]}, []),
    ],
)
def test_each_rated_player_wins_draws_or_loses(world, places, how, expected):
    for _ in range(2):
        rate(world, places, **how)
    assert counts(world) == [tuple(2 * count for count in each) for each in expected]
    assert [row.games for row in world.rows("ratings")] == [2] * len(expected)


def test_a_match_without_teams_moves_skills_as_it_did_in_release_1(world):
    assert rate(world, [1, 2]) == [(1, "nim", pytest.approx(2.635389)), (2, "nim", pytest.approx(-2.635389))]


def test_a_draw_brings_unequal_players_closer(world):
    rate(world, [1, 2])
    before = gains(world)
    rate(world, [1, 1])
    assert before[1] < gains(world)[1] < 0 < gains(world)[0] < before[0]


def test_teammates_gain_and_lose_together_and_a_bot_does_not_make_its_team_the_underdog(world):
    rate(world, [1, 2, 4, 3], teams=[0, 1, 0, 1])
    won = gains(world)[0]
    assert won > 0
    assert gains(world) == [won, -won, won, -won]
    with_a_bot = World()
    rate(with_a_bot, [1, 2, 4, 3], teams=[0, 1, 0, 1], bots=[3])
    assert gains(with_a_bot) == [won, -won, won]


@pytest.mark.parametrize(
    ("places", "signs"),
    [([3, 2, 1, 2], [-1, -1, 1, -1]), ([3, 1, 2, 1], [-1, 1, -1, 1]), ([2, 1, 1, 1], [-1, 0, 0, 0])],
)
def test_a_quitter_loses_as_much_as_by_a_defeat_whatever_their_team_does(world, places, signs):
    defeat = World()
    rate(defeat, [2, 1, 2, 1], teams=[0, 1, 0, 1])
    rate(world, places, teams=[0, 1, 0, 1], quitters=[0])
    assert gains(world) == [sign * gains(defeat)[1] for sign in signs]


class Doubles(Nim):
    """Only the first two seats move, each for its team."""

    min_players = max_players = min_humans = 4

    def room_policy(self, options, default, *, public):
        return replace(default, teams=2)

    def result(self, state):
        places = super().result(state)
        return places and [*places, 3, 3]


def test_a_public_match_with_teams_rates_them_together():
    world = World(Doubles)
    code, players = world.public_match(4, "nim")
    world.play_out(code, players)
    seats = [row.account - 1 for row in sorted(world.rows("results"))]
    first, second, third, fourth = (counts(world)[seat] for seat in seats)
    assert (first, second) == (third, fourth) in [(WIN, LOSS), (LOSS, WIN)]


def test_those_who_quit_a_match_that_is_then_cancelled_lose_in_the_order_in_which_they_left():
    world = World(type("Three", (Nim,), {"min_players": 3, "max_players": 3, "min_humans": 2}))
    _, players = world.public_match(3, "nim")
    for player in players[:2]:
        player.ok("leave")
    assert (world.rows("results"), counts(world)) == ([], [LOSS, LOSS, WIN])
    assert gains(world) == sorted(set(gains(world)))


async def public_match(site, game):
    """The players, in the order of their seats."""
    players = [await site.player(f"{game}{number}") for number in range(2)]
    await asyncio.gather(*(player.ok("search_game", {"game": game}) for player in players))
    for player in players:
        await player.ok("join", (await player.take("found_game"))["code"])
    names = [seat["name"] for seat in (await players[0].ok("get_room"))["players"]]
    return sorted(players, key=lambda player: names.index(player.name))


async def leaderboard(site, game):
    players = (await site.call("GET", f"/api/games/{game}/leaderboard"))[1]["players"]
    return [(player["name"], (player["wins"], player["draws"], player["losses"])) for player in players]


@pytest.fixture
async def site(tmp_path):
    (tmp_path / "short.py").write_text(GAMES)
    async with serving(tmp_path, game_files=[tmp_path / "short.py"]) as site:
        yield site


async def test_a_draw_is_no_win(site):
    players = await public_match(site, "tictactoe")
    for move, cell in enumerate([0, 1, 2, 4, 3, 5, 7, 6, 8]):
        await players[move % 2].ok("mark", cell)
    assert dict(await leaderboard(site, "tictactoe")) == {player.name: DRAW for player in players}


async def test_leaving_a_match_that_cannot_go_on_is_a_loss_of_which_open_sessions_hear(site):
    leaver, stayer = await public_match(site, "humans")
    await leaver.ok("leave")
    await stayer.take("game_cancelled")
    assert await leaderboard(site, "humans") == [(stayer.name, WIN), (leaver.name, LOSS)]
    await site.player(leaver.name, leaver.token)
    skills = sorted((round(session.skills["humans"]), session.name) for session in site.server.core.roster)
    assert skills == [(-3, leaver.name), (-3, leaver.name), (3, stayer.name)]


async def test_a_quitter_whose_bot_wins_is_last_wherever_the_match_is_told(site, tmp_path):
    stayer, quitter = await public_match(site, "last")
    await quitter.ok("leave")
    await stayer.ok("pass")
    assert (await stayer.take("game_ended"))["winners"] == [stayer.name]
    assert await leaderboard(site, "last") == [(stayer.name, WIN), (quitter.name, LOSS)]

    story = [{"name": stayer.name, "place": 1}, {"name": quitter.name, "place": 2, "quit": True}]
    [listed] = (await site.call("GET", "/api/replays"))[1]["replays"]
    assert listed["players"] == (await site.call("GET", f"/api/replays/{listed['id']}"))[1]["players"] == story
    flags = [
        f"--database=sqlite:///{tmp_path}/test.db",
        f"--game={tmp_path}/short.py",
        f"--export={tmp_path}/match.json",
    ]
    CliRunner().invoke(main, ["replay", listed["id"], *flags], catch_exceptions=False)
    assert json.loads((tmp_path / "match.json").read_text())["players"] == story
