"""Carries out the effects on cards, and buries the dead."""

from collections.abc import Sequence
from uuid import UUID

from games.kards import cards
from games.kards.battle import Battle, Event
from games.kards.cards import AnyEffect, Card, Filter, Trigger
from games.kards.terms import MOST_ARMOR, MOST_KREDITS, ROW_SIZE, Keyword, LineType
from games.kards.units import HQ, Piece, Unit
from gameserver import Context


def new_unit(card: Card, ctx: Context) -> Unit:
    return Unit.of(card, str(UUID(int=ctx.random.getrandbits(128), version=4)))


def matching(battle: Battle, player: int, wanted: Filter) -> list[Piece]:
    field = battle.field
    units = [] if wanted.side == "friend" else field.units(1 - player)
    if wanted.side != "enemy":
        units += field.units(player)
    found: list[Piece] = [
        unit
        for unit in units
        if (not wanted.types or unit.unit_type in wanted.types)
        and (wanted.line is None or (unit in field.front) == (wanted.line is LineType.FRONT))
        and (wanted.max_cost is None or unit.stats.cost <= wanted.max_cost)
        and unit.stats.current_defense > 0
    ]
    return [*found, field.hq(1 - player)] if wanted.hq else found


def resolve(
    battle: Battle,
    player: int,
    effects: Sequence[AnyEffect],
    ctx: Context,
    source: Unit | None = None,
    target: Piece | None = None,
) -> None:
    """A card's effects in their order, each passing over what an earlier one killed or sent away."""
    for effect in effects:
        if isinstance(effect, cards.Aimed):
            for piece in _aim(battle, player, effect, ctx, source, target):
                if isinstance(piece, HQ):
                    _affect_hq(battle, piece, effect)
                elif piece.stats.current_defense > 0 and battle.field.row_of(piece):
                    _affect_unit(battle, piece, effect)
        else:
            _affect_player(battle, player, effect, ctx)
    bury(battle, ctx)


def bury(battle: Battle, ctx: Context) -> None:
    """All the dead leave first. Then their Destruction effects fire, the active player's before the opponent's."""
    field = battle.field
    everyone = field.units(battle.active) + field.units(1 - battle.active)
    dead = [unit for unit in everyone if unit.stats.current_defense <= 0]
    for unit in dead:
        field.remove(unit)
        battle.sides[unit.player].spent += bool(unit.card.id)
        battle.note("destroyed", unit)
    for unit in dead:
        if unit.card.destruction and not unit.suppressed and not battle.over:
            resolve(battle, unit.player, unit.card.destruction, ctx, unit)


def spring(battle: Battle, trigger: Trigger, subject: Unit | None, ctx: Context) -> bool:
    """Fire the waiting player's countermeasures, in hand order, while their cause stands. True if one cancels it."""
    player = 1 - battle.active
    side = battle.sides[player]
    for held in [held for held in side.hand if held.armed and held.card.trigger == trigger]:
        card = held.card
        if battle.over or held not in side.hand:
            continue
        if subject is None or subject in matching(battle, player, card.target or Filter()):
            side.hand.remove(held)
            battle.discard(player, card, "countered", subject)
            resolve(battle, player, card.effects, ctx, target=subject)
            if cards.Cancel() in card.effects:
                return True
    return False


def _aim(
    battle: Battle, player: int, effect: cards.Aimed, ctx: Context, source: Unit | None, target: Piece | None
) -> list[Piece]:
    match effect.to:
        case Filter() as wanted:
            found = [piece for piece in matching(battle, player, wanted) if piece is not source]
            return ctx.random.sample(found, wanted.random) if wanted.random and wanted.random < len(found) else found
        case "own_hq" | "enemy_hq":
            return [battle.field.hq(player if effect.to == "own_hq" else 1 - player)]
        case _:
            piece = source if effect.to == "self" else target
            return [] if piece is None else [piece]


def _affect_hq(battle: Battle, hq: HQ, effect: cards.Aimed) -> None:
    if isinstance(effect, cards.Damage):
        battle.hurt(hq, effect.amount)
    elif isinstance(effect, cards.Heal) and hq.defense > 0:
        hq.defense += effect.amount
        battle.note("healed", hq, amount=effect.amount)


def _affect_unit(battle: Battle, unit: Unit, effect: cards.Aimed) -> None:
    stats = unit.stats
    match effect:
        case cards.Damage():
            battle.hurt(unit, effect.amount)
        case cards.Heal():
            if (amount := min(effect.amount, stats.defense - stats.current_defense)) > 0:
                stats.current_defense += amount
                battle.note("healed", unit, amount=amount)
        case cards.Buff():
            unit.grow(effect.attack, effect.defense)
            stats.operation_cost = max(0, stats.operation_cost + effect.operation_cost)
            battle.note("changed", unit)
        case cards.Grant():
            if effect.keyword is not Keyword.SMOKESCREEN or unit not in battle.field.front:
                stats.heavy_armor = min(MOST_ARMOR, stats.heavy_armor + (effect.keyword is Keyword.HEAVY_ARMOR))
                unit.keywords += (effect.keyword,)
                unit.apply_keyword_abilities()
                battle.note("changed", unit)
        case cards.Destroy():
            stats.current_defense = 0
        case cards.Pin():
            battle.pin(unit)
        case cards.Suppress():
            battle.suppress(unit)
        case cards.Retreat():
            battle.retreat(unit)


def _affect_player(battle: Battle, player: int, effect: AnyEffect, ctx: Context) -> None:
    side, rival_hand = battle.sides[player], battle.sides[1 - player].hand
    match effect:
        case cards.Draw():
            for _ in range(effect.count):
                battle.draw(player)
        case cards.Discard():
            for _ in range(min(effect.count, len(rival_hand))):
                battle.discard(1 - player, rival_hand.pop(ctx.random.randrange(len(rival_hand))).card, "discarded")
        case cards.Gain():
            side.kredits = min(MOST_KREDITS, side.kredits + effect.kredits)
            side.slots = min(MOST_KREDITS, side.slots + effect.slots)
            battle.events.append(Event("gained", player))
        case cards.Add():
            for _ in range(min(effect.count, ROW_SIZE - len(battle.field.support[player]))):
                battle.place(new_unit(effect.unit, ctx), player, None, "added")
