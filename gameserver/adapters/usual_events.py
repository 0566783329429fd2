"""Reads the usual form of an input and of a confirmation straight from its packet.

Each player sends some 25 of them in a second. A packet that is not read here takes the way of any other event, which
accepts it or says what is wrong with it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec

from gameserver.adapters.session import Session
from gameserver.adapters.streams import Input
from gameserver.game.hints import records_under
from gameserver.game.plugin import Plugin

INPUT, CONFIRM = b'42["input",', b'42["confirm",'
MAX_USUAL_BYTES = 1024

UsualInput = tuple[int, Input, Any]
"""The sender's seat, the core's fields, and the game's input."""
Reader = Callable[[bytes], Any]

_INPUT_AT, _CONFIRM_AT = len(INPUT), len(CONFIRM)
_read_tick = msgspec.json.Decoder(int).decode


def read_usual(session: Session, packet: bytes) -> UsualInput | int | None:
    """Gives an input, the tick of a confirmation, or None. The packet starts with `INPUT` or `CONFIRM`."""
    if session.channel is None or len(packet) > MAX_USUAL_BYTES or packet[-1:] != b"]":
        return None
    hosted = session.channel.hosted
    try:
        if packet.startswith(CONFIRM):
            return _read_tick(packet[_CONFIRM_AT:-1])
        readers, seat = _readers_of(hosted.plugin), hosted.room.seats.number_of(session.account)
        if readers is None or seat is None or session.watching:
            return None
        argument = packet[_INPUT_AT:-1]
        return seat, readers[0](argument), readers[1](argument)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


@cache
def _readers_of(plugin: Plugin) -> tuple[Reader, Reader] | None:
    """One for the core's fields and one for the game's. The first refuses any field that neither would look at.

    None if taking an input runs code of the game, which has to be timed and whose refusals have to be worded.
    """
    kind = plugin.move_type
    if plugin.overrides("validate") or not _is_plain_struct(kind):
        return None
    on_the_wire = {f"field_{number}": name for number, name in enumerate(kind.__struct_encode_fields__)}
    if {"seq", "seen", "event"} & set(on_the_wire.values()):
        return None
    fields = [(name, Any, None) for name in on_the_wire]
    known = msgspec.defstruct("Known", fields, bases=(Input,), rename=on_the_wire, forbid_unknown_fields=True)
    return msgspec.json.Decoder(known).decode, msgspec.json.Decoder(kind).decode


def _is_plain_struct(kind: Any) -> bool:
    is_struct = isinstance(kind, type) and issubclass(kind, msgspec.Struct)
    return is_struct and not any(hasattr(part, "__post_init__") for part in records_under([kind]))
