"""What a room asks of the world after a command."""

import msgspec

from gameserver.game.host import Standing


class Send(msgspec.Struct, gc=False):
    account: int | None  # None is every spectator
    event: str
    data: bytes | None = None  # JSON, encoded before the state can change again


class Release(msgspec.Struct, gc=False):
    """Unbind a player's connection, or with None every spectator's."""

    account: int | None


class Result(msgspec.Struct):
    """A match's outcome, in seat order."""

    standings: list[Standing]
    seconds: float
    options: bytes
    public: bool
    run: int | None


Effect = Send | Release | Result
