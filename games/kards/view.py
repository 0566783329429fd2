"""What a player or a spectator may see of a match, built up from public parts."""

from typing import Literal, NotRequired, TypedDict

from games.kards.battle import Battle, Event, Held, Side
from games.kards.card_text import text_of
from games.kards.cards import Card, Kind, Nation, Rarity
from games.kards.terms import Keyword, UnitType
from games.kards.units import HQ, Piece, Unit


class ShownCard(TypedDict):
    """Only a unit has the keys from `attack` to `keywords`, and only a countermeasure is ever `armed`."""

    id: str
    name: str
    kind: Kind
    nation: Nation | None
    rarity: Rarity
    cost: int
    text: str
    attack: NotRequired[int]
    defense: NotRequired[int]
    operation_cost: NotRequired[int]
    heavy_armor: NotRequired[int]
    keywords: NotRequired[tuple[Keyword, ...]]
    armed: NotRequired[bool]


class ShownHQ(TypedDict):
    id: str
    kind: Literal["hq"]
    player: int
    defense: int


class ShownUnit(TypedDict):
    id: str
    kind: UnitType
    player: int
    name: str
    attack: int
    defense: int
    full_defense: int
    operation_cost: int
    heavy_armor: int
    keywords: tuple[Keyword, ...]
    text: str
    pinned: bool
    suppressed: bool
    ready: bool


class ShownSide(TypedDict):
    name: str
    nation: str | None
    kredits: int
    slots: int
    hand: int
    deck: int
    fatigue: int
    choosing: bool


class Log(TypedDict):
    first: int
    events: list[Event]


class View(TypedDict):
    """A spectator has no seat and no hand."""

    seat: int | None
    phase: Literal["mulligan", "battle", "over"]
    turn: int
    active: int
    sides: list[ShownSide]
    support: list[list[ShownHQ | ShownUnit]]
    front: list[ShownUnit]
    log: Log
    hand: NotRequired[list[ShownCard]]


def show_card(card: Card) -> ShownCard:
    shown: ShownCard = {
        "id": card.id,
        "name": card.name,
        "kind": card.kind,
        "nation": card.nation,
        "rarity": card.rarity,
        "cost": card.cost,
        "text": text_of(card),
    }
    if card.is_unit:
        shown |= {"attack": card.attack, "defense": card.defense, "operation_cost": card.operation_cost}
        shown |= {"heavy_armor": card.heavy_armor or int("heavy_armor" in card.keywords), "keywords": card.keywords}
    return shown


def show_piece(piece: Piece) -> ShownHQ | ShownUnit:
    if isinstance(piece, HQ):
        return {"id": piece.key, "kind": "hq", "player": piece.player, "defense": piece.defense}
    return _show_unit(piece)


def _show_unit(unit: Unit) -> ShownUnit:
    stats = unit.stats
    return {
        "id": unit.key,
        "kind": unit.unit_type,
        "player": unit.player,
        "name": unit.name,
        "attack": stats.attack,
        "defense": stats.current_defense,
        "full_defense": stats.defense,
        "operation_cost": stats.operation_cost,
        "heavy_armor": stats.heavy_armor,
        "keywords": unit.keywords,
        "text": "" if unit.suppressed else text_of(unit.card),
        "pinned": unit.pinned > 0,
        "suppressed": unit.suppressed,
        "ready": unit.can_move() or unit.can_attack(),
    }


def _show_held(held: Held) -> ShownCard:
    return show_card(held.card) | {"armed": True} if held.armed else show_card(held.card)


def _show_side(side: Side, own: bool) -> ShownSide:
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


def show_match(battle: Battle, seat: int | None) -> View:
    shown: View = {
        "seat": seat,
        "phase": "over" if battle.over else "mulligan" if battle.in_mulligan else "battle",
        "turn": battle.turn,
        "active": battle.active,
        "sides": [_show_side(side, player == seat) for player, side in enumerate(battle.sides)],
        "support": [[show_piece(piece) for piece in row] for row in battle.field.support],
        "front": [_show_unit(unit) for unit in battle.field.front],
        "log": {"first": battle.forgotten, "events": battle.events},
    }
    if seat is not None:
        shown["hand"] = [_show_held(held) for held in battle.sides[seat].hand]
    return shown
