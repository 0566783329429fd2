"""How long a room stays open, and letting its players go."""

from gameserver.rooms.events import Emit, PlayerDisconnected, RoomClosed
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.seats import Seat, mark_away
from gameserver.rooms.timing import Timing


def keep_open(record: RoomRecord, timing: Timing) -> None:
    """A human has done something, so the room is not abandoned."""
    seconds = record.policy.abandon_seconds
    record.kept_open_at = record.now
    if record.phase == "finished" and record.policy.lingers:
        record.timers["idle"] = record.now + timing.linger
    elif seconds is not None:
        record.timers["idle"] = record.now + seconds


def disconnect(record: RoomRecord, seat: Seat, emit: Emit) -> None:
    """The seat is away from now on, with no excuse."""
    was_connected = seat.absence is None
    mark_away(seat, record.now)
    if was_connected and seat.account is not None:
        emit(PlayerDisconnected(seat.account))


def close(record: RoomRecord, emit: Emit) -> None:
    emit(RoomClosed(cancelled=record.phase != "finished"))
    for seat in record.seats:
        mark_away(seat, record.now)
    record.phase = "closed"
    record.timers.clear()
