"""Gives a game's actions numbers that mean the same in every position, as far as a survey can tell."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import msgspec

from gameserver.game.plugin import Plugin

MOST_FIXED = 4096  # for each kind of action
FEWEST_SPARE = 8
# A kind is an amount, such as a bet, if a number in it takes more values than this, though few are listed at a time.
_AMOUNT_VALUES = 64
_AMOUNT_VALUES_PER_LISTED = 16

Sent = Mapping[str, Any]
"""An action as protocol 2 sends it, with its kind in `event`."""

_encode = msgspec.json.Encoder(order="sorted").encode


class ActionNumbers(msgspec.Struct, dict=True):
    fixed: list[dict[str, Any]]
    """The action of each of the first numbers."""
    spare: dict[str, int]
    """By kind, how many of the later numbers go to its other legal actions, in the order of their listing."""

    @cached_property
    def names(self) -> list[str]:
        spare = [f"other {kind} {index + 1}" for kind, count in self.spare.items() for index in range(count)]
        return [*map(_name_of, self.fixed), *spare]

    @cached_property
    def _fixed_numbers(self) -> dict[bytes, int]:
        return {_encode(action): number for number, action in enumerate(self.fixed)}

    def numbers_of(self, legal: Sequence[Sent]) -> dict[int, int]:
        """By number, the index in `legal` of the action that it stands for."""
        free: dict[str, Iterator[int]] = {}
        start = len(self.fixed)
        for kind, count in self.spare.items():
            free[kind] = iter(range(start, start + count))
            start += count
        numbers = {}
        left_out: Counter[str] = Counter()
        for index, action in enumerate(legal):
            kind = action["event"]
            number = self._fixed_numbers.get(_encode(action))
            if number is None and kind in free:
                number = next(free[kind], None)
            if number is None:
                left_out[kind] += 1
            else:
                numbers[number] = index
        for kind, count in left_out.items():
            remedy = f"Raise spare_actions to {self.spare.get(kind, 0) + count} or more"
            warnings.warn(f"{count} legal actions of the kind {kind} have no number. {remedy}", stacklevel=2)
        return numbers


class ActionSurvey:
    def __init__(self, plugin: Plugin) -> None:
        anytime = getattr(plugin.game, "anytime", ())
        self._kinds = {tag: reader.kind for tag, reader in plugin.readers.items()}
        self._out_of_turn = {tag for tag, kind in self._kinds.items() if issubclass(kind, anytime)}
        self._seen: defaultdict[str, Counter[bytes]] = defaultdict(Counter)
        self._widest: Counter[str] = Counter()  # By kind, the most that were legal at once.

    def add(self, legal: Sequence[Sent]) -> None:
        for action in legal:
            self._seen[action["event"]][_encode(action)] += 1
        self._widest |= Counter(action["event"] for action in legal)

    def numbers(self, fewest_spare: int) -> ActionNumbers:
        fixed: list[dict[str, Any]] = []
        spare = {}
        for tag, kind in self._kinds.items():
            if tag in self._out_of_turn and tag not in self._widest:
                continue
            if not kind.__struct_fields__:
                fixed.append({"event": tag})
                continue
            seen = [msgspec.json.decode(action) for action, _ in self._seen[tag].most_common(MOST_FIXED)]
            if not _is_amount(seen, self._widest[tag]):
                fixed += sorted(seen, key=_natural_order)
            # A kind that never came up may be as wide as any.
            widest = self._widest[tag] or max(self._widest.values(), default=0)
            spare[tag] = max(fewest_spare, 2 * widest)
        return ActionNumbers(fixed, spare)


def by_places(legal: Sequence[Sent], places: Mapping[str, str]) -> Sequence[Sent]:
    """With each id replaced by its place in the view. An id is new in every match, but a place is not."""
    if not places:
        return legal
    return [
        {key: places.get(value, value) if type(value) is str else value for key, value in action.items()}
        for action in legal
    ]


def _is_amount(seen: Sequence[Sent], widest: int) -> bool:
    """A raise to exactly 137 is too rare to learn from, but "the second raise on the list" is not."""
    numbers = {(key, value) for action in seen for key, value in action.items() if type(value) in (int, float)}
    values = max(Counter(key for key, _ in numbers).values(), default=0)
    return values > max(_AMOUNT_VALUES, _AMOUNT_VALUES_PER_LISTED * widest)


def _natural_order(value: Any) -> tuple[Any, ...]:
    """A key that orders any two JSON values, with 2 before 10."""
    if isinstance(value, dict):
        return 3, [(key, _natural_order(item)) for key, item in sorted(value.items())]
    if isinstance(value, list):
        return 2, [_natural_order(item) for item in value]
    if isinstance(value, str):
        return 1, value
    return (-1,) if value is None else (0, value)


def _name_of(action: Sent) -> str:
    return " ".join([action["event"], *(f"{key}={value}" for key, value in action.items() if key != "event")])
