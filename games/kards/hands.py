"""Dealing, the mulligan, and playing cards from the hand."""

from collections.abc import Sequence

from games.kards.battle import Battle, Event, Held
from games.kards.cards import Card
from games.kards.effects import matching, new_unit, resolve, spring
from games.kards.operations import check_gap, check_kredits, check_open, check_turn, start_turn
from games.kards.terms import MOST_PLAYS
from games.kards.units import Piece
from gameserver import Context, Rejected

OPENING_HANDS = 4, 5  # of the player who goes first, and of the other


def deal(battle: Battle, decks: Sequence[tuple[str, Sequence[Card]]], ctx: Context) -> None:
    battle.active = ctx.random.randrange(2)
    for player, (side, (nation, cards)) in enumerate(zip(battle.sides, decks, strict=True)):
        side.nation, side.deck, side.choosing = nation, ctx.random.sample(cards, len(cards)), True
        side.hand = [Held(side.deck.pop()) for _ in range(OPENING_HANDS[player != battle.active])]


def check_mulligan(battle: Battle, player: int, slots: Sequence[int]) -> None:
    check_open(battle)
    if not battle.sides[player].choosing:
        raise Rejected("mulligan_over", "You have already chosen your opening hand")
    for slot in slots:
        _held(battle, player, slot)
    if len(set(slots)) < len(slots):
        raise Rejected("no_such_card", "A card can be replaced only once")


def mulligan(battle: Battle, player: int, slots: Sequence[int], ctx: Context) -> None:
    """The replacements are drawn before the rejects are shuffled in."""
    side = battle.sides[player]
    rejects = [side.hand[slot].card for slot in sorted(slots)]
    for slot in sorted(slots):
        side.hand[slot] = Held(side.deck.pop())
    if rejects:
        side.deck += rejects
        ctx.random.shuffle(side.deck)
    side.choosing = False
    battle.events.append(Event("mulligan", player, amount=len(slots)))
    if not battle.in_mulligan:
        start_turn(battle, ctx)


def choices(battle: Battle, player: int, card: Card) -> Sequence[Piece | None]:
    """What the card can be aimed at. A unit with nothing to aim at is deployed all the same; an order is not played."""
    if card.target is None or card.trigger is not None:
        return (None,)
    return matching(battle, player, card.target) or ((None,) if card.is_unit else ())


def check_play(battle: Battle, player: int, slot: int, position: int | None, target: Piece | None) -> None:
    check_turn(battle, player)
    held = _held(battle, player, slot)
    card = held.card
    if held.armed:
        raise Rejected("already_armed", f"{card.name} is armed already")
    if battle.sides[player].plays >= MOST_PLAYS:
        raise Rejected("too_many_plays", f"A turn has at most {MOST_PLAYS} cards")
    check_kredits(battle, player, card.cost)
    if card.is_unit:
        check_gap(position, len(battle.field.support[player]))
    elif position is not None:
        raise Rejected("bad_position", "Only a unit takes a position")
    if target not in (allowed := choices(battle, player, card)):
        cause = "needs a target" if target is None else f"cannot be aimed at {target.name}"
        raise Rejected("bad_target", f"{card.name} {cause if allowed else 'has nothing to be aimed at'}")


def play(battle: Battle, player: int, slot: int, position: int | None, target: Piece | None, ctx: Context) -> None:
    side = battle.sides[player]
    card = side.hand[slot].card
    if card.kind == "countermeasure":  # nothing that the opponent sees may change
        side.hand[slot] = Held(card, armed=True)
        side.reserved += card.cost
        return
    del side.hand[slot]
    side.kredits -= card.cost
    side.plays += 1
    if card.kind == "order":
        battle.discard(player, card, "ordered", target)
        if not spring(battle, "order", None, ctx) and not battle.over:
            resolve(battle, player, card.effects, ctx, target=target)
        return
    unit = new_unit(card, ctx)
    battle.place(unit, player, position)
    spring(battle, "deploy", unit, ctx)
    if card.deployment and not unit.suppressed and not battle.over and battle.field.row_of(unit):
        resolve(battle, player, card.deployment, ctx, unit, target)


def check_disarm(battle: Battle, player: int, slot: int) -> None:
    check_turn(battle, player)
    if not _held(battle, player, slot).armed:
        raise Rejected("not_armed", "That card is not an armed countermeasure")


def disarm(battle: Battle, player: int, slot: int) -> None:
    side = battle.sides[player]
    side.hand[slot] = Held(card := side.hand[slot].card)
    side.reserved -= card.cost


def _held(battle: Battle, player: int, slot: int) -> Held:
    hand = battle.sides[player].hand
    if not 0 <= slot < len(hand):
        raise Rejected("no_such_card", f"Your hand has no card {slot}: it holds {len(hand)}, counted from 0")
    return hand[slot]
