"""All that can change a room.

Commands are journaled, and a replay runs them again. So a command keeps its tag, its fields and its meaning for ever,
and new behaviour is a new command.
"""

from typing import Literal

import msgspec

Timer = Literal["join", "turn", "bot", "pause", "grace", "idle", "tick"]
"""`grace` is the time at which an absent player's excuse, or their time to return, runs out."""


class _Command(msgspec.Struct, array_like=True):
    pass


class Stake(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What `take_stake` has taken out of a profile, and the id of the row that stands for it."""

    id: int
    amount: int


class Join(_Command, tag="join"):
    """Take a seat, or return to one."""

    account: int
    name: str
    profile: bytes | None
    by_http: bool = False
    loadout: bytes | None = None
    stake: Stake | None = None


class Leave(_Command, tag="leave"):
    """Give up a seat for good."""

    seat: int


class Remove(_Command, tag="remove"):
    """The operator makes a player leave."""

    seat: int


class Drop(_Command, tag="drop"):
    """The seat's player is away, with no excuse."""

    seat: int


class Hold(_Command, tag="hold"):
    """The seat's connection has ended, but its client reconnects by itself. `Drop` follows if it does not."""

    seat: int


class Start(_Command, tag="start"):
    """The leader starts the match."""

    seat: int


class Begin(_Command, tag="begin"):
    """The server starts the match."""


class AddBot(_Command, tag="add_bot"):
    seat: int
    loadout: bytes | None = None
    level: str | None = None


class Pause(_Command, tag="pause"):
    seat: int
    paused: bool


class Act(_Command, tag="act"):
    """A move, whether a player's or a bot's."""

    seat: int
    action: bytes


class Chat(_Command, tag="chat"):
    """It is no step of the match, so the commands after it draw the same numbers as they would without it."""

    seat: int
    text: str
    to: tuple[int, ...] | None = None
    """The seats that hear it, its own among them. None is everybody."""


class Expire(_Command, tag="expire"):
    timer: Timer


class Recover(_Command, tag="recover"):
    """Go on after an outage, and give its time back."""

    seconds: float
    restarted: bool = False
    """The room was loaded by a new process, so it has lost all its connections."""
    cut_off: list[int] = []
    """The seats whose connections were lost with another node."""


class Resume(_Command, tag="resume"):
    """What format 1 journals have in place of `Recover`. All time since the last command counts as the outage."""

    restarted: bool
    cut_off: list[int] = []


class Cancel(_Command, tag="cancel"):
    pass


Command = (
    Join
    | Leave
    | Remove
    | Drop
    | Hold
    | Start
    | Begin
    | AddBot
    | Pause
    | Act
    | Chat
    | Expire
    | Recover
    | Resume
    | Cancel
)
