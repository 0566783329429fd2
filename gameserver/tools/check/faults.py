"""What a check finds: faults, which fail it, and warnings, which do not."""

import signal
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from gameserver.game.stored_fields import Path
from gameserver.tools.check.steps import Step

# For one action or one tick.
HANG_SECONDS = 5


class Place(NamedTuple):
    file: str
    line: int


class Fault(Exception):
    def __init__(
        self,
        kind: str,
        cause: str,
        *methods: str,
        key: Path = (),
        measure: Callable[[Any], object] | None = None,
        since: int | None = None,
        place: Place | None = None,
    ) -> None:
        """`cause` may have `{method}` in it, for when the method is not known until the trial has been traced."""
        super().__init__(cause)
        self.kind, self.cause = kind, cause
        self.methods = methods
        """Those of the game that may be to blame, the likeliest first. By default, the one that ran last."""
        self.key = key
        """The part of the state, view, entity, event or action that is wrong."""
        self.measure = measure
        """Given a state, it gives something that the line at fault changes. Without it, the answer is wrong."""
        self.since = since
        """The first step in which that line may have run. By default, the one in which the fault was seen."""
        self.place = place
        """Where it is not known at once, `tracing.locate` finds it."""
        self.further_steps: list[Step] = []
        """Those that were played on a copy, after the trial's own."""


class GameWarning(NamedTuple):
    text: str
    member: str
    key: Path = ()
    place: Place | None = None
    """By default, where the member is defined."""


def set_hang_alarm(*, on: bool = True) -> None:
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, _interrupt)
        signal.setitimer(signal.ITIMER_REAL, HANG_SECONDS if on else 0)


def _interrupt(*_: object) -> None:
    raise Fault("never ends", f"a method has not returned in {HANG_SECONDS} s")
