"""The search bot with clocks, cancellations, teams, stakes, own formats and secret turns."""

import pickle
from collections import Counter

import msgspec
import pytest

from games.gatovid import Gatovid
from games.tictactoe import TicTacToe
from gameserver import Context
from gameserver.bots.levels import Question, answer, decide
from gameserver.game.plugin import Plugin
from gameserver.testing import Table
from tests.support.doors import BEST, Cancelling, Casino, Chatter, Delayed, Doors, Late, Open, Partners, State
from tests.support.nim import Nim


def variant(game, **members):
    return type("Variant", (game,), members)


def decisions(game, state=None, seats=2, seeds=6, **more):
    plugin, names = Plugin(game), list("abcd"[:seats])
    stored = plugin.dump(state or State())
    return [decide(plugin, Question(game.name, "easy", stored, 0, names, b"{}", seed, **more)) for seed in range(seeds)]


def doors(*arguments, **more):
    return {decision.action.door for decision in decisions(*arguments, **more)}


@pytest.mark.parametrize(
    ("game", "seats", "level", "moves"),
    [
        (Nim, 2, "medium", [3, 1, 1, 3, 2, 2]),
        (TicTacToe, 2, "medium", [4, 0, 7, 1, 2]),
        (Gatovid, 3, "easy", [2, 0]),
    ],
)
def test_a_seed_gives_the_moves_that_release_1_gave(game, seats, level, moves):
    plugin, names, played = Plugin(game), list("abc"[:seats]), []
    ctx = Context(names, plugin.options(b"{}"), 3)
    state = plugin.game.setup(ctx)
    for seed in range(len(moves)):
        seat = plugin.game.to_act(state)[0]
        action = answer(plugin, Question(game.name, level, plugin.dump(state), seat, names, b"{}", seed))
        plugin.game.apply(state, seat, action, ctx)
        played += msgspec.structs.astuple(action)
    assert played == moves


@pytest.mark.parametrize("game", [Delayed, Chatter, Late])
def test_it_sees_what_only_the_clock_brings(game):
    assert doors(game) == {BEST}


@pytest.mark.parametrize("game", [Doors, Delayed])
def test_each_playout_starts_at_the_time_of_the_question(game):
    times = set()

    def opened(self, state, ctx):
        times.add(ctx.now)
        game.opened(self, state, ctx)

    doors(variant(game, opened=opened), now=75.5)
    assert times == {75.5}


def test_a_cancelled_match_is_a_draw_and_the_next_playout_goes_on():
    assert doors(Cancelling) == {BEST}
    assert doors(variant(Cancelling, legal_actions=lambda *_: [Open(0), Open(1)])) == {0}


def test_it_lets_its_teammate_win():
    assert doors(Partners, seats=4, teams=[0, 1, 0, 1]) == {BEST}


def test_at_an_open_table_it_plays_one_round_for_the_stakes_of_those_who_are_there():
    calls = Counter()

    def opened(self, state, ctx):
        calls["opened"] += 1
        Casino.opened(self, state, ctx)

    # Seat 2 has left, and `stake_value` would raise for it.
    table = {"seats": 3, "open_table": True, "vacant": [2]}
    assert doors(variant(Casino, opened=opened), State(chips=[100, 100]), **table) == {BEST}
    assert calls["opened"] <= 6 * 2 * 15


def test_where_nothing_is_ever_won_it_ends_and_says_so():
    [decision] = decisions(Casino, State(chips=[0, 0]), seeds=1, open_table=True)
    assert decision.why_random == "no playout reached a result or moved a stake"


def test_a_room_tells_it_of_teams():
    game = variant(Partners, to_act=lambda self, state: [2] if state.door is None else [])
    game.reveal = lambda self, state, ctx: setattr(
        state, "places", [1, 2, 4, 3] if state.door == BEST else [3, 1, 2, 4]
    )
    table = Table(game, players=1, bots=3, level="easy")
    table.advance(5)
    assert table.result == [1, 2, 4, 3]


class Badge(msgspec.Struct):
    shown: int = 0
    hidden: int = 0


