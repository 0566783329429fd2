"""Makes up random values that fit a JSON Schema, as a client could send them."""

from collections.abc import Mapping
from random import Random
from typing import Any

MAX_DEPTH = 12


def invent(schema: Mapping[str, Any], random: Random) -> object:
    """A value for a JSON Schema of `/api/games`, often at its bounds."""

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
