"""What a room asks of the world after a command."""

import msgspec


class Send(msgspec.Struct, gc=False):
    account: int | None  # None is every spectator
    event: str
    data: bytes | None = None  # JSON, encoded before the state can change again


class Release(msgspec.Struct, gc=False):
    """Unbind a player's connection, or with None every spectator's."""

    account: int | None


class Standing(msgspec.Struct):
    account: int | None
    name: str
    place: int
    rewards: dict[str, int | None]
    quit: bool


class Result(msgspec.Struct):
    """A match's outcome, in seat order."""

    standings: list[Standing]
    seconds: float
    options: bytes
    public: bool
    run: int | None


Effect = Send | Release | Result
