"""The board, cards and events as text for people."""

from collections.abc import Sequence

from games.kards.battle import Event
from games.kards.battlefield import Battlefield
from games.kards.card_text import keyword_names, text_of
from games.kards.cards import Card
from games.kards.units import HQ, Piece

_EVENTS = {
    "turn": "Turn {amount}: {player}",
    "mulligan": "{player} replaces {amount} of the opening cards",
    "drew": "{player} draws a card",
    "fatigue": "{player} has no card to draw",
    "discarded": "{player} discards {name}",
    "deployed": "{player} deploys {name}",
    "added": "{name} joins {player}",
    "ordered": "{player} plays {name}{on}",
    "countered": "{player} springs {name}{on}",
    "moved": "{name} moves to the front line",
    "attacked": "{name} attacks {target}",
    "damaged": "{player}'s {name} takes {amount} damage",
    "healed": "{player}'s {name} gains {amount} defense",
    "retreated": "{name} retreats",
    "returned": "{name} returns to {player}'s hand",
    "gained": "{player} gains kredits",
    "surrendered": "{player} surrenders",
    "won": "{player} wins",
    "tied": "The game is a draw",
}


def event_line(event: Event, names: Sequence[str]) -> str:
    template = _EVENTS.get(event.kind, "{player}'s {name} is " + event.kind)
    on = event.target and f" on {event.target}"
    return template.format(player=names[event.player], name=event.name, target=event.target, amount=event.amount, on=on)


def piece_line(piece: Piece) -> str:
    if isinstance(piece, HQ):
        return f"HQ {piece.defense}"
    stats = piece.stats
    notes = [piece.unit_type, *keyword_names(piece.keywords, stats.heavy_armor)]
    notes += ["pinned"] * bool(piece.pinned) + ["suppressed"] * piece.suppressed
    return f"{piece.name} {stats.attack}/{stats.current_defense} ({', '.join(notes)})"


def card_line(card: Card) -> str:
    about = (
        [f"{card.attack}/{card.defense} {card.kind}", f"operation {card.operation_cost}"]
        if card.is_unit
        else [card.kind]
    )
    about += keyword_names(card.keywords, card.heavy_armor)
    return f"{card.name} [{card.cost}K] {', '.join(about)}. {text_of(card)}".rstrip()


def board(field: Battlefield) -> str:
    """Three lines: the second player's support line, the front line, and the first player's."""
    rows: list[tuple[str, str, Sequence[Piece]]] = [
        (f"{field.hq(1).owner} support", "S", field.support[1]),
        (f"Front ({field.front_line_controller or 'neutral'})", "F", field.front),
        (f"{field.hq(0).owner} support", "S", field.support[0]),
    ]
    width = max(len(title) for title, _, _ in rows)
    return "\n".join(
        f"{title:<{width}} | " + " | ".join(f"{letter}{index} {piece_line(piece)}" for index, piece in enumerate(row))
        for title, letter, row in rows
    )
