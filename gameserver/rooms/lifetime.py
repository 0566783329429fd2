"""How long a room stays open, and letting its players go."""

from gameserver.engine.turns import TurnEngine
from gameserver.game.plugin import Plugin
from gameserver.game.policy import Policy
from gameserver.game.turns import TurnGame
from gameserver.rooms.events import Emit, PlayerDisconnected, RoomClosed
from gameserver.rooms.reasons import Reason
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.seats import Seat, mark_away
from gameserver.rooms.timing import Timing

# A room that stays open for a turn does so for this much longer, so that the turn's end comes first.
TURN_END_SECONDS = 1


def keep_open(record: RoomRecord, timing: Timing) -> None:
    """A human has done something, so the room is not abandoned."""
    seconds = record.policy.abandon_seconds
    record.kept_open_at = record.now
    if record.phase == "finished" and record.policy.lingers:
        record.timers["idle"] = record.now + timing.linger
    elif seconds is not None:
        record.timers["idle"] = record.now + seconds


def keep_open_without_play(record: RoomRecord, timing: Timing) -> None:
    """A human has come, gone or acted out of turn. Where stalling loses the match, that must not buy them time."""
    if not (record.policy.absence_forfeits and record.phase == "playing"):
        keep_open(record, timing)


def keep_open_for_new_turn(record: RoomRecord, timing: Timing) -> None:
    """Where stalling loses the match, a turn has its whole time however it has begun, unless nobody plays any more."""
    if record.policy.absence_forfeits and not all(seat.timeouts for seat in record.seats):
        keep_open(record, timing)


def stays_open_for_turns(plugin: Plugin, policy: Policy) -> bool:
    """An operator's short `--abandon-seconds` cuts into the ordinary turns of a game that asks for nothing else."""
    if not isinstance(plugin.game, TurnGame) or policy.abandon_seconds is None:
        return False
    has_long_turns = plugin.game.turn_seconds + TURN_END_SECONDS > Timing().abandon
    return has_long_turns or plugin.has_own_clock or plugin.overrides("room_policy")


def keep_open_for_turn(record: RoomRecord, engine: TurnEngine) -> None:
    """A room is not abandoned during the turn that a human has begun, or come back to."""
    just_kept_open = record.kept_open_at == record.now
    if just_kept_open:
        record.open_until = engine.turn_ends_at()
    if record.open_until is not None and (just_kept_open or record.clock.running):
        ends_at = record.now + record.open_until - record.clock.time(record.now)
        record.timers["idle"] = max(record.timers["idle"], ends_at + TURN_END_SECONDS)


def disconnect(record: RoomRecord, seat: Seat, emit: Emit) -> None:
    """The seat is away from now on, with no excuse."""
    was_connected = seat.absence is None
    mark_away(seat, record.now)
    if was_connected and seat.account is not None:
        emit(PlayerDisconnected(seat.account))


def close(record: RoomRecord, reason: Reason, emit: Emit) -> None:
    # Where absence forfeits, whoever is left has won.
    record.closed_because = "forfeit" if reason == "too_few" and record.policy.absence_forfeits else reason
    emit(RoomClosed(cancelled=record.phase != "finished"))
    for seat in record.seats:
        mark_away(seat, record.now)
    record.phase = "closed"
    record.timers.clear()
