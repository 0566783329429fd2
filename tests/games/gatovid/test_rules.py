from collections import Counter
from itertools import product
from random import Random

import msgspec
import pytest

from games.gatovid import Gatovid
from games.gatovid.cards import DECK, EMPTY, Card, Pile
from games.gatovid.state import Discard, Draw, Pass, PlayCard, State
from games.gatovid.texts import TEXTS
from gameserver import Context, Rejected
from gameserver.game.texts import ENGLISH

GAME = Gatovid()
NAMES = ["ana", "ben", "cho"]
KINDS = {"o": "organ", "v": "virus", "m": "medicine"}
COLORS = {"r": "red", "g": "green", "b": "blue", "y": "yellow", "*": "all"}


def card(text):
    """`or` is a red organ, `v*` a wild virus; a treatment goes by its name."""
    return Card(KINDS[text[0]], COLORS[text[1]]) if len(text) == 2 else Card("treatment", treatment_type=text)


def body(text):
    """`or+vr og` is an infected red organ and a bare green one."""
    piles = [[card(part) for part in pile.split("+")] for pile in text.split()]
    return [Pile(organ, tuple(rest)) for organ, *rest in piles] + [EMPTY] * (4 - len(piles))


def table(held, *bodies):
    hands = [[card(held)], [card("og")], [card("og")]]
    return State(NAMES, [card("oy")] * 12, hands, [body(text) for text in (*bodies, "", "")[:3]], turn=0)


def play(state, action):
    GAME.validate(state, state.turn, action)
    GAME.apply(state, state.turn, action, Context(NAMES))
    return state


def objection(state, action):
    try:
        GAME.validate(state, state.turn, action)
    except Rejected as refusal:
        return refusal.code
    return None


def at(target=None, pile=0):
    return PlayCard(0, target, pile)


def swap(one, pile, other, other_pile):
    return PlayCard(0, None, None, one, pile, other, other_pile)


def test_the_deck_has_the_71_cards():
    assert Counter(card.kind for card in DECK) == {"organ": 21, "virus": 20, "medicine": 20} | {
        **{"transplant": 3, "organ_thief": 3, "infection": 2, "latex_glove": 1, "medical_error": 1}
    }
    assert Counter(card.card_type for card in DECK if card.color == "all") == {"organ": 1, "virus": 4, "medicine": 4}


@pytest.mark.parametrize(
    ("held", "before", "action", "after"),
    [
        ("o*", ["or", ""], at("ana", 1), ["or o*", ""]),
        ("vr", ["", "or"], at("ben"), ["", "or+vr"]),
        ("vr", ["", "or+vr"], at("ben"), ["", ""]),
        ("v*", ["", "or+mr"], at("ben"), ["", "or"]),
        ("vg", ["", "or+m*"], at("ben"), ["", "or"]),
        ("mr", ["or+vr", ""], at("ana"), ["or", ""]),
        ("mb", ["o*", ""], at("ana"), ["o*+mb", ""]),
        ("m*", ["or+mr", ""], at("ana"), ["or+mr+m*", ""]),
        ("transplant", ["or+vr", "or+mr"], swap("ana", 0, "ben", 0), ["or+mr", "or+vr"]),
        ("transplant", ["", "or", "og"], swap("cho", 0, "ben", 0), ["", "og", "or"]),
        ("organ_thief", ["og", "or+mr"], at("ben"), ["og or+mr", ""]),
        ("infection", ["or+vr og+vg ob+vb", "or ob+mb", "og"], at(), ["or og ob+vb", "or+vr ob+mb", "og+vg"]),
        ("infection", ["or+vr", "o*"], at(), ["or", "o*+vr"]),
        ("medical_error", ["or", "og+mg+mg ob"], at("ben"), ["og+mg+mg ob", "or"]),
    ],
)
def test_what_each_card_does(held, before, action, after):
    state = play(table(held, *before), action)
    assert state.bodies == table(held, *after).bodies
    assert (state.turn, len(state.hands[0])) == (1, 3)


@pytest.mark.parametrize(
    ("held", "bodies", "action", "code"),
    [
        ("or", ["or"], at("ana", 1), "color_twice"),
        ("og", ["or"], at("ana"), "pile_taken"),
        ("og", [""], at("ben"), "own_body_only"),
        ("og", [""], at("ana", -1), "bad_pile"),
        ("og", [""], at("nobody"), "bad_target"),
        ("og", [""], PlayCard(-1, "ana", 0), "no_such_card"),
        ("vr", ["or"], at("ana"), "rivals_only"),
        ("vr", ["", ""], at("ben"), "no_organ"),
        ("vr", ["", "og"], at("ben"), "wrong_color"),
        ("vr", ["", "o*+mg"], at("ben"), "wrong_color"),
        ("v*", ["", "or+mr+mr"], at("ben"), "immune"),
        ("mr", ["", "or"], at("ben"), "own_body_only"),
        ("mr", ["or+mr+mr"], at("ana"), "immune"),
        ("transplant", ["or og"], swap("ana", 0, "ana", 1), "same_player"),
        ("transplant", ["or og", "og"], swap("ana", 0, "ben", 0), "color_twice"),
        ("transplant", ["or", "og+mg+mg"], swap("ana", 0, "ben", 0), "immune"),
        ("transplant", ["or", ""], swap("ana", 0, "ben", 0), "no_organ"),
        ("organ_thief", ["or", "or"], at("ben"), "color_twice"),
        ("organ_thief", ["or og ob oy+vy", "o*"], at("ben"), "body_full"),
        ("organ_thief", ["", "or+mr+mr"], at("ben"), "immune"),
        ("infection", ["or", "or"], at(), "no_virus"),
        ("infection", ["or+vr", "og or+mr"], at(), "nobody_to_infect"),
        ("medical_error", [""], at("ana"), "rivals_only"),
        ("or", [""], Pass(), "nothing_discarded"),
        ("or", [""], Discard(1), "no_such_card"),
    ],
)
def test_why_a_move_is_refused(held, bodies, action, code):
    assert objection(table(held, *bodies), action) == code
    assert code in TEXTS["en"]


