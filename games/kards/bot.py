"""The built-in player. It tries each action one step ahead, on a copy that holds none of the rival's secrets."""

from random import Random

from games.kards import actions
from games.kards.actions import AnyAction, Attack, Disarm, EndTurn, Move, Mulligan, PlayCard
from games.kards.battle import Battle, Held
from games.kards.cards import Card
from games.kards.terms import HQ_ID, Keyword, UnitType
from games.kards.units import HQ, Unit
from gameserver import Context

_UNKNOWN = Card("Unknown", "order")
_KEPT_COST = 3  # the dearest card that it keeps in its opening hand
_WIN = 1000
_CARD, _ARMED, _KREDIT, _SLOT, _ADVANCED = 1.5, 3.0, 0.3, 1.5, 1.5
_ATTACK_WORTH = {
    UnitType.INFANTRY: 1,
    UnitType.TANK: 1.1,
    UnitType.FIGHTER: 1.2,
    UnitType.ARTILLERY: 1.5,
    UnitType.BOMBER: 1.4,
}


def choose(battle: Battle, player: int, random: Random) -> AnyAction:
    side = battle.sides[player]
    if side.choosing:
        return Mulligan(tuple(slot for slot, held in enumerate(side.hand) if held.card.cost > _KEPT_COST))
    battle = _blindfolded(battle, player)
    options = [action for action in actions.legal(battle, player) if _worth_trying(battle, player, action)]
    if finisher := _finisher(battle, player, options):
        return finisher
    ctx, now = Context([], seed=random.getrandbits(64)), _score(battle, player)
    best: tuple[float, AnyAction] = 0, EndTurn()
    for action in options:
        after = battle.clone()
        actions.apply(after, player, action, ctx)
        gain = _score(after, player) - now
        spent = max(0, side.spendable - after.sides[player].spendable)
        if (merit := gain / (spent + 3)) > best[0]:
            best = merit, action
    return best[1]


def _blindfolded(battle: Battle, player: int) -> Battle:
    battle = battle.clone()
    rival = battle.sides[1 - player]
    rival.hand, rival.reserved, battle.events = [Held(_UNKNOWN)] * len(rival.hand), 0, []
    for side in battle.sides:
        side.deck = [_UNKNOWN] * len(side.deck)
    return battle


def _worth_trying(battle: Battle, player: int, action: AnyAction) -> bool:
    """One position for each unit: a Guard goes beside the HQ, and others keep out from between them."""
    if isinstance(action, Move):
        return action.position == 0
    if isinstance(action, PlayCard) and action.position is not None:
        guards = Keyword.GUARD in battle.sides[player].hand[action.card].card.keywords
        row = battle.field.support[player]
        return action.position == (next(i for i, piece in enumerate(row) if type(piece) is HQ) if guards else len(row))
    return not isinstance(action, EndTurn | Disarm)


def _finisher(battle: Battle, player: int, options: list[AnyAction]) -> AnyAction | None:
    """The first of the attacks on the HQ, if those that it can pay for will win."""
    open_shots = {action.unit for action in options if isinstance(action, Attack) and action.target == HQ_ID}
    units = [unit for unit in battle.field.units(player) if unit.key in open_shots]
    units.sort(key=lambda unit: -unit.stats.attack / (unit.stats.operation_cost + 0.1))
    kredits, left, first = battle.sides[player].spendable, battle.field.hq(1 - player).defense, None
    for unit in units:
        for _ in range(unit.max_attacks_per_turn - unit.attacks_this_turn):
            if unit.stats.operation_cost <= kredits:
                kredits, left, first = kredits - unit.stats.operation_cost, left - unit.stats.attack, first or unit
    return Attack(first.key, HQ_ID) if first and left <= 0 else None


def _score(battle: Battle, player: int) -> float:
    if battle.over:
        return 0 if battle.winner is None else _WIN if battle.winner == player else -_WIN
    return _strength(battle, player) - _strength(battle, 1 - player) + _KREDIT * battle.sides[player].spendable


def _strength(battle: Battle, player: int) -> float:
    side, field = battle.sides[player], battle.field
    total: float = 5.5 * field.hq(player).defense ** 0.5 + _SLOT * min(side.slots, 10)
    total += sum(_ARMED if held.armed else _CARD for held in side.hand)
    total += sum(map(_worth, field.units(player)))
    if front := field.front_of(player):
        total += 1 + sum(_ADVANCED for unit in front if unit.unit_type in (UnitType.INFANTRY, UnitType.TANK))
    return total


def _worth(unit: Unit) -> float:
    stats = unit.stats
    attack = stats.attack * _ATTACK_WORTH[unit.unit_type] * (0.5 if unit.pinned else 1)
    abilities = len(unit.keywords) + stats.heavy_armor + 2 * bool(unit.card.turn_start and not unit.suppressed)
    return 1.5 + attack + 0.7 * stats.current_defense + 0.5 * abilities - 0.3 * stats.operation_cost
