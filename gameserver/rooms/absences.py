"""The excuses of players who are away, and the one timer that ends them."""

from gameserver.rooms.events import Emit
from gameserver.rooms.lifetime import disconnect
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.seats import Absence, Seat, Seats, mark_away
from gameserver.rooms.timing import Timing


class Absences:
    __slots__ = ("_awaiting", "_emit", "_may_hold_clock", "_record", "_seats", "_timing", "holds_clock")

    def __init__(self, record: RoomRecord, seats: Seats, timing: Timing, emit: Emit, *, own_clock: bool) -> None:
        self._record = record
        self._seats = seats
        self._timing = timing
        self._emit = emit
        # A game that keeps its own time gets back an outage, and no more.
        self._may_hold_clock = not record.policy.clock_runs_when_away and not own_clock
        self._awaiting = bool(seats.excused("awaited"))
        self.holds_clock = self._awaiting and self._may_hold_clock
        """The match time waits for players whose connections the server has lost."""

    def review(self) -> None:
        """After each command that may have changed an absence."""
        record, excused = self._record, self._seats.excused("reconnecting", "awaited")
        if endings := excused + self._returns_due():
            record.timers["grace"] = min(endings)[0]
        else:
            record.timers.pop("grace", None)
        self._awaiting = any(self._seats[number].excuse == "awaited" for _, number in excused)
        self.holds_clock = self._awaiting and self._may_hold_clock

    def seat_to_drop(self) -> int | None:
        """The seat that the timer is for. None if it ends the wait for all who are awaited."""
        endings = self._seats.excused("reconnecting", "awaited") + self._returns_due()
        if not endings or self._seats[min(endings)[1]].excuse == "awaited":
            return None
        return min(endings)[1]

    def forfeits(self, seat: Seat) -> bool:
        """Whether a player who has no excuse has now been away from the lobby or the match for too long."""
        seconds = self._seconds_to_return(seat)
        if seconds is None:
            return False
        return seconds == 0 or (seat.absence is not None and seat.absence.since + seconds <= self._record.now)

    def hold(self, seat: Seat) -> None:
        record = self._record
        disconnect(record, seat, self._emit)
        mark_away(seat, record.now, "reconnecting", record.now + self._timing.hold)

    def drop(self, seat: Seat) -> None:
        """The player is away, and keeps the seat."""
        awaited = self._seats.excused("awaited")
        disconnect(self._record, seat, self._emit)
        # While the match waits for others after a restart, it waits for this player too.
        if awaited:
            mark_away(seat, self._record.now, "awaited", max(awaited)[0])

    def attend(self, seat: Seat, *, by_http: bool) -> None:
        if not by_http:
            seat.absence = None
        elif seat.absence is not None:
            mark_away(seat, self._record.now, "http", self._record.now + self._timing.visit)

    def note_visit(self, account: int, now: float) -> bool:
        """Excuse an HTTP player until their next request. False if it takes a `Join` to do so."""
        number, record = self._seats.held_by(account), self._record
        if number is None:
            return False
        seat = self._seats[number]
        if seat.absence is None:
            return True
        stands_still = record.phase == "playing" and not record.clock.running
        if seat.excuse != "http" or (stands_still and not self._seats.is_attended(now)):
            return False
        mark_away(seat, now, "http", now + self._timing.visit)
        return True

    def recover(self, seconds: float, lost: list[Seat]) -> None:
        """After an outage of that length, in which these seats have lost their connections."""
        record, seats, now = self._record, self._seats, self._record.now
        for seat in seats:
            if seat.absence is not None and seat.is_cut_off and (record.policy.return_seconds or seat.lasting):
                seat.absence = Absence(seat.absence.since + seconds, seat.absence.excuse, seat.absence.excused_until)
        # After the end only a rematch waits, and not for those who had gone before the outage.
        had_gone = [seats[number] for _, number in seats.unexcused()] if record.phase == "finished" else []
        for seat in lost:
            self._lose_connection(seat)
        for _, number in seats.excused("reconnecting"):
            mark_away(seats[number], now, "reconnecting", now + self._timing.hold)
        absence_matters = self._may_hold_clock or record.phase != "playing" or record.policy.return_seconds is not None
        if (lost or self._awaiting) and absence_matters:
            for seat in seats:
                if seat.is_cut_off and seat.excuse != "reconnecting" and seat not in had_gone:
                    mark_away(seat, now, "awaited", now + self._timing.grace)

    def _lose_connection(self, seat: Seat) -> None:
        if seat.visited:
            return
        if seat.absence is not None and seat.excuse == "http":
            seat.absence = Absence(seat.absence.since, "http")
        else:
            disconnect(self._record, seat, self._emit)

    def _seconds_to_return(self, seat: Seat) -> float | None:
        record, policy = self._record, self._record.policy
        if record.phase == "lobby":
            return self._timing.lobby if seat.lasting else 0
        if record.phase != "playing" or policy.return_seconds is None:
            return None
        if not (seat.lasting and policy.bot_covers):
            return policy.return_seconds
        # An open table need never end, so it cannot keep a covered seat until then.
        return max(policy.return_seconds, self._timing.grace) if policy.open_table else None

    def _returns_due(self) -> list[tuple[float, int]]:
        """When the seat is lost and its number, for each player who is away with no excuse."""
        waits = ((since, self._seconds_to_return(self._seats[n]), n) for since, n in self._seats.unexcused())
        return [(since + seconds, number) for since, seconds, number in waits if seconds is not None]
