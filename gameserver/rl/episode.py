"""One match as learning agents play it: one seat at a time, with a score for each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from gameserver.bots.rewards import Rewards
from gameserver.game.faults import PluginError
from gameserver.game.plugin import Plugin
from gameserver.rooms.untimed_match import MAX_STEPS, UntimedMatch

OPEN_TABLE_STEPS = 500


class Setting(NamedTuple):
    """What all episodes of an environment share."""

    plugin: Plugin
    names: Sequence[str]
    options: bytes
    loadouts: Sequence[bytes | None]
    move_seconds: float
    max_steps: int | None


def as_sent(value: object) -> Any:
    """A view or an action as a client reads it from JSON. It shares nothing with the state."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=_from_numpy))


def _from_numpy(value: object) -> Any:
    """Learners compute their actions and prepared views with NumPy."""
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"A view or an action cannot hold a {type(value).__name__}")
    return value.tolist()


class Episode:
    def __init__(self, setting: Setting, seed: int) -> None:
        plugin, names, options, loadouts, move_seconds, max_steps = setting
        self._match = match = UntimedMatch(plugin, names, options, seed, loadouts=loadouts, move_seconds=move_seconds)
        self.engine = match.engine
        self._seats = len(names)
        self._steps_left = max_steps or (OPEN_TABLE_STEPS if match.policy.open_table else MAX_STEPS)
        self._stakes = match.stake_values() if match.ranks_by_stakes else []
        self._waiting: set[int] = set()  # They have let the clock run, and nothing has happened since.
        self._last_asked = -1
        self.seat: int | None = None
        """Whose move it is. None once the episode has ended."""
        self.truncated = False
        self._advance()

    @property
    def can_wait(self) -> bool:
        return self._match.has_due_time

    def view(self, seat: int | None) -> Any:
        return as_sent(self.engine.game.view(self.engine.state, seat))

    def legal_actions(self) -> Sequence[Any]:
        if self.seat is None:
            return ()
        if not (legal := self.engine.legal_actions(self.seat)):
            raise PluginError(f"Seat {self.seat} is to act, and legal_actions gave nothing")
        return legal

    def move(self, action: Any) -> None:
        """Raises `Rejected`, and then changes nothing."""
        assert self.seat is not None
        self._match.move(self.seat, action)
        self._note_change()
        self._advance()

    def wait(self) -> None:
        assert self.seat is not None
        self._waiting.add(self.seat)
        self._advance()

    def scores(self) -> list[float]:
        """What each seat has earned so far. A win is 1 and a loss -1, and so is the largest stake won or lost."""
        match, result = self._match, self.engine.result
        if match.ranks_by_stakes:
            worth = Rewards(match.teams).for_stakes(
                dict(enumerate(self._stakes)), dict(enumerate(match.stake_values()))
            )
        elif result is not None:
            worth = Rewards(match.teams).for_places(result)
        else:
            return [0.0] * self._seats
        return [2 * value - 1 for value in worth]

    def _note_change(self) -> None:
        self._steps_left -= 1
        self._waiting.clear()
        # Nobody listens to them, and they would pile up.
        self.engine.take_announcements()

    def _advance(self) -> None:
        """Run alarms and deadlines until a seat is to move, or the episode ends."""
        match, self.seat = self._match, None
        while not self.engine.is_over:
            ready = [seat for seat in self.engine.acting if seat not in self._waiting]
            if not ready and not match.has_due_time:
                # An open table waits for players, and none will come.
                return
            if self._steps_left <= 0:
                self.truncated = True
                return
            if ready and not match.something_is_due():
                # Seats that may act together take turns, so that one which may act again cannot shut the others out.
                self.seat = self._last_asked = min(ready, key=lambda seat: (seat <= self._last_asked, seat))
                return
            match.run_what_is_due()
            self._note_change()
