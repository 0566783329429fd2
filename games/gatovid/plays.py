"""What each card may be played on, and what it does there."""

from collections.abc import Callable, Iterator
from itertools import combinations
from random import Random
from typing import NamedTuple

from games.gatovid.cards import EMPTY, Body, Card, Pile
from games.gatovid.state import PILES, PlayCard, State
from gameserver import Rejected


class Spot(NamedTuple):
    seat: int
    pile: int


class Play(NamedTuple):
    """A card in a seat's hand, and where it is aimed. A card aimed at a whole body has a spot on its first pile."""

    state: State
    seat: int
    card: Card
    spots: tuple[Spot, ...]

    def at(self, spot: Spot) -> Pile:
        return self.state.bodies[spot.seat][spot.pile]

    def put(self, spot: Spot, pile: Pile) -> None:
        self.state.bodies[spot.seat][spot.pile] = pile

    @property
    def own(self) -> Body:
        return self.state.bodies[self.seat]


def _doubles(body: Body, organ: Card | None, replacing: int | None = None) -> bool:
    return any(pile.organ == organ for index, pile in enumerate(body) if index != replacing)


def _untouchable(pile: Pile) -> str | None:
    return "no_organ" if pile.organ is None else "immune" if pile.immune else None


# Each check gives the code of its objection, or None.


def _check_organ(play: Play) -> str | None:
    if play.spots[0].seat != play.seat:
        return "own_body_only"
    if play.at(play.spots[0]).organ:
        return "pile_taken"
    return "color_twice" if _doubles(play.own, play.card) else None


def _check_modifier(play: Play) -> str | None:
    pile = play.at(play.spots[0])
    return _untouchable(pile) or (None if pile.matches(play.card) else "wrong_color")


def _check_rival(play: Play) -> str | None:
    return "rivals_only" if play.spots[0].seat == play.seat else None


def _check_virus(play: Play) -> str | None:
    return _check_rival(play) or _check_modifier(play)


def _check_medicine(play: Play) -> str | None:
    return _check_modifier(play) if play.spots[0].seat == play.seat else "own_body_only"


def _check_transplant(play: Play) -> str | None:
    one, other = play.spots
    if one.seat == other.seat:
        return "same_player"
    if objection := _untouchable(play.at(one)) or _untouchable(play.at(other)):
        return objection
    moves = (one, other), (other, one)
    doubled = any(_doubles(play.state.bodies[to.seat], play.at(source).organ, to.pile) for source, to in moves)
    return "color_twice" if doubled else None


def _check_thief(play: Play) -> str | None:
    pile = play.at(play.spots[0])
    if objection := _check_rival(play) or _untouchable(pile):
        return objection
    return "body_full" if EMPTY not in play.own else "color_twice" if _doubles(play.own, pile.organ) else None


def _check_infection(play: Play) -> str | None:
    viruses = [pile.modifiers[0] for pile in play.own if pile.infected]
    if not viruses:
        return "no_virus"
    return None if any(_exposed(play, virus) for virus in viruses) else "nobody_to_infect"


def _exposed(play: Play, virus: Card) -> list[Spot]:
    spots = (Spot(rival, index) for rival in play.state.rivals(play.seat) for index in PILES)
    return [spot for spot in spots if play.at(spot).bare and play.at(spot).matches(virus)]


def _lay_organ(play: Play, random: Random) -> None:
    play.put(play.spots[0], Pile(play.card))


def _lay_modifier(play: Play, random: Random) -> None:
    spot, card = play.spots[0], play.card
    pile = play.at(spot)
    if pile.modifiers and pile.modifiers[0].card_type != card.card_type:  # a virus and a medicine cancel out
        play.state.deck += (*pile.modifiers, card)
        play.put(spot, Pile(pile.organ))
    elif pile.infected:
        play.state.deck += (*pile.cards, card)
        play.put(spot, EMPTY)
    else:
        play.put(spot, Pile(pile.organ, (*pile.modifiers, card)))


def _swap(play: Play, one: Spot, other: Spot) -> None:
    piles = play.at(one), play.at(other)
    play.put(one, piles[1])
    play.put(other, piles[0])


