"""Reads the files of cards and decks: the included ones, then the operator's."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from games.kards import cards
from games.kards.cards import Card, Filter, Nation
from games.kards.decks import Deck, build

MOST_CARDS = 5000
MOST_NESTING = 2  # a card adds a unit that adds a unit

_ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_UNIT_FIELDS = "attack", "defense", "heavy_armor", "keywords", "deployment", "destruction", "turn_start"


class _File(msgspec.Struct, forbid_unknown_fields=True):
    nation: Nation | None = None  # for the cards that name none
    cards: dict[str, dict[str, Any]] = {}
    decks: dict[str, Deck] = {}


class Library:
    """Raises `ValueError`, naming the file, the card or deck, and the fault."""

    def __init__(self, extra: Sequence[Path] = ()) -> None:
        self.cards: dict[str, Card] = {}
        lists: dict[str, tuple[Path, Deck]] = {}
        for path in [*sorted(Path(__file__).with_name("data").glob("*.toml")), *extra]:
            with _blaming(path):
                file = msgspec.convert(_lowered(tomllib.loads(path.read_text("utf-8-sig"))), _File)
                if not file.cards and not file.decks:
                    raise ValueError("it has no cards and no decks")
                if len(self.cards.keys() | file.cards.keys()) > MOST_CARDS:
                    raise ValueError(f"there are over {MOST_CARDS} cards")
            for key, fields in file.cards.items():
                with _blaming(f"{path}, card {key}"):
                    self.cards[key] = card = msgspec.convert({"nation": file.nation, **fields, "id": key}, Card)
                    if not _ID.fullmatch(key) or card.nation is None:
                        raise ValueError("a card needs a nation, and an id of up to 40 letters, digits, - and _")
                    _check(card, 0)
            lists |= {name: (path, deck) for name, deck in file.decks.items()}
        self.decks: dict[str, tuple[str, list[Card]]] = {}
        for name, (path, deck) in lists.items():
            with _blaming(f"{path}, deck {name}"):
                self.decks[name] = build(deck, self.cards)

    @classmethod
    def from_environment(cls) -> "Library":
        return cls([Path(path) for path in os.environ.get("GAMESERVER_KARDS_CARDS", "").split(os.pathsep) if path])

    def deck(self, choice: str | Deck) -> tuple[str, list[Card]]:
        if isinstance(choice, Deck):
            return build(choice, self.cards)
        if (name := choice.strip().lower()) not in self.decks:
            raise ValueError(f"there is no deck {name[:40]!r}. This server has: {', '.join(self.decks)}")
        return self.decks[name]


@contextmanager
def _blaming(where: object) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise ValueError(f"{where}: {error}") from None


def _lowered(value: Any) -> Any:
    """Every word in a file is in any letter case, but for the names that players see."""
    if isinstance(value, list):
        return [_lowered(item) for item in value]
    if not isinstance(value, dict):
        return value.strip().lower() if isinstance(value, str) else value
    lowered: dict[str, Any] = {}
    for key, item in value.items():
        if key.lower() in lowered:
            raise ValueError(f"{key} is there twice, in different letter case")
        lowered[key.lower()] = item if key.lower() == "name" else _lowered(item)
    return lowered


def _check(card: Card, depth: int) -> None:
    """Refuse what would be silently ignored, so that a card does all that its author wrote."""
    stray = [name for name in (("effects",) if card.is_unit else _UNIT_FIELDS) if getattr(card, name)]
    aims = [effect.to for effect in (*card.effects, *card.deployment) if isinstance(effect, cards.Aimed)]
    later = [effect.to for effect in (*card.destruction, *card.turn_start) if isinstance(effect, cards.Aimed)]
    has_target = card.trigger != "order" and (card.target is not None or card.trigger is not None)
    faults = {
        f"this kind of card has no {', '.join(stray)}": bool(stray),
        "a unit needs a defense of at least 1": card.is_unit and not card.defense,
        "it needs effects": not card.is_unit and not card.effects,
        "a countermeasure needs a trigger, and no other card has one": (card.kind == "countermeasure")
        != bool(card.trigger),
        "an effect needs `to`, since there is no target for it": "target" in later
        or ("target" in aims and not has_target),
        "no effect is aimed at its target": card.target is not None
        and "target" not in aims
        and card.trigger in (None, "order"),
        "a target is chosen, so it cannot be random": (card.target or Filter()).random is not None,
        "only a unit on the board can aim at `self`": ("self" in aims and not card.is_unit)
        or any(getattr(effect, "to", None) == "self" for effect in card.destruction),
        "only an enemy unit sets off a countermeasure": bool(
            card.trigger and card.target and card.target.side == "friend"
        ),
        "only an attack or an order can be cancelled": cards.Cancel() in card.all_effects()
        and card.trigger not in ("attack", "order"),
        f"added units nest at most {MOST_NESTING} deep": depth > MOST_NESTING,
        "an effect can add only a unit, with no id and no Deployment effect": depth > 0
        and bool(not card.is_unit or card.id or card.deployment),
    }
    if fault := next((text for text, found in faults.items() if found), None):
        raise ValueError(fault)
    for effect in card.all_effects():
        if isinstance(effect, cards.Add):
            _check(effect.unit, depth + 1)
        elif isinstance(effect, cards.Aimed) and effect.to in ("own_hq", "enemy_hq"):
            if not isinstance(effect, cards.Damage | cards.Heal):
                raise ValueError("only damage and heal can be aimed at an HQ")
        elif effect in (cards.Gain(), cards.Buff(to=getattr(effect, "to", "target"))):
            raise ValueError(f"{type(effect).__name__.lower()} needs a number that is not 0")
