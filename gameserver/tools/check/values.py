"""Makes up what a client could send."""

from random import Random

from msgspec import inspect


def invent(kind: inspect.Type, random: Random, depth: int = 0) -> object:
    """A value that a client could send for that type, often at its bounds."""
    match kind:
        case inspect.StructType() if depth < 6:
            return {field.encode_name: invent(field.type, random, depth + 1) for field in kind.fields}
        case inspect.UnionType():
            return invent(random.choice(kind.types), random, depth)
        case inspect.IntType() | inspect.FloatType():
            low = next((bound for bound in (kind.ge, kind.gt) if bound is not None), -1000)
            high = next((bound for bound in (kind.le, kind.lt) if bound is not None), 1000)
            value = random.choice([low, high, 0, random.uniform(low, high)])
            return round(value) if isinstance(kind, inspect.IntType) else value
        case inspect.BoolType():
            return random.random() < 0.5
        case inspect.StrType():
            return random.choice(["", "a", "é😀"])
        case inspect.LiteralType():
            return random.choice(kind.values)
        case inspect.EnumType():
            return random.choice(list(kind.cls)).value
        case inspect.TupleType():
            return [invent(item, random, depth + 1) for item in kind.item_types]
        case inspect.CollectionType():
            return [invent(kind.item_type, random, depth + 1) for _ in range(random.randrange(3))]
        case inspect.DictType():
            return {}
    return None
