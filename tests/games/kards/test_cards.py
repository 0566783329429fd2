"""Playing cards: costs, effects and countermeasures."""

from random import Random

import msgspec
import pytest

from games.kards import Kards, Keyword
from games.kards.actions import Attack, Disarm, EndTurn, Move, Mulligan, PlayCard
from games.kards.battle import Held
from games.kards.cards import Card
from gameserver import Context, Rejected
from tests.games.kards.field import arranged, unit

GAME = Kards()
CARDS = GAME.library.cards


def card(kind="order", **fields):
    return msgspec.convert({"name": "Test", "kind": kind, **fields}, Card)


class Match:
    def __init__(self, *hand, their_hand=(), **position):
        self.state, self.ctx = arranged(**position)._battle, Context(["Ana", "Ben"])
        self.own, self.rival = self.state.sides
        for side, cards in (self.own, hand), (self.rival, their_hand):
            side.nation, side.deck = "usa", [CARDS["jeep-patrol"]] * 10
            side.hand = [Held(CARDS.get(each, each), armed=side is self.rival) for each in cards]

    def do(self, *actions):
        for action in actions:
            GAME.validate(self.state, self.state.active, action)
            GAME.apply(self.state, self.state.active, action, self.ctx)
        return self

    def refused(self, action):
        with pytest.raises(Rejected) as refusal:
            self.do(action)
        return refusal.value.code

    def hq(self, player):
        return self.state.field.hq(player).defense

    def names(self, player):
        return [piece.name for piece in self.state.field.support[player]]


def test_the_opening():
    ctx = Context(["Ana", "Ben"], seed=4)
    state = GAME.setup(ctx)
    first, second = state.sides[state.active], state.sides[1 - state.active]
    assert (len(first.hand), len(second.hand), GAME.to_act(state)) == (4, 5, [0, 1])
    hand, top = second.hand[:], second.deck[-2:]
    for bad in (0, 0), (5,):
        with pytest.raises(Rejected):
            GAME.validate(state, 1 - state.active, Mulligan(bad))
    GAME.apply(state, 1 - state.active, Mulligan((3, 1)), ctx)
    assert second.hand == [hand[0], Held(top[1]), hand[2], Held(top[0]), hand[4]] and len(second.deck) == 34
    assert second.deck[-2:] != [hand[1].card, hand[3].card]
    GAME.apply(state, state.active, Mulligan(), ctx)
    assert (len(first.hand), first.kredits, second.kredits) == (4, 1, 0)
    GAME.apply(state, state.active, EndTurn(), ctx)
    assert (len(second.hand), second.kredits) == (6, 1)


def test_a_full_hand_discards_and_an_empty_deck_hurts_more_each_time():
    match = Match(card(effects=[{"do": "draw", "count": 5}]), *["jeep-patrol"] * 8)
    del match.own.deck[2:]
    match.do(PlayCard(0))
    assert (len(match.own.hand), match.own.spent, match.hq(0)) == (9, 1, 20 - 1 - 2 - 3)


def test_a_unit_costs_its_deployment_and_its_effect_needs_a_target_only_if_there_is_one():
    match = Match("bridge-builders", "bridge-builders", "iron-colossus", "iron-colossus").do(PlayCard(0, 0))
    first = match.state.field.support[0][0]
    assert match.refused(PlayCard(0)) == match.refused(PlayCard(0, None, "HQ")) == "bad_target"
    match.do(PlayCard(0, None, first.key), PlayCard(0))
    assert (first.stats.attack, match.own.kredits, match.refused(PlayCard(0))) == (3, 0, "too_few_kredits")


def test_an_order_ignores_guard_smokescreen_and_armor_but_needs_its_target():
    theirs = unit("tank", 1, 5, "smokescreen", "mobilize", heavy_armor=3)
    match = Match("ranging-shot", "fuel-convoy", theirs=[theirs, unit("tank", 1, 1, "guard")])
    assert match.refused(PlayCard(0, 0, theirs.key)) == "bad_position"
    match.do(PlayCard(0, target=theirs.key))
    assert (theirs.stats.current_defense, Keyword.MOBILIZE in theirs.keywords) == (2, False)
    assert match.refused(PlayCard(0)) == "bad_target"


def test_heal_gain_grant_and_discard_stop_at_their_limits():
    ours = unit("tank", 1, 5, heavy_armor=3)
    friends = {"side": "friend"}
    effects = [{"do": "heal", "amount": 9, "to": to} for to in (friends, "own_hq")]
    effects += [{"do": "grant", "keyword": word, "to": friends} for word in ("heavy_armor", "smokescreen")]
    effects += [{"do": "gain", "kredits": 20, "slots": 20}, {"do": "discard", "count": 3}]
    match = Match(card(effects=effects), their_hand=["jeep-patrol"], our_front=[ours])
    ours.stats.current_defense = 1
    match.do(PlayCard(0))
    assert (ours.stats.current_defense, ours.stats.heavy_armor, ours.keywords) == (5, 3, (Keyword.HEAVY_ARMOR,))
    assert (match.hq(0), match.own.kredits, match.own.slots, match.rival.hand) == (29, 24, 24, [])


def test_added_units_go_to_the_right_end_as_far_as_they_fit_and_spring_no_trap():
    match = Match("call-up-papers", their_hand=["spider-holes"], ours=[unit(), unit(), unit()]).do(PlayCard(0))
    assert (match.names(0)[-2:], len(match.rival.hand)) == (["infantry", "Recruits"], 1)


