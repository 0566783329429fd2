"""What a player or a spectator may see of a match, built up from public parts."""

from games.kards.battle import Battle, Held, Side
from games.kards.card_text import text_of
from games.kards.cards import Card
from games.kards.units import HQ, Piece

Shown = dict[str, object]


def show_card(card: Card) -> Shown:
    shown: Shown = {"id": card.id, "name": card.name, "kind": card.kind, "nation": card.nation, "rarity": card.rarity}
    shown |= {"cost": card.cost, "text": text_of(card)}
    if card.is_unit:
        shown |= {"attack": card.attack, "defense": card.defense, "operation_cost": card.operation_cost}
        shown |= {"heavy_armor": card.heavy_armor or int("heavy_armor" in card.keywords), "keywords": card.keywords}
    return shown


def show_piece(piece: Piece) -> Shown:
    if isinstance(piece, HQ):
        return {"id": piece.key, "kind": "hq", "player": piece.player, "defense": piece.defense}
    stats = piece.stats
    return {
        "id": piece.key,
        "kind": piece.unit_type,
        "player": piece.player,
        "name": piece.name,
        "attack": stats.attack,
        "defense": stats.current_defense,
        "full_defense": stats.defense,
        "operation_cost": stats.operation_cost,
        "heavy_armor": stats.heavy_armor,
        "keywords": piece.keywords,
        "text": "" if piece.suppressed else text_of(piece.card),
        "pinned": piece.pinned > 0,
        "suppressed": piece.suppressed,
        "ready": piece.can_move() or piece.can_attack(),
    }


def _show_held(held: Held) -> Shown:
    return show_card(held.card) | {"armed": True} if held.armed else show_card(held.card)


def _show_side(side: Side, own: bool) -> Shown:
    return {
        "name": side.name,
        "nation": side.nation,
        "kredits": side.spendable if own else side.kredits,
        "slots": side.slots,
        "hand": len(side.hand),
        "deck": len(side.deck),
        "fatigue": side.fatigue,
        "choosing": side.choosing,
    }


def show_match(battle: Battle, seat: int | None) -> Shown:
    shown: Shown = {
        "seat": seat,
        "phase": "over" if battle.over else "mulligan" if battle.in_mulligan else "battle",
        "turn": battle.turn,
        "active": battle.active,
        "sides": [_show_side(side, player == seat) for player, side in enumerate(battle.sides)],
        "support": [[show_piece(piece) for piece in row] for row in battle.field.support],
        "front": [show_piece(unit) for unit in battle.field.front],
        "log": {"first": battle.forgotten, "events": battle.events},
    }
    return shown if seat is None else shown | {"hand": [_show_held(held) for held in battle.sides[seat].hand]}
