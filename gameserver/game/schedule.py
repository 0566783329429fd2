"""The contract for a standing room that goes by the wall clock, remembers things between runs, or admits only some."""

from typing import Any, Generic, TypeVar

import msgspec

from gameserver.game.base import Nothing

S = TypeVar("S")


class Schedule(Generic[S]):
    """A realtime game keeps one in `standing_schedule`. Every method is optional. Times are Unix seconds."""

    notes: Any = Nothing()
    """A Struct that outlasts runs, restarts and takeovers. The stored one is put here before any method is called.

    What a method changes in it is stored together with the room. A route calls `host.save_schedule` after a change.
    """

    def options(self, run: int, now: float) -> msgspec.Struct | None:
        """For the run that is about to begin, with no `check_options`. None leaves the choice to `standing_options`."""
        return None

    def keep_time(self, state: S, run: int, now: float) -> None:
        """Tell the state when its run is to end. `now` is the time of its latest tick.

        It is called as a run begins, whenever the room has lost time, and after `host.save_schedule`.
        """

    def check_player(self, account: int) -> None:
        """Raise `Rejected` to keep an account out. One that has a seat loses it after `host.save_schedule`."""

    def on_ban(self, state: S, account: int) -> None:
        """The operator has banned an account, which need not have a seat."""
