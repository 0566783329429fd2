"""Vector arithmetic on arrays of points, and the grid that finds neighbours."""

import numpy as np

from games.magcarp.state import Flags, Floats, Ints

_COLUMN = 1 << 32  # a cell's key is its column times this, plus its row
_BLOCK = 512  # points at a time, so that their distances to all circles stay in the processor's cache


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def capped(vectors: Floats, most: float) -> Floats:
    return vectors * (most / np.maximum(lengths(vectors), most))[:, None]


def _candidates(queries: Floats, points: Floats, reach: float) -> tuple[Ints, Ints]:
    """Index pairs that include every query and point within `reach` of each other.

    The points are sorted into cells twice as wide as the reach, so a query needs two cells in each of two columns.
    """
    reach = reach * (1 + 1e-9) + 1e-6
    cells = np.floor(points / (2 * reach)).astype(np.int64)
    keys = cells[:, 0] * _COLUMN + cells[:, 1]
    order = np.argsort(keys)
    keys = keys[order]
    corner = np.floor((queries - reach) / (2 * reach)).astype(np.int64)
    first = corner[:, 0] * _COLUMN + corner[:, 1]
    asking = np.argsort(first)  # searching in order is several times quicker
    first = np.concatenate([first[asking], first[asking] + _COLUMN])
    starts = np.searchsorted(keys, first)
    counts = np.searchsorted(keys, first + 2) - starts
    places = np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)
    return np.repeat(np.tile(asking, 2), counts), order[places]


def neighbours(queries: Floats, points: Floats, reach: float) -> tuple[Ints, Ints]:
    """The index pairs of each query and point within `reach` of each other."""
    query, point = _candidates(queries, points, reach)
    near = lengths(queries.take(query, 0) - points.take(point, 0)) <= reach  # take is quicker than an index
    return query[near], point[near]


def circles_around(points: Floats, centres: Floats, radii: Floats) -> tuple[Ints, Ints]:
    """The index pairs of each point and circle that holds it. Circles are few and large, so a grid would not help."""
    found = [np.zeros(0, np.int64)]
    for start in range(0, len(points), _BLOCK):
        x, y = points[start : start + _BLOCK].T
        squares = np.square(centres[:, 0] - x[:, None])
        squares += np.square(centres[:, 1] - y[:, None])
        found.append(np.flatnonzero(squares <= radii * radii) + start * len(radii))
    return np.divmod(np.concatenate(found), max(1, len(radii)))


def inside_any(points: Floats, centres: Floats, radii: Floats) -> Flags:
    inside = np.zeros(len(points), bool)
    inside[circles_around(points, centres, radii)[0]] = True
    return inside


def distances_to_segments(points: Floats, starts: Floats, ends: Floats) -> Floats:
    along, offset = ends - starts, points - starts
    squares = np.einsum("ij,ij->i", along, along)
    share = np.clip(np.einsum("ij,ij->i", offset, along) / np.where(squares > 0, squares, 1), 0, 1)
    return lengths(offset - along * share[:, None])
