"""Finds out whether a state holds anything that a seat cannot see, for games that have no `resample`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec.msgpack import encode

from gameserver.game.turns import TurnGame

MAX_VALUES = 2000  # A state with more values than this is assumed to hide something.
# There are several, so that a view of a number's remainder or quotient does not pass for a view of the number.
_NUMBER_CHANGES = 1, -1, 13, 60


class _Leaf(NamedTuple):
    """A value in decoded JSON that is neither a list nor an object, and where it is."""

    container: Any
    key: str | int
    value: object


def has_hidden_information(game: TurnGame[Any, Any], state: Any, seat: int, seats: int) -> bool:
    """True if the seats' views differ, or if any one value of the state can change without this seat seeing it."""
    if len({encode(game.view(state, other)) for other in range(seats)}) > 1:
        return True

    def observe(some_state: Any) -> bytes:
        return encode((game.view(some_state, seat), game.to_act(some_state), game.legal_actions(some_state, seat)))

    # The list gives a container even to a state that is a single value.
    root = [msgspec.json.decode(msgspec.json.encode(state))]
    leaves = list(_leaves(root))
    if len(leaves) > MAX_VALUES:
        return True
    observed = observe(state)
    strings = _strings_in_schema(type(state))
    for container, key, value in leaves:
        for alternative in _alternatives(value, strings):
            container[key] = alternative
            try:
                if observe(msgspec.convert(root[0], type(state), str_keys=True)) == observed:
                    return True
            except Exception:
                # The state's type or the rules do not allow this value.
                continue
        container[key] = value
    return False


def _leaves(container: Any) -> Iterator[_Leaf]:
    items = container.items() if isinstance(container, dict) else enumerate(container)
    for key, value in items:
        if isinstance(value, dict | list):
            yield from _leaves(value)
        else:
            yield _Leaf(container, key, value)


def _strings_in_schema(state_type: type) -> list[str]:
    """These include every member of the state's enumerations."""
    schema = msgspec.json.schema(state_type)
    return sorted({leaf.value for leaf in _leaves(schema) if isinstance(leaf.value, str)})


def _alternatives(value: object, strings: list[str]) -> list[object]:
    """Other values of the same type, to try in this one's place."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + change for change in _NUMBER_CHANGES]
    if isinstance(value, str):
        # "AAAA" is valid both as free text and as base64, which is how JSON holds bytes.
        return [string for string in (*strings, "AAAA") if string != value]
    return []
