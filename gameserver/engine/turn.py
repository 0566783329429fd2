"""The core's side of a turn match, as it is stored. Add fields only with defaults. Times are match times."""

import msgspec


class SeatTurn(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The turn of one seat that may act."""

    number: int
    """The value of `Turn.turns` as it began."""
    deadline: float | None


class Turn(msgspec.Struct, omit_defaults=True):
    acting: list[int] = []
    turns: int = 0
    """How many turns have begun."""
    turn_number: int | None = None
    deadline: float = 0
    """For all acting seats, unless the match has a timetable."""
    removed: list[int] = []
    """The seats that `on_leave` has taken out of the match."""
    prompts: dict[int, int] = {}
    """By seat, a count that grows whenever it is asked anew. No seat's count depends on another's turns."""
    own_format: bool = False
    """The state that is stored beside this came from the game's `dump`."""

    # The rest belongs to the timetable.

    seats: dict[int, SeatTurn] = {}
    alarm: float | None = None
    now: float = 0
    """The latest `ctx.now` that the rules have seen. They never see an earlier one."""
    second: int = 0
    """The whole second in which something was last due."""
    due_in_second: int = 0
