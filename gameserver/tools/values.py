"""Makes up random values that fit a JSON Schema, as a client could send them."""

import math
from collections.abc import Mapping
from random import Random
from typing import Any

MAX_DEPTH = 12

# The square of 1e200 and the sum of two 1e308 are too large for a float, and the square of 1e-200 is 0.
_EXTREMES: dict[str, list[float]] = {"number": [1e200, -1e200, 1e308, -1e308, 1e-200], "integer": [2**62, -(2**62)]}


def invent(schema: Mapping[str, Any], random: Random, *, extreme: bool = False) -> object:
    """A value for a JSON Schema of `/api/games`, often at its bounds. With `extreme`, numbers go as far as they may."""

    def fill(kind: Mapping[str, Any], depth: int) -> object:
        match kind:
            case _ if depth > MAX_DEPTH:
                return None
            case {"$ref": name}:
                return fill(schema["$defs"][name.rpartition("/")[2]], depth + 1)
            case {"anyOf": kinds}:
                return fill(random.choice(kinds), depth)
            case {"enum": values}:
                return random.choice(values)
            case {"type": "object"}:
                return {name: fill(field, depth + 1) for name, field in kind.get("properties", {}).items()}
            case {"type": "integer" | "number" as number}:
                if extreme and (allowed := [value for value in _EXTREMES[number] if _is_in_bounds(value, kind)]):
                    return random.choice([0, *allowed])
                low = kind.get("minimum", kind.get("exclusiveMinimum", -1000))
                high = kind.get("maximum", kind.get("exclusiveMaximum", 1000))
                value = random.choice([low, high, 0, random.uniform(low, high)])
                return round(value) if number == "integer" else value
            case {"type": "boolean"}:
                return random.random() < 0.5
            case {"type": "string"}:
                return random.choice(["", "a", "é😀"])
            case {"prefixItems": items}:
                return [fill(item, depth + 1) for item in items]
            case {"type": "array"}:
                return [fill(kind.get("items", {}), depth + 1) for _ in range(random.randrange(3))]
        return None

    return fill(schema, 0)


def _is_in_bounds(value: float, kind: Mapping[str, Any]) -> bool:
    low: float = kind.get("minimum", kind.get("exclusiveMinimum", -math.inf))
    high: float = kind.get("maximum", kind.get("exclusiveMaximum", math.inf))
    return low < value < high
