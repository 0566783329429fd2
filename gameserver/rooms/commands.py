"""All that can change a room.

Commands are journaled, and a replay runs them again. So a command keeps its tag, its fields and its meaning for ever,
and new behaviour is a new command.
"""

from typing import Literal

import msgspec

from gameserver.rooms.policy import RoomPolicy
from gameserver.rooms.reasons import Reason

Timer = Literal["join", "turn", "bot", "pause", "grace", "idle", "tick", "lead"]
"""`grace` is the time at which an absent player's excuse, or their time to return, runs out."""


class _Command(msgspec.Struct, array_like=True, omit_defaults=True):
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
    lasting: bool = False
    """See `Seat.lasting`."""
    visits: bool = False
    """See `Seat.visited`."""


class Visit(_Command, tag="visit"):
    """An HTTP caller comes to a seat that has a connection already, or goes from one that keeps a connection."""

    seat: int
    begins: bool


class Leave(_Command, tag="leave"):
    """Give up a seat for good."""

    seat: int


class Remove(_Command, tag="remove"):
    """A player is out of the room, and every connection of theirs is told so."""

    seat: int
    reason: Reason = "removed"


class Kick(_Command, tag="kick"):
    """The leader removes a bot, or a player who cannot come back."""

    seat: int
    target: int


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
    prompt: int | None = None
    """The seat's prompt that it answers, if its sender named one."""
    id: str | None = None
    """What the sender calls it, for an action that needs no turn."""


class Ready(_Command, tag="ready"):
    seat: int
    ready: bool


class SetTeam(_Command, tag="set_team"):
    seat: int
    team: int | None


class Restake(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A stake that takes the place of the seat's own, and the profile after it. Either is None in a game with none."""

    stake: Stake | None
    profile: bytes | None


class SetOptions(_Command, tag="set_options"):
    seat: int
    options: bytes
    policy: RoomPolicy
    restake: Restake


class SetLoadout(_Command, tag="set_loadout"):
    seat: int
    loadout: bytes | None
    restake: Restake


class AskRematch(_Command, tag="ask_rematch"):
    seat: int
    restake: Restake
    at_once: bool = False
    """The leader starts it with those who have asked so far."""


class SearchTogether(_Command, tag="search_together"):
    """The leader has the whole lobby search for a public match."""

    seat: int


class EndSearch(_Command, tag="end_search"):
    """One of the party has stopped its search, or the queue has given it up."""


class FollowMatch(_Command, tag="follow_match"):
    """The party has been matched. Its lobby gives the stakes back, and lasts only until the players have moved over."""

    code: str


class Rated(_Command, tag="rated"):
    """The result has been stored, and has changed these accounts' ratings by so much."""

    changes: dict[int, float]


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
    reason: Reason = "closed"
    for_rematch: bool = False


Command = (
    Join
    | Visit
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
    | Kick
    | Ready
    | SetTeam
    | SetOptions
    | SetLoadout
    | AskRematch
    | Rated
    | SearchTogether
    | EndSearch
    | FollowMatch
)
