"""What nodes say to each other.

Nodes of one database format share a cluster during an upgrade. So add fields only at the end, with defaults.
"""

from typing import Literal

import msgspec

from gameserver.adapters.session import Session
from gameserver.hub.batch import HeldSeat
from gameserver.hub.listing import Listing
from gameserver.hub.no_shows import Turnout


class About(msgspec.Struct):
    """What a node says of itself, in its row."""

    games: dict[str, int]
    """The version of each."""
    standing: dict[str, str] = {}
    """By game, the code of the standing room that it runs."""
    linked: bool = True
    """It hears itself through the broker."""
    full: bool = False
    """It has as many rooms awake as it may."""
    migrates: list[str] = []
    """The games of which it also runs the rooms of older versions."""
    held_elsewhere: list[str] = []
    """The games of which it runs no room, since they live on one node and it is not that node."""
    options: dict[str, str] = {}
    """By game, a digest that is the same on nodes that read its options and loadouts alike."""


class Location(msgspec.Struct, array_like=True):
    """Where a session is. The node with its socket must know that, in case the node with its room is lost."""

    code: str | None = None
    watching: bool = False
    searching: bool = False
    shows_old_room: bool = False
    has_moved: bool = False
    found: str | None = None
    loadout: bytes | None = None

    @classmethod
    def of(cls, session: Session) -> "Location":
        where = session.code, session.watching, session.search is not None
        return cls(*where, session.shows_old_room, session.has_moved, session.found, session.loadout)

    def carry_over(self, session: Session) -> None:
        """Give a session that is in no room or queue what its counterpart on another node remembered."""
        session.shows_old_room, session.has_moved = self.shows_old_room, self.has_moved
        session.found, session.loadout = self.found, self.loadout


class Manner(msgspec.Struct, array_like=True):
    """How a session is to be served."""

    protocol: int
    wants_actions: bool
    by_http: bool
    in_other_realtime_room: bool
    party: tuple[int, ...] = ()

    @classmethod
    def of(cls, session: Session) -> "Manner":
        return cls(
            session.protocol, session.wants_actions, session.by_http, session.in_other_realtime_room, session.party
        )

    def carry_over(self, session: Session) -> None:
        session.protocol, session.wants_actions = self.protocol, self.wants_actions
        session.by_http, session.in_other_realtime_room = self.by_http, self.in_other_realtime_room
        session.party = self.party


LOCATION = "@location"
"""The name under which a `Location` travels among a session's messages."""


class _Message(msgspec.Struct, array_like=True):
    pass


class Introduce(_Message, tag="introduce"):
    """Who is behind a socket. It goes before each event that may seat the player."""

    sid: str
    address: str
    account: int
    name: str
    profiles: dict[str, bytes]
    skills: dict[str, float]
    returns: bool
    stored_seats: list[HeldSeat]
    location: Location
    manner: Manner


class Event(_Message, tag="event"):
    sid: str
    ack: int | None
    name: str
    arguments: bytes
    """As JSON."""


class Disconnected(_Message, tag="disconnected"):
    sid: str


class Deliver(_Message, tag="deliver"):
    sid: str
    messages: list[tuple[str | int, bytes | None, bool]]
    """Each with whether it is droppable."""


class Seated(_Message, tag="seated"):
    """For every node: a search has given the account a seat, to which all its protocol 2 sockets are to come."""

    account: int
    code: str


class ReportTurnout(_Message, tag="turnout"):
    """For the node that has the game's queues."""

    turnout: Turnout


class ListTable(_Message, tag="list_table"):
    """For every node."""

    listing: Listing


class UnlistTable(_Message, tag="unlist_table"):
    """For every node."""

    code: str


class AskForSeat(_Message, tag="ask_for_seat"):
    """For the node of an open table. It is no `Question`, since its answer must keep its order among the listings."""

    code: str
    account: int


class SeatAnswer(_Message, tag="seat_answer"):
    code: str
    account: int
    promised: bool


class ArmPoll(_Message, tag="arm_poll"):
    """For every node: a request for the account's turns may wait that long, and is to be nudged once."""

    poll: str
    account: int
    seconds: float


class NudgePoll(_Message, tag="nudge_poll"):
    poll: str


class EndPoll(_Message, tag="end_poll"):
    """For every node."""

    poll: str


class Look(_Message, tag="look"):
    """Answered with a `Sighting` of each room that is awake there, in which the account holds a seat."""

    account: int
    documents: bool


class FindSearch(_Message, tag="find_search"):
    """Answered with whether the account has a search there that it began by HTTP."""

    account: int


class StopSearch(_Message, tag="stop_search"):
    """Answered with whether it had such a search to stop."""

    account: int


class IdleSeconds(_Message, tag="idle_seconds"):
    """Answered with the time since the account's last request of HTTP play there."""

    account: int


class FindRoom(_Message, tag="find_room"):
    """Answered with a `RoomAnswer`."""

    code: str


RoomAnswer = Literal["here", "elsewhere", "nowhere"]


class FindLostSeat(_Message, tag="find_lost_seat"):
    """Answered with whether a socket of the account has dropped out of a room there."""

    account: int


class Depart(_Message, tag="depart"):
    """Answered with the session's last `Location`, after all the messages that it was owed."""

    sid: str


class ComeBack(_Message, tag="come_back"):
    """Answered with whether the session is in its room or its queue again."""

    who: Introduce
    search: bytes
    """The JSON arguments of its last `search_game`."""


class CatchUp(_Message, tag="catch_up"):
    """Answered once the changes to accounts have been read."""


class Http(_Message, tag="http"):
    """Answered with an `HttpAnswer`."""

    method: str
    path: bytes
    headers: list[tuple[bytes, bytes]]
    body: bytes
    address: str


class HttpAnswer(msgspec.Struct, array_like=True):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


Question = FindRoom | FindLostSeat | Depart | ComeBack | CatchUp | Http | Look | FindSearch | StopSearch | IdleSeconds


class Ask(_Message, tag="ask"):
    number: int
    question: Question


class Answer(_Message, tag="answer"):
    number: int
    value: bytes
    refusal: str | None = None


_MatchmakingMessage = ReportTurnout | ListTable | UnlistTable | AskForSeat | SeatAnswer
_PollMessage = ArmPoll | NudgePoll | EndPoll
Message = Introduce | Event | Disconnected | Deliver | Seated | _MatchmakingMessage | _PollMessage | Ask | Answer