def test_playouts_get_only_what_player_info_shows_of_a_profile():
    seen = []

    def opened(self, state, ctx):
        seen.append((list(ctx.profiles), list(ctx.stakes)))
        ctx.profiles[1].shown += 1
        self.reveal(state, ctx)

    def player_info(self, profile, *, own, is_ai):
        return {"shown": profile.shown, "hidden": profile.hidden if own else None}

    game = variant(Doors, profile_type=Badge, opened=opened, player_info=player_info)
    doors(game, seeds=1, profiles=[None, b'{"shown": 7, "hidden": 9}'], stakes=[None, 50])
    assert seen == [([None, Badge(shown=7)], [None, 50])] * 15


def hiding_due(**members):
    return variant(Doors, view=lambda self, state, seat: {"door": state.door}, **members)


def acting_by_due(self, state):
    return [0, round(state.due) + 1] if state.door is None else []


@pytest.mark.parametrize(
    ("game", "secret_turns", "searches"),
    [
        (hiding_due(to_act=acting_by_due), False, True),
        (hiding_due(to_act=acting_by_due), True, False),
        (hiding_due(turn_deadline=lambda self, state, seat: state.due), True, True),
        (hiding_due(turn_deadline=lambda self, state, seat: state.due if seat else None), False, False),
        (hiding_due(next_alarm=lambda self, state: state.due, on_alarm=lambda *_: None), False, False),
        (hiding_due(setup=lambda self, ctx: ctx.emit("due", 0, to=[1]) or State(due=0)), False, False),
    ],
    ids=["open turns", "secret turns", "own deadline", "another's deadline", "alarm", "event"],
)
def test_a_value_is_seen_only_if_the_seat_is_shown_it(game, secret_turns, searches):
    [decision] = decisions(game, State(due=0), seeds=1, secret_turns=secret_turns)
    assert decision.why_random is None if searches else decision.why_random.startswith("no view shows state.due,")


def test_a_room_tells_it_of_secret_turns_an_open_table_and_who_has_left(monkeypatch):
    def room_policy(self, options, default, *, public):
        return msgspec.structs.replace(default, open_table=True, secret_turns=True)

    asked = []
    monkeypatch.setattr("gameserver.testing.answer", lambda plugin, question: asked.append(question) or Open(0))
    table = Table(variant(Casino, room_policy=room_policy, to_act=lambda *_: [2]), bots=1, level="easy")
    table.send(1, "leave")
    table.advance(1.5)
    assert (asked[0].secret_turns, asked[0].open_table, asked[0].vacant) == (True, True, [1])


class Deck:
    """As a library's object might, it refuses any text but one that it has written."""

    def __init__(self, order):
        if order not in ("abc", "cba"):
            raise ValueError(order)
        self.order = order


class Dealt(State):
    deck: Deck | None = None


def own_format(codec, *, shows_deck):
    return variant(
        Doors,
        dump=lambda self, state: codec.encode(state, enc_hook=lambda deck: deck.order),
        load=lambda self, stored, kind: codec.decode(stored, type=Dealt, dec_hook=lambda kind, order: Deck(order)),
        view=lambda self, state, seat: {"door": state.door, "deck": shows_deck and state.deck.order},
    )


@pytest.mark.parametrize("codec", [msgspec.json, msgspec.msgpack])
def test_a_state_in_its_own_format_is_searched_unless_it_may_hide_something(codec):
    state = Dealt(deck=Deck("abc"))
    assert doors(own_format(codec, shows_deck=True), state) == {BEST}
    [decision] = decisions(own_format(codec, shows_deck=False), state, seeds=1)
    assert decision.why_random.startswith("no view shows state.deck as dump stores it")


def test_a_format_that_cannot_be_read_is_searched_only_with_resample():
    game = variant(
        Doors, dump=lambda self, state: pickle.dumps(state), load=lambda self, data, kind: pickle.loads(data)
    )
    assert "its dump is not MessagePack, JSON or text" in decisions(game, seeds=1)[0].why_random
    assert doors(variant(game, resample=lambda self, state, seat, random: state)) == {BEST}
