"""Finds out whether a state holds anything that a seat cannot see, for games that have no `resample`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from msgspec.msgpack import encode

from gameserver.game.plugin import Plugin
from gameserver.game.turns import TurnGame

MAX_VALUES = 2000  # A state with more values than this is assumed to hide something.
# There are several, so that a view of a number's remainder or quotient does not pass for a view of the number.
_NUMBER_CHANGES = 1, -1, 13, 60
_OTHER_STRINGS = 8


class _Leaf(NamedTuple):
    """A value in plain data that is neither a list nor a dict, and where it is."""

    container: Any
    key: Any
    value: object
    path: str


class _PlainState(NamedTuple):
    """A state as plain data, in which any one value can be changed."""

    data: Any
    rebuild: Callable[[Any], Any]
    strings: list[str]
    """Some that the state may be able to hold."""


def find_secret(plugin: Plugin, state: Any, seat: int, seats: Iterable[int], *, secret_turns: bool) -> str | None:
    """Why the state may hold something that an acting seat cannot see, as the end of a sentence. None if it does not.

    It does if the seats' views differ, or if any one value of it can change without this seat seeing that. Only what
    the seat is shown now counts as seen, so a value that it once learnt from an event or a line of chat does not.
    """
    game = plugin.game
    assert isinstance(game, TurnGame)
    if len({encode(game.view(state, other)) for other in seats}) > 1:
        return "the seats' views differ"
    has_deadlines = plugin.overrides("turn_deadline")

    def observe(some_state: Any) -> bytes:
        # A seat is told neither the alarm nor another seat's deadline.
        acting = game.to_act(some_state)
        turn = seat in acting if secret_turns else acting
        deadline = game.turn_deadline(some_state, seat) if has_deadlines else None
        return encode((game.view(some_state, seat), turn, deadline, game.legal_actions(some_state, seat)))

    plain = _from_dump(plugin, state) if plugin.has_own_format else _from_type(state)
    if plain is None:
        return "its dump is not MessagePack, JSON or text, so it cannot be searched for secrets"
    # The list gives a container even to a state that is a single value.
    root = [plain.data]
    leaves = list(_leaves(root))
    if len(leaves) > MAX_VALUES:
        return f"its state has over {MAX_VALUES:,} values, which are too many to search for secrets"
    observed = observe(state)
    shown = _strings_in(_as_json(game.view(state, seat))) if plugin.has_own_format else []
    for container, key, value, path in leaves:
        could_change = False
        for alternative in _alternatives(value, plain.strings):
            container[key] = alternative
            # The state's type or the rules may not allow this value.
            with suppress(Exception):
                if observe(plain.rebuild(root[0])) == observed:
                    return f"no view shows {_name(path)}"
                could_change = True
        container[key] = value
        # A library may refuse each change to its own encoding of a deck, which is no proof that the deck is seen.
        if plugin.has_own_format and not could_change and value is not None and value not in shown:
            return f"no view shows {_name(path)} as dump stores it"
    return None


def _from_type(state: Any) -> _PlainState:
    kind = type(state)
    # The schema has every member of the state's enumerations.
    strings = _strings_in(msgspec.json.schema(kind))
    return _PlainState(_as_json(state), lambda changed: msgspec.convert(changed, kind, str_keys=True), strings)


def _from_dump(plugin: Plugin, state: Any) -> _PlainState | None:
    stored = bytes(plugin.dump(state))
    formats: list[tuple[Callable[[bytes], Any], Callable[[Any], bytes]]] = [
        (msgspec.json.decode, msgspec.json.encode),
        (msgspec.msgpack.decode, encode),
        (bytes.decode, str.encode),
    ]
    for read, write in formats:
        try:
            data = read(stored)
        except (msgspec.DecodeError, UnicodeError):
            continue
        # One of the state's other strings is the likeliest to be allowed in a string's place.
        strings = _strings_in(data)[:_OTHER_STRINGS]
        return _PlainState(data, lambda changed: plugin.load(write(changed)), strings)  # noqa: B023
    return None


def _as_json(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))


def _leaves(container: Any, path: str = "") -> Iterator[_Leaf]:
    is_dict = isinstance(container, dict)
    for key, value in container.items() if is_dict else enumerate(container):
        inner_path = f"{path}.{key}" if is_dict else f"{path}[]"
        if isinstance(value, dict | list):
            yield from _leaves(value, inner_path)
        else:
            yield _Leaf(container, key, value, inner_path)


def _name(path: str) -> str:
    """Such as `state.hands[]`. The path starts with the list that was put around the state."""
    return "state" + path.removeprefix("[]")


def _strings_in(data: Any) -> list[str]:
    return sorted({leaf.value for leaf in _leaves([data]) if isinstance(leaf.value, str)})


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
