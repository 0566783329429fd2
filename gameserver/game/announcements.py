"""What the rules tell viewers beside their state: lines for the chat, and events."""

from collections.abc import Iterable

import msgspec

from gameserver.game.faults import LimitError, PluginError
from gameserver.game.finite import has_non_finite

MAX_EVENT_NAME = 64
MAX_EVENT_BYTES = 64 * 1024

Audience = tuple[int, ...] | None
"""Some seats, or with None everybody, spectators too."""

_encode = msgspec.json.Encoder().encode


class Line(msgspec.Struct, gc=False):
    """A system line for the chat: the code of its text, and the fields to fill in."""

    code: str
    fields: dict[str, object]
    to: Audience = None


class GameEvent(msgspec.Struct, gc=False):
    """Something that has happened and is not state, such as a roll of the dice."""

    name: str
    data: bytes
    """As JSON, so that it does not change with the state that it was made from."""
    to: Audience = None


Announcement = Line | GameEvent


def is_for(audience: Audience, viewer: int | None) -> bool:
    """The viewer None is a spectator."""
    return audience is None or viewer in audience


def read_audience(given: Iterable[int], seats: int, source: str) -> tuple[int, ...]:
    """The seats that a game has named, each once. `source` is the member that named them."""
    numbers = list(given) if isinstance(given, Iterable) else None
    if numbers is None or not all(type(number) is int and 0 <= number < seats for number in numbers):
        raise PluginError(f"{source} has the audience {given!r}, not a list of seats from 0 to {seats - 1}")
    return tuple(sorted(set(numbers)))


def make_event(name: str, data: object, to: Audience) -> GameEvent:
    if not isinstance(name, str) or not 1 <= len(name) <= MAX_EVENT_NAME:
        raise PluginError(f"ctx.emit got the name {name!r}, not a text of 1 to {MAX_EVENT_NAME} characters")
    try:
        encoded = _encode(data)
    except (TypeError, OverflowError, UnicodeError, RecursionError) as error:
        raise PluginError(f"the data of the event {name!r} is not JSON: {error}") from error
    if len(encoded) > MAX_EVENT_BYTES:
        raise LimitError(f"the event {name!r} has {len(encoded):,} bytes, over the limit of {MAX_EVENT_BYTES:,}")
    if b"null" in encoded and has_non_finite(data):
        raise PluginError(f"the event {name!r} holds NaN or infinity")
    return GameEvent(name, encoded, to)