def _transplant(play: Play, random: Random) -> None:
    _swap(play, *play.spots)


def _steal(play: Play, random: Random) -> None:
    _swap(play, play.spots[0], Spot(play.seat, play.own.index(EMPTY)))


def _infect(play: Play, random: Random) -> None:
    for index in random.sample(PILES, len(PILES)):
        pile = play.own[index]
        if pile.infected and (spots := _exposed(play, pile.modifiers[0])):
            spot = random.choice(spots)
            play.put(spot, Pile(play.at(spot).organ, pile.modifiers))
            play.own[index] = Pile(pile.organ)


def _empty_hands(play: Play, random: Random) -> None:
    state = play.state
    for rival in state.rivals(play.seat):
        state.deck += state.hands[rival]
        state.hands[rival] = []


def _swap_bodies(play: Play, random: Random) -> None:
    bodies, rival = play.state.bodies, play.spots[0].seat
    bodies[play.seat], bodies[rival] = bodies[rival], bodies[play.seat]


class Rule(NamedTuple):
    aim: str  # "nothing", "body", "pile" or "two piles"
    check: Callable[[Play], str | None]
    effect: Callable[[Play, Random], None]


RULES = {
    "organ": Rule("pile", _check_organ, _lay_organ),
    "virus": Rule("pile", _check_virus, _lay_modifier),
    "medicine": Rule("pile", _check_medicine, _lay_modifier),
    "transplant": Rule("two piles", _check_transplant, _transplant),
    "organ_thief": Rule("pile", _check_thief, _steal),
    "infection": Rule("nothing", _check_infection, _infect),
    "latex_glove": Rule("nothing", lambda play: None, _empty_hands),
    "medical_error": Rule("body", _check_rival, _swap_bodies),
}


def read_play(state: State, seat: int, action: PlayCard) -> Play:
    """The play that an action means. Raises `Rejected` unless it is legal."""
    card = state.hands[seat][action.slot]
    rule = RULES[card.kind]
    aims: dict[str, list[tuple[str | None, int | None]]] = {
        "nothing": [],
        "body": [(action.target, 0)],
        "pile": [(action.target, action.organ_pile)],
        "two piles": [(action.target1, action.organ_pile1), (action.target2, action.organ_pile2)],
    }
    play = Play(state, seat, card, tuple(_spot(state, name, pile) for name, pile in aims[rule.aim]))
    if objection := rule.check(play):
        raise Rejected(objection)
    return play


def _spot(state: State, name: str | None, pile: int | None) -> Spot:
    if name is None or name not in state.names or state.names.index(name) not in state.playing:
        raise Rejected("bad_target")
    if pile is None or pile not in PILES:
        raise Rejected("bad_pile")
    return Spot(state.names.index(name), pile)


def legal_plays(state: State, seat: int) -> Iterator[tuple[PlayCard, Play]]:
    names, playing = state.names, state.playing
    organs = [Spot(player, index) for player in playing for index in PILES if state.bodies[player][index].organ]
    for slot, card in enumerate(state.hands[seat]):
        rule = RULES[card.kind]
        aims: list[tuple[Spot, ...]] = [()]
        if rule.aim == "body":
            aims = [(Spot(player, 0),) for player in playing]
        elif card.kind == "organ":
            aims = [(Spot(seat, index),) for index in PILES]
        elif rule.aim == "pile":
            aims = [(spot,) for spot in organs]
        elif rule.aim == "two piles":
            aims = list(combinations(organs, 2))
        for aim in aims:
            if not rule.check(play := Play(state, seat, card, aim)):
                yield _action(slot, rule, [(names[spot.seat], spot.pile) for spot in aim]), play


def _action(slot: int, rule: Rule, aim: list[tuple[str, int]]) -> PlayCard:
    match aim:
        case [(name, pile)]:
            return PlayCard(slot, name, None if rule.aim == "body" else pile)
        case [one, other]:
            return PlayCard(slot, None, None, *one, *other)
    return PlayCard(slot)


def carry_out(play: Play, random: Random) -> None:
    """The effect of a card that has left the hand."""
    RULES[play.card.kind].effect(play, random)
    if play.card.treatment_type:
        play.state.deck.append(play.card)
