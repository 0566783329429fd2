"""The chess clock. Its times are match times, which leave out pauses and outages."""

from typing import Annotated, Literal, Self

import msgspec

BLITZ_FIRST_MOVE_SECONDS = 30
CORRESPONDENCE_SECONDS = 3 * 24 * 3600


class Options(msgspec.Struct):
    pace: Literal["blitz", "correspondence"] = "blitz"
    seconds: Annotated[int, msgspec.Meta(ge=1, le=3 * 3600, description="In blitz, each player's time")] = 180
    increment: Annotated[int, msgspec.Meta(ge=0, le=60, description="In blitz, the seconds that a move adds")] = 2


class Clock(msgspec.Struct):
    options: Options
    left: list[float]
    """Each seat's seconds as this turn began."""
    turn_began: float
    running: int | None = None
    """The seat whose time runs. Nobody's does until both have moved."""

    @classmethod
    def set_up(cls, options: Options, now: float) -> Self:
        seconds = float(options.seconds if options.pace == "blitz" else CORRESPONDENCE_SECONDS)
        return cls(options, [seconds, seconds], now)

    def deadline(self) -> float:
        """When the flag falls, or the time for a first move is up."""
        if self.running is not None:
            return self.turn_began + self.left[self.running]
        return self.turn_began + (BLITZ_FIRST_MOVE_SECONDS if self.options.pace == "blitz" else CORRESPONDENCE_SECONDS)

    def press(self, now: float, *, start: int | None) -> None:
        """A move has been made. The mover gains time, and that of the seat `start` runs."""
        mover = self.running
        self.stop(now)
        if mover is not None and self.options.pace == "blitz":
            self.left[mover] += self.options.increment
        elif mover is not None:
            self.left[mover] = float(CORRESPONDENCE_SECONDS)
        self.running, self.turn_began = start, now

    def stop(self, now: float) -> None:
        if self.running is not None:
            self.left[self.running] = max(0.0, self.deadline() - now)
        self.running = None
