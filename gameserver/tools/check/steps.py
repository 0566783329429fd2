"""What can happen next in a trial. A list of these is all that it takes to play the trial again."""

from typing import Any

import msgspec


class _Step(msgspec.Struct, frozen=True, tag=True, kw_only=True):
    wait: float = 0
    """The match time that passes first. It is relative, so that the steps before it can be left out."""
    at: float = 0
    """The match time at which it was played."""


class Move(_Step, frozen=True):
    seat: int
    action: Any
    """In a realtime game, the input."""


class Due(_Step, frozen=True):
    """Time passes until the alarm rings or a seat is late."""


class Join(_Step, frozen=True):
    seat: int | None = None
    """One that had left, or None for a newcomer."""


class Leave(_Step, frozen=True):
    seat: int


Step = Move | Due | Join | Leave


def describe_step(step: Step) -> str:
    when = f"at {step.at:.10g} s, " if step.at else ""
    match step:
        case Move(seat, action):
            return f"{when}seat {seat}: {action!r:.200}"
        case Due():
            return f"{when}time is up"
        case Join(seat):
            return f"{when}a newcomer joins" if seat is None else f"{when}seat {seat} returns"
        case Leave(seat):
            return f"{when}seat {seat} leaves"
