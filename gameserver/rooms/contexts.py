"""Makes the `Context` that the rules get in each command and each tick."""

from collections.abc import Sequence
from typing import Any

from gameserver.game.context import Context
from gameserver.game.plugin import Plugin
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.seats import Seat


class _Profiles(Sequence[Any]):
    """Few moves read a profile, so each is decoded when it is asked for."""

    __slots__ = ("_plugin", "_seats")

    def __init__(self, plugin: Plugin, seats: list[Seat]) -> None:
        self._plugin = plugin
        self._seats = seats

    def __len__(self) -> int:
        return len(self._seats)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        seat = self._seats[index]
        if seat.holder == "bot" or seat.account is None:
            return None
        return self._plugin.profiles.view_or_new(seat.profile)


class Contexts:
    __slots__ = ("_loadouts", "_names", "_options", "_plugin", "_profiles", "_record", "_stakes", "_teams")

    def __init__(self, plugin: Plugin, record: RoomRecord) -> None:
        self._plugin = plugin
        self._record = record
        self._options = plugin.options(record.options)
        self._profiles = _Profiles(plugin, record.seats)
        self._names: list[str] | None = None
        self._loadouts: list[bytes | None] = []  # Empty if no seat has one.
        self._teams: tuple[int, ...] = ()
        self._stakes: tuple[int | None, ...] = ()

    def seats_changed(self) -> None:
        self._names = None

    def make(self, salt: bytes) -> Context:
        """Each command draws from a seed of its own, so no snapshot has to hold a generator's state."""
        record = self._record
        if self._names is None:
            self._names = self._read_seats()
        # The rules get copies, since they may keep or change them.
        brought = [self._plugin.loadout(stored) for stored in self._loadouts] if self._loadouts else ()
        seed, now = b"%b:%d%b" % (record.seed, record.seq - record.chats, salt), record.clock.time(record.now)
        # Named arguments would double the cost of this call, which every move makes.
        return Context(self._names.copy(), self._options, seed, brought, now, self._teams, self._profiles, self._stakes)

    def _read_seats(self) -> list[str]:
        seats = self._record.seats
        loadouts = [seat.loadout for seat in seats]
        self._loadouts = loadouts if any(loadouts) else []
        self._teams = tuple(number if seat.team is None else seat.team for number, seat in enumerate(seats))
        self._stakes = tuple(None if seat.stake is None else seat.stake.amount for seat in seats)
        return [seat.name for seat in seats]
