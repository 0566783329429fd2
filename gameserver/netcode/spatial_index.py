"""Finds the entities in a circle, at a cost that follows how many are near it."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

# Each grid costs an update for every entity that moves. Beyond this many, a circle makes do with the nearest size.
MAX_GRIDS = 8
# A grid that no circle has needed for this many updates is dropped.
UNUSED_UPDATES = 100
# A distance may be rounded down to the radius, so the cells are chosen for a slightly larger circle.
_ROUNDING_MARGIN = 1 + 1e-9
# No float is this large.
_OUTERMOST_CELL = 2**1024

Point = tuple[float, float]


class Circle(NamedTuple):
    x: float
    y: float
    radius: float


class _Grid:
    """Square cells of one size. Only those that hold something exist."""

    __slots__ = ("_cells", "_size", "used_at")

    def __init__(self, size: float, points: Mapping[str, Point]) -> None:
        self.used_at = 0
        self._size = size
        self._cells: dict[tuple[int, int], dict[str, Point]] = {}
        for key, point in points.items():
            self.add(key, point)

    def add(self, key: str, point: Point) -> None:
        self._cells.setdefault(self._cell_of(*point), {})[key] = point

    def remove(self, key: str, point: Point) -> None:
        cell = self._cell_of(*point)
        del self._cells[cell][key]
        if not self._cells[cell]:
            del self._cells[cell]

    def within(self, circle: Circle) -> list[str]:
        centre, radius, distance = (circle.x, circle.y), circle.radius, math.dist
        return [
            key
            for cell in self._cells_around(circle)
            for key, point in cell.items()
            if distance(point, centre) <= radius
        ]

    def _cells_around(self, circle: Circle) -> Iterable[dict[str, Point]]:
        cells, reach = self._cells, circle.radius * _ROUNDING_MARGIN
        left, top = self._cell_of(circle.x - reach, circle.y - reach)
        right, bottom = self._cell_of(circle.x + reach, circle.y + reach)
        if (right - left + 1) * (bottom - top + 1) > len(cells):
            return [cell for (column, row), cell in cells.items() if left <= column <= right and top <= row <= bottom]
        rows = range(top, bottom + 1)
        return [cell for column in range(left, right + 1) for row in rows if (cell := cells.get((column, row)))]

    def _cell_of(self, x: float, y: float) -> tuple[int, int]:
        return _cell_number(x / self._size), _cell_number(y / self._size)


def _cell_number(quotient: float) -> int:
    try:
        return math.floor(quotient)
    except OverflowError:
        return _OUTERMOST_CELL if quotient > 0 else -_OUTERMOST_CELL


class SpatialIndex:
    """Where each entity is.

    A grid is quick only for circles about as large as its cells, and a game may use any unit. So there is a grid for
    each power of two among the radii. The first circle that needs one builds it, and from then on it follows `update`.
    """

    __slots__ = ("_everywhere", "_grids", "_points", "_updates")

    def __init__(self) -> None:
        self._points: dict[str, Point] = {}
        self._everywhere: set[str] = set()  # The entities that have no position.
        self._grids: dict[int, _Grid] = {}  # By the binary exponent of the radii that each is for.
        self._updates = 0

    def update(self, changed: Mapping[str, Point | None], gone: Iterable[str]) -> None:
        """Take a tick's entities that are new or have changed, with None for no position, and those that have gone."""
        self._updates += 1
        oldest = self._updates - UNUSED_UPDATES
        self._grids = {exponent: grid for exponent, grid in self._grids.items() if grid.used_at >= oldest}
        for key in gone:
            self._remove(key)
        for key, point in changed.items():
            if point is None:
                self._remove(key)
                self._everywhere.add(key)
            elif point != self._points.get(key):
                self._remove(key)
                self._points[key] = point
                for grid in self._grids.values():
                    grid.add(key, point)

    def seen_from(self, circles: Iterable[Circle]) -> frozenset[str]:
        """The entities in any of the circles or on its edge, and those that have no position."""
        return frozenset().union(self._everywhere, *map(self._within, circles))

    def _within(self, circle: Circle) -> Iterable[str]:
        return self._points if circle.radius == math.inf else self._grid_for(circle.radius).within(circle)

    def _grid_for(self, radius: float) -> _Grid:
        grids, (_, exponent) = self._grids, math.frexp(radius)
        if exponent in grids:
            grid = grids[exponent]
        elif len(grids) < MAX_GRIDS:
            # A cell is over half the radius wide and at most all of it, so a circle meets about 16 of them.
            grid = grids[exponent] = _Grid(math.ldexp(0.5, exponent), self._points)
        else:
            # This does not count as a use, or eight grids that suit no circle could stay for ever.
            return grids[min(grids, key=lambda other: abs(other - exponent))]
        grid.used_at = self._updates
        return grid

    def _remove(self, key: str) -> None:
        self._everywhere.discard(key)
        if (point := self._points.pop(key, None)) is not None:
            for grid in self._grids.values():
                grid.remove(key, point)
