"""What happens when, in a room: the part of it that a game may choose."""

import math

import msgspec

from gameserver.game.faults import PluginError


class Policy(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """`room_policy` gets the server's choice, and changes it with `msgspec.structs.replace`."""

    # It is stored with its room. So add fields only with defaults, and never change a default.

    pausable: bool = True

    return_seconds: float | None = None
    """How long a player who is away from the match keeps the seat. None: for ever."""

    max_timeouts: int | None = None
    """After this many expired turns in a row, a player loses the seat. None: never."""

    bots: bool = True
    """If False, no bot ever takes a seat. A departure calls `on_leave`, or without one ends the match."""

    bot_covers: bool = False
    """A bot moves for an absent protocol 2 or HTTP player, who keeps the seat. To end covered is to quit."""

    fewest_to_continue: int | None = None
    """The match is cancelled when a departure leaves fewer seats that are held by players or have their place."""

    clock_runs_when_away: bool = False
    """Match time runs on while every player is away."""

    abandon_seconds: float | None = 3600
    """The room closes when no human has joined or moved for this long, and the turn that then began is over."""

    secret_turns: bool = False
    """A viewer learns only whether its own seat may act."""

    open_table: bool = False
    """Players come and go during the match, which is never rated."""

    spectators: bool = True

    teams: int | None = None
    """How many teams the seats are split among. Teammates are rated together."""


_LOWEST = {"return_seconds": 0, "max_timeouts": 1, "fewest_to_continue": 0, "abandon_seconds": 1, "teams": 1}


def checked_policy(given: object) -> Policy:
    """What `room_policy` gave, with each field of its declared type. Raises `PluginError`."""
    if not isinstance(given, Policy):
        raise PluginError(f"room_policy gave {given!r}, not a Policy")
    try:
        policy = msgspec.convert(msgspec.structs.asdict(given), Policy)
    except msgspec.ValidationError as error:
        raise PluginError(f"room_policy gave a bad Policy: {error}") from None
    for field, lowest in _LOWEST.items():
        value = getattr(policy, field)
        if value is not None and not lowest <= value < (2**31 if type(value) is int else math.inf):
            raise PluginError(f"room_policy gave {field}={value!r}, not None or a finite number from {lowest} up")
    return policy
