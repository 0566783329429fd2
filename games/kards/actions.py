"""What a player can do in a match: which actions are legal, why one is not, and what each does."""

from itertools import combinations
from typing import Annotated

from msgspec import Meta

from games.kards import hands, operations
from games.kards.battle import Battle, Event
from games.kards.combat_rules import UnitCombatRules
from games.kards.operations import target_by_key, unit_by_key
from games.kards.terms import HAND_LIMIT, MOST_PLAYS, ROW_SIZE
from gameserver import Action, Context


class Mulligan(Action, tag="mulligan"):
    cards: Annotated[tuple[int, ...], Meta(max_length=HAND_LIMIT)] = ()


class PlayCard(Action, tag="play_card"):
    card: int
    position: int | None = None
    target: str | None = None


class Disarm(Action, tag="disarm"):
    card: int


class Move(Action, tag="move"):
    unit: str
    position: int | None = None


class Attack(Action, tag="attack"):
    unit: str
    target: str


class EndTurn(Action, tag="end_turn"):
    pass


class Surrender(Action, tag="surrender"):
    pass


AnyAction = Mulligan | PlayCard | Disarm | Move | Attack | EndTurn | Surrender


def legal(battle: Battle, player: int) -> list[AnyAction]:
    """All but surrender, with every position spelt out."""
    side, field = battle.sides[player], battle.field
    if side.choosing:
        slots = range(len(side.hand))
        return [Mulligan(chosen) for count in range(len(slots) + 1) for chosen in combinations(slots, count)]
    actions: list[AnyAction] = [EndTurn()]
    kredits, length = side.spendable, len(field.support[player])
    gaps = range(length + 1 if length < ROW_SIZE else 0)
    for slot, held in enumerate(side.hand):
        if held.armed:
            actions.append(Disarm(slot))
        elif (card := held.card).cost <= kredits and side.plays < MOST_PLAYS:
            positions = gaps if card.is_unit else (None,)
            for target in hands.choices(battle, player, card) if positions else ():
                key = None if target is None else target.key
                actions += [PlayCard(slot, position, key) for position in positions]
    can_advance = field.can_advance(player)
    for unit in field.units(player):
        if unit.stats.operation_cost <= kredits:
            if can_advance and unit.can_move() and unit not in field.front:
                actions += [Move(unit.key, position) for position in range(len(field.front) + 1)]
            if unit.can_attack():
                actions += [Attack(unit.key, target.key) for target in UnitCombatRules.get_valid_targets(unit, field)]
    return actions


def check(battle: Battle, player: int, action: AnyAction) -> None:
    match action:
        case Attack():
            target = target_by_key(battle, player, action.target)
            operations.check_attack(battle, player, unit_by_key(battle, action.unit), target)
        case PlayCard():
            aim = None if action.target is None else target_by_key(battle, player, action.target)
            hands.check_play(battle, player, action.card, action.position, aim)
        case Move():
            operations.check_move(battle, player, unit_by_key(battle, action.unit), action.position)
        case EndTurn():
            operations.check_turn(battle, player)
        case Mulligan():
            hands.check_mulligan(battle, player, action.cards)
        case Disarm():
            hands.check_disarm(battle, player, action.card)
        case Surrender():
            operations.check_open(battle)


def apply(battle: Battle, player: int, action: AnyAction, ctx: Context) -> None:
    match action:
        case EndTurn():
            operations.end_turn(battle, ctx)
        case PlayCard():
            aim = None if action.target is None else target_by_key(battle, player, action.target)
            hands.play(battle, player, action.card, action.position, aim, ctx)
        case Attack():
            operations.attack(
                battle, unit_by_key(battle, action.unit), target_by_key(battle, player, action.target), ctx
            )
        case Move():
            operations.move(battle, unit_by_key(battle, action.unit), action.position, ctx)
        case Mulligan():
            hands.mulligan(battle, player, action.cards, ctx)
        case Disarm():
            hands.disarm(battle, player, action.card)
        case Surrender():
            battle.sides[player].beaten = True
            battle.events.append(Event("surrendered", player))
