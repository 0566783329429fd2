"""Each seat's own deadline and the game's alarm, for a game that keeps its own time or has secret turns."""

import math
from typing import Any

from gameserver.engine.turn import SeatTurn, Turn
from gameserver.game.faults import LimitError, PluginError
from gameserver.game.plugin import Plugin
from gameserver.game.turns import TurnGame

# Each is a command that must be stored, so a game that was always due would never let its room rest.
MAX_DUE_PER_SECOND = 100


class Timetable:
    """It keeps all that it knows in the `Turn` that each method is given."""

    __slots__ = ("_game", "_has_alarms", "_has_deadlines", "_secret")

    def __init__(self, plugin: Plugin, *, secret: bool) -> None:
        assert isinstance(plugin.game, TurnGame)
        self._game: TurnGame[Any, Any] = plugin.game
        self._has_deadlines = plugin.overrides("turn_deadline")
        self._has_alarms = plugin.overrides("next_alarm")
        self._secret = secret

    def review(self, turn: Turn, state: Any, now: float, acting_again: list[int], *, began: bool) -> None:
        """Ask the rules for their times. `began` tells whether any seat has begun a turn."""
        # Seats share `turn_seconds`, unless a deadline that starts again would tell of somebody else's turn.
        shares_deadline = not self._secret and not self._has_deadlines
        seats = {}
        for seat in turn.acting:
            own = turn.seats.get(seat)
            if own is None or seat in acting_again or (began and shares_deadline):
                own = SeatTurn(turn.turns, now + self._game.turn_seconds)
            if self._has_deadlines:
                own = SeatTurn(own.number, _read_time(self._game.turn_deadline(state, seat), "turn_deadline"))
            seats[seat] = own
        turn.seats, turn.now = seats, now
        turn.alarm = _read_time(self._game.next_alarm(state), "next_alarm") if self._has_alarms else None

    def restart(self, turn: Turn, now: float) -> None:
        """Give each acting seat `turn_seconds` afresh, unless its deadline is the game's."""
        if not self._has_deadlines:
            deadline = now + self._game.turn_seconds
            turn.seats = {seat: SeatTurn(own.number, deadline) for seat, own in turn.seats.items()}


def next_due(turn: Turn) -> float:
    """Infinity if nothing is due. A time that has already passed is due at once."""
    times = [own.deadline for own in turn.seats.values() if own.deadline is not None]
    if turn.alarm is not None:
        times.append(turn.alarm)
    return max(turn.now, min(times, default=math.inf))


def alarm_comes_first(turn: Turn) -> bool:
    """It wins a tie."""
    alarm = turn.alarm
    return alarm is not None and all(own.deadline is None or alarm <= own.deadline for own in turn.seats.values())


def count_due(turn: Turn, now: float) -> None:
    """Raises `LimitError` if too much has been due in one second."""
    if int(now) != turn.second:
        turn.second, turn.due_in_second = int(now), 0
    turn.due_in_second += 1
    if turn.due_in_second > MAX_DUE_PER_SECOND:
        raise LimitError(f"alarms and deadlines were due more than {MAX_DUE_PER_SECOND} times in one second")


def _read_time(given: object, hook: str) -> float | None:
    if given is None or given == math.inf:
        return None
    if isinstance(given, bool) or not isinstance(given, int | float) or not math.isfinite(given):
        raise PluginError(f"{hook} gave {given!r}, not a match time or None")
    return float(given)
