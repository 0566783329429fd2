"""Turns a view into a row of numbers, whose columns are worked out from a sample of views."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from statistics import median
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

MOST_COLUMNS = 8192
LIMIT = 100  # of each column, either way
BUCKETS = 16
_FEW_NUMBERS = 16
_MANY_TEXTS = 200
_SPELLED_LETTERS = 128
_LONG_LIST = 32
_ID = re.compile(r"([._]id|Id)$")

View = Mapping[str, Any]


class Reading(msgspec.Struct):
    """How each part of a view becomes features. A part is a path with no indices, such as `.seats[].chips`."""

    few_numbers: set[str] = set()
    """They may be labels, such as seats. So each value has a feature too."""
    many_texts: set[str] = set()
    """They seldom repeat, so they are spelled out letter by letter."""
    ids: set[str] = set()
    """They are new in every match, and have no features."""
    lasting_ids: set[str] = set()
    """The few texts among them that other matches have too. They keep their meaning, and so their names."""
    varying_lists: set[str] = set()
    """They also have a length, and a count of each plain item, which does not depend on the order."""
    long_lists: set[str] = set()
    """They vary, and are counted from the end, where a log has its latest entry."""

    def features(self, key: str, value: Any) -> list[tuple[str, float]]:
        """Those of one top-level key, each as a name and a number."""
        found: list[tuple[str, float]] = []
        self._read(key, f".{key}", value, found)
        return found

    def places_of_ids(self, view: View) -> dict[str, str]:
        """By id, the path at which it first stands, such as `units[2].id`. A log does not count."""
        places: dict[str, str] = {}

        def visit(path: str, part: str, value: Any) -> None:
            if type(value) is dict:
                for key, item in value.items():
                    visit(f"{path}.{key}", f"{part}.{key}", item)
            elif type(value) is list and part not in self.long_lists:
                for index, item in enumerate(value):
                    visit(f"{path}[{index}]", f"{part}[]", item)
            elif type(value) is str and part in self.ids and value not in self.lasting_ids:
                places.setdefault(value, path[1:])

        if self.ids:
            visit("", "", view)
        return places

    def _read(self, path: str, part: str, value: Any, found: list[tuple[str, float]]) -> None:
        kind = type(value)
        if kind is dict:
            for key, item in value.items():
                self._read(f"{path}.{key}", f"{part}.{key}", item, found)
        elif kind is list:
            self._read_list(path, part, value, found)
        elif kind is int or kind is float:
            found.append((path, value))
            if part in self.few_numbers:
                found.append((f"{path}={value}", 1))
        elif kind is str and part in self.many_texts:
            found += [(f"{path}[{index}]={letter}", 1) for index, letter in enumerate(value[:_SPELLED_LETTERS])]
        elif part not in self.ids:
            found.append((f"{path}={value}", 1))

    def _read_list(self, path: str, part: str, items: list[Any], found: list[tuple[str, float]]) -> None:
        item_part = f"{part}[]"
        for index, item in enumerate(items, -len(items) if part in self.long_lists else 0):
            self._read(f"{path}[{index}]", item_part, item, found)
        if part in self.varying_lists:
            found.append((f"{path} length", len(items)))
            if item_part not in self.many_texts:
                counts = Counter(item for item in items if type(item) in (int, str))
                found += [(f"{path} has {item}", count) for item, count in counts.items()]


class Columns(msgspec.Struct, dict=True):
    reading: Reading
    scales: dict[str, float]
    """The features that have a column, in order, each with the largest size that it had in the sample."""
    crowded: list[str]
    """The top-level keys that had more features than columns. Each has buckets of its own for the rest."""

    @cached_property
    def names(self) -> list[str]:
        groups = [*(f"other {key}" for key in self.crowded), "other"]
        return [*self.scales, *(f"{group} {bucket + 1}" for group in groups for bucket in range(BUCKETS))]

    @cached_property
    def _places(self) -> dict[str, tuple[int, float]]:
        return {name: (column, scale) for column, (name, scale) in enumerate(self.scales.items())}

    def row(self, view: View) -> NDArray[np.float32]:
        row, places = np.zeros(len(self.names)), self._places
        for key, value in view.items():
            group = self.crowded.index(key) if key in self.crowded else len(self.crowded)
            for name, number in self.reading.features(key, value):
                if place := places.get(name):
                    row[place[0]] = number / place[1]
                else:
                    # Python's own hash differs between processes.
                    bucket = zlib.crc32(name.encode()) % BUCKETS
                    row[len(places) + group * BUCKETS + bucket] += number / (1 + abs(number))
        return row.clip(-LIMIT, LIMIT).astype(np.float32)


def choose_columns(matches: Sequence[Sequence[View]]) -> Columns:
    """From some views of each of several matches."""
    views = [view for match in matches for view in match]
    reading = _choose_reading(views, *_find_ids(matches))
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    sizes: dict[str, float] = {}
    for view in views:
        for key, value in view.items():
            features = reading.features(key, value)
            seen[key].update(name for name, _ in features)
            sizes |= {name: abs(number) for name, number in features if abs(number) > sizes.get(name, 0)}
    # The keys share the columns evenly, so that a long log cannot crowd out the board. What one leaves, the next get.
    names: list[str] = []
    crowded = []
    for done, key in enumerate(sorted(seen, key=lambda key: (len(seen[key]), key))):
        share = (MOST_COLUMNS - len(names)) // (len(seen) - done)
        names += [name for name, _ in seen[key].most_common(share)]
        if len(seen[key]) > share:
            crowded.append(key)
    return Columns(reading, {name: float(sizes.get(name, 1)) for name in sorted(names)}, crowded)


def _find_ids(matches: Sequence[Sequence[View]]) -> tuple[set[str], set[str]]:
    """An id that other matches have too, such as a card's, says what a thing is. It is kept as ordinary text."""
    matches_with: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for views in matches:
        for part, text in {(part, value) for view in views for part, value in _parts("", view) if type(value) is str}:
            matches_with[part][text] += 1
    ids = {part for part, counts in matches_with.items() if _ID.search(part) and median(counts.values()) == 1}
    return ids, {text for part in ids for text, count in matches_with[part].items() if count > 1}


def _choose_reading(views: Sequence[View], ids: set[str], lasting_ids: set[str]) -> Reading:
    values: dict[type, defaultdict[str, set[Any]]] = {kind: defaultdict(set) for kind in (int, str, list)}
    for view in views:
        for part, value in _parts("", view):
            if (kind := type(value)) in values:
                values[kind][part].add(len(value) if kind is list else value)
    varying = {part for part, lengths in values[list].items() if len(lengths) > 1}
    many_texts = {part for part, texts in values[str].items() if len(texts) > _MANY_TEXTS}
    return Reading(
        few_numbers={part for part, numbers in values[int].items() if 1 < len(numbers) <= _FEW_NUMBERS},
        many_texts=many_texts - ids,
        ids=ids,
        lasting_ids=lasting_ids,
        varying_lists=varying,
        long_lists={part for part in varying if max(values[list][part]) > _LONG_LIST},
    )


def _parts(part: str, value: Any) -> Iterator[tuple[str, Any]]:
    yield part, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _parts(f"{part}.{key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from _parts(f"{part}[]", item)
