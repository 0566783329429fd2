"""A realtime room as a game's HTTP routes see it."""

from collections.abc import Sequence
from typing import Any

from gameserver.game.host import Account
from gameserver.game.refusals import Rejected
from gameserver.rooms.directory import Table
from gameserver.rooms.realtime_room import RealtimeRoom
from gameserver.rooms.records import Join
from gameserver.runtime.runner import Runner


class RoomHandle:
    """Implements `LiveRoom`."""

    def __init__(self, runner: Runner, table: Table, caller: Account | None, profile: bytes | None) -> None:
        self._runner, self._table = runner, table
        self._caller, self._profile = caller, profile
        self.code, self.run = self._room.record.code, self._room.record.run
        if self.run is not None:
            self._room.visited_at = runner.now()

    @property
    def _room(self) -> RealtimeRoom:
        room = self._table.room  # a fault replaces it
        assert isinstance(room, RealtimeRoom)
        return room

    @property
    def phase(self) -> str:
        return self._room.record.phase

    @property
    def ticking(self) -> bool:
        return self._room.ticking

    @property
    def state(self) -> Any:
        return self._room.state

    @property
    def tick(self) -> int:
        return self._room.clock.tick

    @property
    def started_at(self) -> float:
        return self._room.clock.epoch

    @property
    def accounts(self) -> Sequence[int | None]:
        return [seat.account for seat in self._room.record.seats]

    def enter(self) -> int:
        if (caller := self._caller) is None:
            raise Rejected("unauthorized")
        room, now = self._room, self._runner.now()
        if room.record.phase == "closed":
            raise Rejected("unknown_room")
        seat = room.seat_of(caller.id)
        if seat is None or room.record.seats[seat].holder != "player" or room.awaits_visit(seat):
            self._runner.command(self._table, Join(caller.id, caller.name, self._profile, remote=True))
            seat = room.seat_of(caller.id)
            assert seat is not None
        room.visited_at = now
        return seat

    def wait_for(self, seat: int) -> float:
        room = self._room
        if not room.ticking or not room.inputs[seat].waiting:
            return 0
        return max(0.001, room.record.timers["tick"] - self._runner.now())

    def submit(self, seat: int, sent: Any) -> None:
        self._runner.check_available()
        self._room.admit(seat, sent).put_unnumbered(sent)
