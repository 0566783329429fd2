"""How a match ended."""

import msgspec

from gameserver.game.host import Standing


class Result(msgspec.Struct):
    standings: list[Standing]
    """In seat order."""
    seconds: float
    options: bytes
    public: bool
    run: int | None
    rated: bool = False
