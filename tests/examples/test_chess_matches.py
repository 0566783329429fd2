"""The chess example with a journal: outages, sleep, ratings and replays."""

import asyncio
import time

import chess
import pytest
from gameserver_chess import Chess

from gameserver.bots.levels import Question, decide
from tests.support.live import ROOT, spawned
from tests.support.puppet import the_replay
from tests.support.world import World, on_turn

HOUR = 3600
DAY = 24 * HOUR


@pytest.fixture
def world():
    return World(Chess)


def public_game(world, moves="", **options):
    """The room's code, White and Black."""
    players = world.players(2)
    for player in players:
        player.ok("search_game", {"game": "chess", "options": options})
    code = players[0].last("found_game")["code"]
    for player in players:
        player.ok("join", code)
    white, black = on_turn(players)
    play(white, black, moves)
    return code, white, black


def play(first, second, moves):
    for number, uci in enumerate(moves.split()):
        (second if number % 2 else first).ok("move", uci)


def come_back(code, *players):
    for player in players:
        player.connect().ok("join", code)


def sleep(world, code, seconds):
    """The room leaves memory. Nothing runs then, so the clock may leap, which costs less than to wait for days."""
    world.wait(10)
    assert not world.hub.holds(code)
    world.clock.now += seconds - 20
    world.wait(10)
    assert not world.hub.holds(code)


def clocks(player):
    """White's and Black's, as a client would draw them on getting this view."""
    view = player.view
    shown = [view["remaining_turn_secs"] if seat == view["running"] else view["clocks"][seat] for seat in (0, 1)]
    return shown[view["white"]], shown[1 - view["white"]]


def skills(world, *players):
    """Above a newcomer's. None for a player who has no rating."""
    rated = {row.account: row.mu - 25 for row in world.rows("ratings")}
    return [rated.get(player.account) for player in players]


def stored_places(world, *players):
    places = {row.account: row.place for row in world.rows("results")}
    return [places.get(player.account) for player in players]


def test_a_public_match_has_no_pause_and_no_bot_ever_takes_a_seat(world):
    code, white, black = public_game(world, "e2e4 e7e5")
    assert white.refused("pause_game", True) == white.refused("add_bot") == "private_only"
    position = black.view["fen"]
    white.drop()
    world.wait(179)
    assert not black.seen("game_ended")
    assert [seat.holder for seat in world.room(code).seats] == ["player", "player"]
    world.wait(1)
    assert (black.view["fen"], black.view["ending"]["reason"]) == (position, "time")
    assert stored_places(world, white, black) == [2, 1]


@pytest.mark.parametrize("asleep", [False, True], ids=["awake", "asleep"])
def test_an_outage_of_a_minute_gives_both_clocks_exactly_that_minute(world, asleep):
    code, white, black = public_game(world, "e2e4 e7e5")
    world.wait(12)
    white.ok("move", "g1f3")
    world.wait(32)
    black.ok("move", "b8c6")
    if asleep:
        white.drop()
        black.drop()
    world.wait(20)
    assert world.hub.holds(code) is not asleep
    world.restart(Chess, after=60)
    # Nobody is waited for after the outage, so these seconds count.
    world.wait(5)
    come_back(code, white, black)
    assert clocks(white) == clocks(black) == (180 - 12 + 2 - 20 - 5, 180 - 32 + 2)
    world.wait(144.5)
    white.ok("move", "f1b5")
    assert clocks(black) == (2.5, 150)
    world.wait(149.5)
    assert not black.seen("game_ended")
    world.wait(0.5)
    assert black.last("game_ended")["winners"] == [white.name]


def test_correspondence_goes_on_over_days_of_sleep_and_restarts_until_a_flag_falls_with_nobody_there(world):
    code, white, black = public_game(world, pace="correspondence")
    white.drop()
    black.drop()
    for mover, uci in zip([white, black] * 2, ["e2e4", "e7e5", "g1f3", "b8c6"], strict=True):
        sleep(world, code, 2 * DAY)
        world.restart(Chess, after=HOUR)
        sleep(world, code, HOUR)
        come_back(code, mover)
        assert mover.view["remaining_turn_secs"] == DAY - HOUR
        mover.ok("move", uci)
        mover.drop()
    sleep(world, code, 3 * DAY - 1)
    assert stored_places(world, white, black) == [None, None]
    world.wait(1)
    assert stored_places(world, white, black) == [2, 1]
    come_back(code, black)
    assert (black.view["ending"]["reason"], black.view["last_move"]) == ("time", "b8c6")


