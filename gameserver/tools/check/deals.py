"""Tells whether `resample` keeps something in which two states differ, by looking at many of its deals."""

from collections.abc import Iterable, Iterator
from typing import Any

from gameserver.game.stored_fields import Path
from gameserver.tools.check.trees import differences, value_at


def keeps_apart(state: Any, other: Any, deals: Iterable[tuple[Any, Any]]) -> bool:
    """Each of the deals is a pair: one that was dealt from `state`, and one from `other`.

    They are kept apart by a place that never gets the same value from both, as a card that was shown. Or by a value
    that always lies somewhere in a container in one and never in the other, as a cell that was hit among the ships.
    """
    places = {path: (set[str](), set[str]()) for path, _, _ in differences(state, other)}
    containers = {path[:length] for path in places for length in range(1, len(path) + 1)}
    only_in = {path: _only_in_each(state, other, path) for path in containers}
    for deal, other_deal in deals:
        for path, (values, other_values) in places.items():
            values.add(repr(value_at(deal, path)))
            other_values.add(repr(value_at(other_deal, path)))
        places = {path: seen for path, seen in places.items() if seen[0].isdisjoint(seen[1])}
        for path, (own, others) in only_in.items():
            dealt_own, dealt_others = _only_in_each(deal, other_deal, path)
            own &= dealt_own
            others &= dealt_others
        only_in = {path: parts for path, parts in only_in.items() if any(parts)}
        if not places and not only_in:
            return False
    return True


def _only_in_each(tree: Any, other: Any, path: Path) -> tuple[set[str], set[str]]:
    parts, other_parts = set(_parts(value_at(tree, path))), set(_parts(value_at(other, path)))
    return parts - other_parts, other_parts - parts


def _parts(tree: Any) -> Iterator[str]:
    """All that a container holds, at any depth."""
    if isinstance(tree, dict | list | tuple):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield repr(child)
            yield from _parts(child)
