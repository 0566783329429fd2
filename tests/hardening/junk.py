"""Values that are nearly right: a type's own shape, with something else in one place or in many."""

import json

import msgspec
from hypothesis import strategies as st
from msgspec import inspect

JUNK = [
    *(None, True, 0, -1, 2**31, 2**63, -(2**63) - 1, 10**30, 0.5, 1e308, float("nan"), "<digits>"),
    *("", "\0", "a\0b@example.com", "\ud800", "\ufdfa" * 48, "x" * 5000),
    *([], [-1, 2**64], {}, {"\0": None}, "<deep>"),
]
# What `json` would not write. The nesting is shallow enough to be read, and so to reach what comes after.
_SPELLED = {"<digits>": "9" * 5000, "<deep>": "[" * 900 + "]" * 900}

_TEXT = st.text(st.characters(exclude_categories=()), max_size=12)
# No small positive number, which an operator's route would take for the account of a player in the healthy room.
_SCALARS = st.sampled_from(JUNK) | _TEXT | st.integers(max_value=0) | st.integers(min_value=2**20) | st.floats()
ANYTHING = st.recursive(
    _SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=3), max_leaves=4
)


def as_json(value):
    written = json.dumps(value)
    for name, spelled in _SPELLED.items():
        written = written.replace(f'"{name}"', spelled)
    return written


def as_text(value):
    """For a path, a query or a form."""
    return (_SPELLED.get(value, value) if isinstance(value, str) else json.dumps(value)).encode(errors="surrogatepass")


def sample(kind, **known):
    """A value of that type with every field present. `known` gives those whose type says too little."""

    def build(info):
        match info:
            case inspect.StructType(fields=fields):
                return {field.encode_name: known.get(field.encode_name) or build(field.type) for field in fields}
            case inspect.UnionType(types=types):
                return build(types[0])
            case inspect.ListType() | inspect.VarTupleType():
                return [build(info.item_type)]
            case inspect.TupleType(item_types=types):
                return [build(each) for each in types]
            case inspect.LiteralType(values=values):
                return values[0]
            case inspect.EnumType(cls=members):
                return next(iter(members)).value
            case inspect.IntType() | inspect.FloatType():
                return info.ge or 0
        return {inspect.StrType: "word", inspect.BoolType: False}.get(type(info), {})

    return build(inspect.type_info(kind))


def spoiled_fields(value, field=None):
    """Each junk value in each place, after the name of the innermost field that holds it."""
    yield from ((field, bad) for bad in JUNK)
    if isinstance(value, dict):
        for key, part in value.items():
            yield from ((name, value | {key: bad}) for name, bad in spoiled_fields(part, key))
    elif isinstance(value, list) and value:
        yield from ((name, [bad, *value[1:]]) for name, bad in spoiled_fields(value[0], field))


def spoiled(value):
    return (bad for _, bad in spoiled_fields(value))


def is_readable(value):
    """Otherwise the JSON itself is refused, before any field is known."""
    try:
        msgspec.json.decode(as_json(value))
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def like(value):
    """A strategy that keeps, drops or replaces each part."""
    if isinstance(value, dict):
        parts = {key: like(part) for key, part in value.items()}
        return st.fixed_dictionaries(parts) | st.fixed_dictionaries({}, optional=parts) | ANYTHING
    if isinstance(value, list) and value:
        return st.lists(like(value[0]), max_size=3) | ANYTHING
    return st.just(value) | ANYTHING


def mangled(random, data):
    """Cut short, or with a few bytes changed, lost or added."""
    if random.random() < 0.2:
        return data[: random.randrange(len(data))]
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(data) + 1)
        new = random.choice(
            [b"", random.randbytes(1), *(bytes([each]) for each in b'\0\xff"[{:%/ -9'), b"\xed\xa0\x80"]
        )
        data = data[:at] + new + data[at + random.randint(0, 2) :]
    return data