def test_a_repetition_is_counted_across_sleep_and_a_restart(world):
    code, white, black = public_game(world, "g1f3 g8f6 f3g1 f6g8 g1f3", pace="correspondence")
    white.drop()
    black.drop()
    world.wait(10)
    world.restart(Chess)
    assert not world.hub.holds(code)
    come_back(code, white, black)
    play(black, white, "g8f6 f3g1 f6g8")
    assert white.view["ending"] == {"reason": "repetition", "winner": None}


@pytest.mark.parametrize("moves", ["", "e2e4"])
@pytest.mark.parametrize("event", [None, "resign", "leave"])
def test_an_aborted_game_is_not_rated(world, moves, event):
    _, white, black = public_game(world, moves)
    if event is None:
        world.wait(30)
    else:
        white.ok(event)
    assert black.names()[-1] == "game_cancelled"
    assert world.rows("ratings") == world.rows("results") == world.codes() == []


@pytest.mark.parametrize("event", ["resign", "leave"])
def test_who_resigns_or_leaves_loses_rating_to_the_other(world, event):
    _, white, black = public_game(world, "e2e4 e7e5")
    black.ok(event)
    assert white.last("game_ended")["winners"] == [white.name]
    assert stored_places(world, white, black) == [1, 2]
    gained, lost = skills(world, white, black)
    assert gained == pytest.approx(-lost) and gained > 1


def test_a_draw_between_equals_is_rated_and_moves_neither(world):
    _, white, black = public_game(world, "e2e4 e7e5")
    black.ok("offer_draw")
    white.ok("accept_draw")
    assert stored_places(world, white, black) == [1, 1]
    assert skills(world, white, black) == pytest.approx([0, 0])


def test_the_replay_has_each_position_and_clock_and_the_flag_that_fell_after_an_outage(world):
    code, white, black = public_game(world, "e2e4 e7e5")
    world.wait(10)
    world.restart(Chess, after=60)
    come_back(code, white, black)
    black.ok("offer_draw")
    white.ok("move", "g1f3")
    world.wait(180)
    seat = white.view["white"]
    views = the_replay(world)["views"]
    assert [frame["action"]["uci"] for frame in views[str(seat)] if "action" in frame] == ["e2e4", "g1f3"]
    board, positions = chess.Board(), [chess.STARTING_FEN]
    for uci in ("e2e4", "e7e5", "g1f3"):
        board.push_uci(uci)
        positions.append(board.fen())
    updates = [frame["update"] for frame in views["spectator"]]
    assert [update["fen"] for update in updates if "fen" in update] == positions
    assert (updates[-1]["clocks"][seat], updates[-1]["clocks"][1 - seat]) == (172, 0)
    assert updates[-1]["ending"] == white.view["ending"] == {"reason": "time", "winner": seat}


@pytest.mark.parametrize("pace", ["blitz", "correspondence"])
def test_the_search_bot_finds_no_secret_and_mates(world, pace):
    code, _, _ = public_game(world, "e2e4 e7e5", pace=pace)
    plugin, state = world.plugins["chess"], world.state(code)
    # Every move but the mate draws by the fifty-move rule, so each playout is short.
    state.board = chess.Board("7k/8/6K1/8/8/8/8/1R6 b - - 96 90")
    for uci in ("h8g8", "b1a1", "g8h8"):
        state.board.push_uci(uci)
    options = world.room(code).record.options
    decision = decide(plugin, Question("chess", "medium", plugin.dump(state), state.mover, ["a", "b"], options, 0))
    assert (decision.action.uci, decision.why_random) == ("a1a8", None)


async def test_after_sigkill_the_flag_falls_later_by_the_outage_to_within_two_seconds(tmp_path):
    """Each of the three spans is over 2 s, so to give back too much or too little would show."""
    seconds, before_the_kill, down = 7, 3, 3
    flags = "--game", ROOT / "examples/chess"
    async with spawned(tmp_path, *flags) as site:
        players = [await site.player("ana"), await site.player("ben")]
        await players[0].ok("create_game", {"game": "chess", "options": {"seconds": seconds}})
        code = (await players[0].take("create_game"))["code"]
        await players[1].ok("join", code)
        await players[0].ok("start_game")
        for player in players:
            await player.take("game_update")
        white, black = on_turn(players)
        await white.ok("move", "e2e4")
        await black.ok("move", "e7e5")
        clock_started = time.monotonic()
        await asyncio.sleep(before_the_kill)
        site.process.kill()
        killed = time.monotonic()
        await asyncio.sleep(down)
    async with spawned(tmp_path, *flags) as site:
        outage = time.monotonic() - killed
        black = await site.player(black.name, black.token)
        await black.ok("join", code)
        assert (await black.take("game_ended"))["winners"] == [black.name]
        assert time.monotonic() - clock_started == pytest.approx(seconds + outage, abs=2)
        assert (black.view["ending"]["reason"], black.view["last_move"]) == ("time", "e7e5")