@pytest.mark.parametrize("end", [Pass(), Draw()])
def test_discards_go_under_the_deck_and_end_with_a_refill(end):
    state = table("or", "")
    state.hands[0].append(card("ob"))
    play(state, Discard(0))
    assert (state.deck[-1], objection(state, at("ana"))) == (card("or"), "already_discarding")
    play(state, end)
    assert (state.hands[0], state.turn) == ([card("ob"), card("oy"), card("oy")], 1)


def test_after_the_latex_glove_rivals_only_draw():
    state = play(table("latex_glove", ""), at())
    assert state.turn == 0
    assert state.hands[1] == state.hands[2] == [card("oy")] * 3


def test_finishers_take_places_in_order_and_are_skipped_and_untouchable():
    state = play(table("transplant", "", "or og ob o*+vy", "oy"), swap("ben", 3, "cho", 0))
    assert (GAME.places(state), GAME.result(state), state.turn) == ([None, 1, None], None, 2)
    state.hands[2], state.bodies[2] = [card("or")], body("og ob oy")
    assert objection(state, at("ben")) == "bad_target"
    play(state, at("cho", 3))
    assert GAME.result(state) == [3, 1, 2]
    assert [GAME.rewards(state, seat)["coins"] for seat in range(3)] == [0, 20, 10]


def positions(seed, seats, turns):
    ctx = Context([f"p{seat}" for seat in range(seats)], seed=seed)
    state = GAME.setup(ctx)
    for _ in range(turns):
        if GAME.result(state) is None:
            yield state
            GAME.apply(state, state.turn, ctx.random.choice(GAME.legal_actions(state, state.turn)), ctx)


@pytest.mark.parametrize("seats", [2, 4, 6])
def test_the_listed_actions_are_those_that_validate_accepts(seats):
    for state in positions(seats, seats, 120):
        listed = GAME.legal_actions(state, state.turn)
        assert [action for action in listed if objection(state, action)] == []
        for slot, name, pile in product(range(len(state.hands[state.turn])), state.names, range(4)):
            if state.hands[state.turn][slot].kind in ("organ", "virus", "medicine", "organ_thief"):
                assert (objection(state, action := PlayCard(slot, name, pile)) is None) == (action in listed)


def test_resampling_changes_only_what_the_seat_cannot_see_and_the_bot_sees_no_more():
    for step, state in enumerate(positions(1, 4, 200)):
        seat, before = state.turn, msgspec.json.encode(state)
        other = GAME.resample(state, seat, Random(step))
        assert msgspec.json.encode(state) == before
        assert other.deck != state.deck
        assert Counter(sum(other.hands, other.deck)) == Counter(sum(state.hands, state.deck))
        assert GAME.view(other, seat) == GAME.view(state, seat)
        assert GAME.view(other, None) == GAME.view(state, None)
        assert GAME.bot(other, seat, Random(0)) == GAME.bot(state, seat, Random(0))


def test_the_bot_beats_random_play_in_at_least_800_of_1000_games():
    wins = 0
    for seed in range(1000):
        ctx, bot = Context(["a", "b"], seed=seed), seed % 2
        state = GAME.setup(ctx)
        while (result := GAME.result(state)) is None:
            seat = state.turn
            move = (
                GAME.bot(state, seat, ctx.random) if seat == bot else ctx.random.choice(GAME.legal_actions(state, seat))
            )
            GAME.apply(state, seat, move, ctx)
        wins += result[bot] == 1
    print(f"The bot won {wins} of 1000")
    assert wins >= 800


def test_every_text_has_a_spanish_one_with_the_same_fields():
    def fields(texts):
        return {code: {part.partition("}")[0] for part in text.split("{")[1:]} for code, text in texts.items()}

    assert fields(TEXTS["es"]) == fields(ENGLISH | TEXTS["en"])


def test_cards_and_players_have_the_shape_that_the_clients_need(world):
    _, (leader,) = world.lobby(1)
    leader.ok("add_bot")
    leader.ok("start_game")
    assert leader.view["players"] == [
        {"name": "p0", "picture": 0, "board": 0},
        {"name": "Bot 1", "picture": 7, "is_ai": True},
    ]
    assert {tuple(msgspec.to_builtins(card)) for card in DECK} == {
        ("card_type", "color"),
        ("card_type", "treatment_type"),
    }
    world.wait(900)
    assert not any(None in update.values() for update in leader.seen("game_update"))
