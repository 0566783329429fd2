"""What a recorder hands over to be stored."""

import msgspec


class Piece(msgspec.Struct):
    """The frames between two checkpoints."""

    part: int
    """The tick of the whole frame that they build on. It is their first, or one of an earlier piece."""
    first_tick: int
    last_tick: int
    lines: list[bytes]


class Ending(msgspec.Struct):
    names: list[str]
    """By seat."""
    accounts: set[int]


class Recorded(msgspec.Struct):
    game: str
    run: int | None
    public: bool
    tick_seconds: float
    at: float
    piece: Piece | None
    ending: Ending | None
    """Set once the match has ended or been cancelled."""
