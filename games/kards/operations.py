"""Moving, attacking and ending a turn. Each `check_` may refuse and changes nothing; the rest never refuse."""

from typing import NamedTuple

from games.kards.battle import Battle, Event, Held
from games.kards.combat_rules import UnitCombatRules, obstacle
from games.kards.effects import bury, resolve, spring
from games.kards.terms import HQ_ID, NATURAL_SLOTS, ROW_SIZE, Keyword
from games.kards.units import Piece, Unit
from gameserver import Context, Rejected


class Combat(NamedTuple):
    combat_resolved: bool = False  # false if a countermeasure prevented it
    damage_dealt: int = 0
    counter_damage: int = 0
    target_destroyed: bool = False
    attacker_destroyed: bool = False


def check_open(battle: Battle) -> None:
    if battle.over:
        raise Rejected("match_over", "The game is over")


def check_turn(battle: Battle, player: int) -> None:
    check_open(battle)
    if battle.in_mulligan:
        raise Rejected("mulligan_first", "Both players must choose their opening hand first")
    if player != battle.active:
        raise Rejected("not_your_turn", "It is not your turn")


def check_kredits(battle: Battle, player: int, cost: int) -> None:
    if (have := battle.sides[player].spendable) < cost:
        raise Rejected("too_few_kredits", f"Not enough kredits: that costs {cost}, and you have {have}")


def check_gap(position: int | None, length: int) -> None:
    if length >= ROW_SIZE:
        raise Rejected("line_full", "That line is full")
    if position is not None and not 0 <= position <= length:
        raise Rejected("bad_position", f"The position must be from 0 to {length}")


def unit_by_key(battle: Battle, key: str) -> Unit:
    if (unit := battle.field.find(key)) is None:
        raise Rejected("no_such_unit", "No unit on the battlefield has that id")
    return unit


def target_by_key(battle: Battle, player: int, key: str) -> Piece:
    return battle.field.hq(1 - player) if key == HQ_ID else unit_by_key(battle, key)


def check_move(battle: Battle, player: int, unit: Unit, position: int | None) -> None:
    _check_operation(battle, player, unit, unit.can_move())
    if unit in battle.field.front:
        raise Rejected("bad_move", "A unit moves only from its support line to the front line")
    if battle.field.front_of(1 - player):
        raise Rejected("front_held", "The enemy holds the front line")
    check_gap(position, len(battle.field.front))


def check_attack(battle: Battle, player: int, unit: Unit, target: Piece) -> None:
    _check_operation(battle, player, unit, unit.can_attack())
    if not UnitCombatRules.can_attack_target(unit, target, battle.field):
        raise Rejected(*obstacle(unit, target, battle.field))


def _check_operation(battle: Battle, player: int, unit: Unit, able: bool) -> None:
    check_turn(battle, player)
    if unit.player != player:
        raise Rejected("not_your_unit", f"{unit.name} is not your unit")
    if able:
        check_kredits(battle, player, unit.stats.operation_cost)
    elif unit.pinned:
        raise Rejected("pinned", f"{unit.name} is pinned")
    elif unit.deployed_this_turn and not unit.can_operate_immediately:
        raise Rejected("just_deployed", f"{unit.name} was deployed this turn and has no Blitz")
    else:
        raise Rejected("already_acted", f"{unit.name} has already acted this turn")


def move(battle: Battle, unit: Unit, position: int | None, ctx: Context) -> None:
    front = battle.field.front
    battle.sides[unit.player].kredits -= unit.stats.operation_cost
    battle.field.remove(unit)
    front.insert(len(front) if position is None else position, unit)
    unit.perform_move()
    battle.note("moved", unit)
    spring(battle, "move", unit, ctx)


def attack(battle: Battle, unit: Unit, target: Piece, ctx: Context) -> Combat:
    battle.sides[unit.player].kredits -= unit.stats.operation_cost
    unit.perform_attack()
    battle.note("attacked", unit, target)
    events = len(battle.events)
    cancelled = spring(battle, "attack", unit, ctx)
    if len(battle.events) > events and (
        cancelled or battle.over or unit.pinned or not UnitCombatRules.can_attack_target(unit, target, battle.field)
    ):
        return Combat(attacker_destroyed=unit.stats.current_defense <= 0)
    if not isinstance(target, Unit):
        battle.hurt(target, unit.stats.attack)
        return Combat(True, unit.stats.attack, 0, target.defense <= 0)
    dealt, returned = _blow(unit, target), 0
    if UnitCombatRules.can_counter_attack(target, unit):
        returned = _blow(target, unit)
        ambushed = Keyword.AMBUSH in target.keywords and not target.was_attacked_this_turn
        if ambushed and returned >= unit.stats.current_defense:
            dealt = 0
    target.was_attacked_this_turn = True
    unit.lose(Keyword.SHOCK)
    battle.hurt(target, dealt)
    battle.hurt(unit, returned)
    combat = Combat(True, dealt, returned, target.stats.current_defense <= 0, unit.stats.current_defense <= 0)
    bury(battle, ctx)
    return combat


def _blow(giver: Unit, taker: Unit) -> int:
    return max(0, giver.stats.attack - taker.stats.heavy_armor)


def end_turn(battle: Battle, ctx: Context) -> None:
    for unit in battle.field.units(battle.active):
        unit.start_new_turn()
        unit.pinned = max(0, unit.pinned - 1)
    battle.active, battle.phase = 1 - battle.active, 1 - battle.phase
    battle.turn += battle.phase == 0
    start_turn(battle, ctx)


def start_turn(battle: Battle, ctx: Context) -> None:
    player = battle.active
    side = battle.sides[player]
    side.slots += side.slots < NATURAL_SLOTS
    side.kredits, side.reserved, side.plays = side.slots, 0, 0
    side.hand = [Held(held.card) if held.armed else held for held in side.hand]
    battle.events.append(Event("turn", player, amount=battle.turn))
    units = battle.field.units(player)
    for unit in units:
        unit.start_new_turn()
        if Keyword.MOBILIZE in unit.keywords:
            unit.grow(1, 1)
    for unit in units:
        if unit.card.turn_start and not unit.suppressed and not battle.over and battle.field.row_of(unit):
            resolve(battle, player, unit.card.turn_start, ctx, unit)
    if (battle.turn, battle.phase) != (1, 0) and not battle.over:
        battle.draw(player)
