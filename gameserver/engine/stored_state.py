"""A game's state as bytes, and back, also when an older version of the game stored it."""

from typing import Any, NamedTuple

import msgspec

from gameserver.game.faults import LimitError
from gameserver.game.plugin import Plugin
from gameserver.game.stored_fields import lost_fields, show_path

MAX_STATE_BYTES = 8 * 1024 * 1024


class StoredState(NamedTuple):
    data: bytes
    own_format: bool
    """It came from the game's `dump`. Otherwise it is MessagePack."""

    def load(self, plugin: Plugin) -> Any:
        if self.own_format == plugin.has_own_format:
            return plugin.load(self.data)
        if self.own_format:
            raise ValueError("its state was stored by dump, and the game has no load")
        return msgspec.msgpack.decode(self.data, type=plugin.state_type)

    def migrate(self, plugin: Plugin, version: int) -> Any:
        stored = self.data if self.own_format else msgspec.msgpack.decode(self.data)
        return plugin.copy(plugin.game.migrate_state(stored, version))

    def lost_field(self, state: Any) -> str | None:
        """The path of a field that is stored here, and that the state which was loaded from this does not have."""
        if self.own_format or msgspec.msgpack.encode(state) == self.data:
            return None
        return next(map(show_path, lost_fields(msgspec.msgpack.decode(self.data), state)), None)


def encode_state(plugin: Plugin, state: Any) -> bytes:
    """Raises `LimitError` if the state cannot be encoded, or is too large."""
    try:
        stored = plugin.dump(state)
    except (TypeError, OverflowError, UnicodeError, RecursionError) as error:
        raise LimitError(f"the state does not survive storing: {error}") from error
    if not isinstance(stored, bytes | bytearray | memoryview):
        raise LimitError(f"dump gave {type(stored).__name__}, not bytes")
    if len(stored) > MAX_STATE_BYTES:
        raise LimitError(f"a state of {len(stored):,} bytes is over the limit of {MAX_STATE_BYTES:,}")
    return stored


def encode_readable_state(plugin: Plugin, state: Any) -> bytes:
    """A snapshot that cannot be read back must never replace one that can."""
    stored = encode_state(plugin, state)
    try:
        plugin.load(stored)
    except Exception as error:
        raise LimitError(f"the state does not survive storing: {error}") from error
    return stored
