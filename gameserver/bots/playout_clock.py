"""Time in a playout, for a game that has deadlines or alarms of its own."""

import math
from collections.abc import Sequence
from typing import Any

from gameserver.game.context import Context
from gameserver.game.plugin import Plugin
from gameserver.game.turns import TurnGame

# Each imagined move takes as long as a room's bots do by default.
MOVE_SECONDS = 1.0
# In some phases seats may act for as long as they like, and only the clock ends them. So when the same time has been
# next due for this many moves, or for two by each seat if that is more, all seats wait for it.
MOVES_BEFORE_WAITING = 40


class PlayoutClock:
    def __init__(self, plugin: Plugin, ctx: Context) -> None:
        assert isinstance(plugin.game, TurnGame)
        self._game: TurnGame[Any, Any] = plugin.game
        self._ctx = ctx
        self._has_alarms = plugin.overrides("next_alarm")
        self._has_deadlines = plugin.overrides("turn_deadline")
        self._patience = max(MOVES_BEFORE_WAITING, 2 * ctx.seats)
        self.reset()

    def reset(self) -> None:
        self._due_at = math.inf
        self._moves = 0  # Since `_due_at` last changed.

    def run_what_is_due(self, state: Any, acting: Sequence[int]) -> bool:
        """Go to the time of the next move. If an alarm or a timeout comes before it, run that and return True."""
        game, ctx = self._game, self._ctx
        due_at, late_seat = self._next_due(state, acting)
        if due_at != self._due_at:
            self._due_at, self._moves = due_at, 0
        somebody_moves_first = acting and self._moves < self._patience and ctx.now + MOVE_SECONDS < due_at
        if somebody_moves_first or due_at == math.inf:
            self._moves += 1
            ctx.now += MOVE_SECONDS
            return False
        ctx.now = max(ctx.now, due_at)
        if late_seat is None:
            game.on_alarm(state, ctx)
            return True
        action = game.on_timeout(state, late_seat, ctx)
        if not ctx.cancelled:
            game.apply(state, late_seat, action, ctx)
        return True

    def _next_due(self, state: Any, acting: Sequence[int]) -> tuple[float, int | None]:
        """The time, and the seat that is then late, or None for the alarm. As in a room, the alarm wins a tie."""
        alarm = self._game.next_alarm(state) if self._has_alarms else None
        due_at, late_seat = math.inf if alarm is None else alarm, None
        for seat in acting if self._has_deadlines else ():
            deadline = self._game.turn_deadline(state, seat)
            if deadline is not None and deadline < due_at:
                due_at, late_seat = deadline, seat
        return due_at, late_seat
