"""All that a room tells the world, grouped by audience.

A room gives each event to its observers at the moment when it happens, so they may read the room as it is then.
"""

from collections.abc import Callable

import msgspec

from gameserver.engine.base import Change
from gameserver.game.announcements import Announcement, Audience, Line
from gameserver.rooms.chat import StoredLine
from gameserver.rooms.reasons import Reason


class _Event(msgspec.Struct, gc=False):
    pass


# For everybody, but where an event or an announcement has an audience of its own


class SeatTaken(_Event):
    name: str


class SeatFreed(_Event):
    """A player has gone, and the room stays open."""


class Noted(_Event):
    """The core has a line for the chat, on something that the seats show too."""

    line: Line


class Announced(_Event):
    """What the rules have to say, apart from any change to the match."""

    announcements: list[Announcement]


class Chatted(_Event):
    seat: int
    text: str
    to: Audience


class MatchStarting(_Event):
    """The lobby is over. `MatchSetUp` follows."""


class MatchSetUp(_Event):
    changes: set[Change]
    announcements: list[Announcement]


class MatchChanged(_Event):
    """The state may be new, and so is what `changes` lists. The match may have ended with it."""

    changes: set[Change]
    announcements: list[Announcement]


class TooFewRemain(_Event):
    """A departure has left the match unable to go on. `RoomClosed` follows."""

    changes: set[Change]
    announcements: list[Announcement]


class MatchAborted(_Event):
    """The rules have called `ctx.cancel`. `RoomClosed` follows."""

    changes: set[Change]
    announcements: list[Announcement]


class MatchEnded(_Event):
    changes: set[Change]
    announcements: list[Announcement]


class Ticked(_Event):
    """A realtime match has advanced. It comes after the other events of those ticks."""


class PauseChanged(_Event):
    paused: bool
    seat: int


class TimeoutsEnded(_Event):
    """A player whose last turn had expired has moved again."""


class RoomClosed(_Event):
    cancelled: bool
    """False if its match has a result."""


# For one seat


class PlayerReturned(_Event):
    """A connection has come to a seat that its account already held."""

    seat: int
    missed: list[StoredLine]
    """The lines that were for only some seats, this one among them, while it was away."""


class LeadPassed(_Event):
    """The seat's player now leads the room."""

    seat: int


class PlayerExpelled(_Event):
    """The player is put out of the room, by the operator or for doing nothing."""

    account: int


class PlayerGone(_Event):
    """The account has lost its seat."""

    account: int
    reason: Reason


class PlayerDisconnected(_Event):
    """The account's connection is no longer in the room. The account may still hold its seat."""

    account: int


Event = (
    SeatTaken
    | SeatFreed
    | Noted
    | Announced
    | Chatted
    | MatchStarting
    | MatchSetUp
    | MatchChanged
    | TooFewRemain
    | MatchAborted
    | MatchEnded
    | Ticked
    | PauseChanged
    | TimeoutsEnded
    | RoomClosed
    | PlayerReturned
    | LeadPassed
    | PlayerExpelled
    | PlayerGone
    | PlayerDisconnected
)

Emit = Callable[[Event], None]
