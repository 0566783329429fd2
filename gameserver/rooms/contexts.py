"""Makes the `Context` that the rules get in each command and each tick."""

from gameserver.game.context import Context
from gameserver.game.plugin import Plugin
from gameserver.rooms.record import RoomRecord


class Contexts:
    __slots__ = ("_loadouts", "_names", "_options", "_plugin", "_record")

    def __init__(self, plugin: Plugin, record: RoomRecord) -> None:
        self._plugin = plugin
        self._record = record
        self._options = plugin.options(record.options)
        self._names: list[str] | None = None
        self._loadouts: list[bytes | None] = []  # Empty if no seat has one.

    def seats_changed(self) -> None:
        self._names = None

    def make(self, salt: bytes) -> Context:
        """Each command draws from a seed of its own, so no snapshot has to hold a generator's state."""
        record = self._record
        if self._names is None:
            self._names = [seat.name for seat in record.seats]
            loadouts = [seat.loadout for seat in record.seats]
            self._loadouts = loadouts if any(loadouts) else []
        # The rules get copies, since they may keep or change them.
        brought = [self._plugin.loadout(stored) for stored in self._loadouts] if self._loadouts else ()
        return Context(self._names.copy(), self._options, b"%b:%d%b" % (record.seed, record.seq, salt), brought)