def test_the_dead_leave_first_and_the_active_players_destruction_effects_come_first():
    sweep = card(effects=[{"do": "destroy", "to": {"side": "any"}}])
    match = Match("forest-partisans", "beach-vanguard", sweep, ours=[unit(), unit()])
    match.rival.hand = [Held(CARDS["cave-holdouts"])]
    match.do(EndTurn(), PlayCard(0), EndTurn(), PlayCard(0), PlayCard(0))
    mirrored = match.state.clone()
    match.do(PlayCard(0))
    mirrored.active, mirrored.sides[1].hand = 1, [Held(sweep)]
    GAME.apply(mirrored, 1, PlayCard(0), match.ctx)
    assert [event.kind for event in mirrored.events][-3:] == ["drew", "added", "damaged"]
    assert [event.kind for event in match.state.events][-8:] == [*["destroyed"] * 5, "added", "damaged", "drew"]
    assert (match.names(0), match.hq(1)) == (["HQ", "Stragglers"], 19)


def test_a_suppressed_unit_has_no_abilities():
    aim = {"side": "friend"}
    silence, sweep = card(effects=[{"do": "suppress", "to": aim}]), card(effects=[{"do": "destroy", "to": aim}])
    match = Match("the-endless-column", "beach-vanguard", silence, sweep).do(PlayCard(0), PlayCard(0))
    assert match.do(EndTurn(), EndTurn(), PlayCard(0), EndTurn(), EndTurn()).names(0).count("Recruits") == 1
    assert match.do(PlayCard(0)).hq(1) == 20


def test_both_hqs_falling_at_once_is_a_draw():
    match = Match(card(effects=[{"do": "damage", "amount": 20, "to": to} for to in ("enemy_hq", "own_hq")]))
    assert GAME.result(match.do(PlayCard(0)).state) == [1, 1]


def test_arming_shows_nothing_can_be_undone_and_lapses_after_the_rivals_turn():
    match = Match("balloon-screen")
    before = [msgspec.json.encode(GAME.view(match.state, seat)) for seat in (1, None)]
    match.do(PlayCard(0))
    assert [msgspec.json.encode(GAME.view(match.state, seat)) for seat in (1, None)] == before
    assert (GAME.view(match.state, 0)["sides"][0]["kredits"], match.refused(PlayCard(0))) == (10, "already_armed")
    assert match.do(Disarm(0)).own.spendable == 12
    assert match.do(PlayCard(0), EndTurn()).own.hand[0].armed
    assert not match.do(EndTurn()).own.hand[0].armed


@pytest.mark.parametrize(
    ("trap", "defense", "hq", "left"),
    [("balloon-screen", 3, 20, 0), ("balloon-screen", 4, 18, 1), ("radar-picket", 4, 20, 2)],
)
def test_a_countermeasure_fires_before_the_attack_which_is_paid_for_anyway(trap, defense, hq, left):
    gun = unit("artillery", 2, defense)
    match = Match(their_hand=[trap], ours=[gun]).do(Attack(gun.key, "HQ"))
    assert (match.hq(1), gun.stats.current_defense, match.rival.hand, match.own.kredits) == (hq, left, [], 11)


def test_countermeasures_on_orders_deployments_and_moves():
    gun, tank = unit("artillery"), unit("tank")
    traps = "double-agent", "spider-holes", "spider-holes", "felled-pines"
    match = Match("tea-ration", "prairie-draftees", their_hand=traps, ours=[gun, tank])
    match.do(PlayCard(0), PlayCard(0), Move(gun.key), Move(tank.key))
    assert (match.hq(0), match.names(0), match.state.field.front) == (20, ["HQ", "tank"], [gun])
    assert [held.card.id for held in match.rival.hand] == ["spider-holes", "jeep-patrol"]


def test_the_bot_chooses_alike_whatever_the_rival_hides():
    ours = unit("artillery", 2, 3)
    choices = set()
    for trap in "balloon-screen", "jeep-patrol":
        choices.add(GAME.bot(Match(their_hand=[trap], ours=[ours]).state, 0, Random(1)))
    assert choices == {Attack(ours.key, "HQ")}


def test_an_attacker_that_a_countermeasure_pins_does_not_attack():
    gun, trap = unit("artillery"), card("countermeasure", trigger="attack", effects=[{"do": "pin"}])
    assert Match(their_hand=[trap], ours=[gun]).do(Attack(gun.key, "HQ")).hq(1) == 20


def test_no_view_of_the_rival_or_a_spectator_names_a_card_that_was_drawn():
    match = Match("broken-cipher")
    match.own.deck = [card(name="Secret", id="secret", effects=[{"do": "draw"}])] * 9
    match.do(PlayCard(0), EndTurn(), EndTurn())
    seen = [b"secret" in msgspec.json.encode(GAME.view(match.state, seat)).lower() for seat in (0, 1, None)]
    assert seen == [True, False, False]


def test_a_free_card_that_returns_to_the_hand_cannot_make_a_turn_endless():
    effects = [{"do": "heal", "to": "own_hq"}, {"do": "retreat", "to": "self"}]
    match = Match(card("tank", defense=1, deployment=effects)).do(*[PlayCard(0)] * 50)
    assert (match.refused(PlayCard(0)), GAME.legal_actions(match.state, 0)) == ("too_many_plays", [EndTurn()])
