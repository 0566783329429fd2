"""One signed-in connection, and where it is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from gameserver.adapters.notices import Notice, Sanction
from gameserver.game.texts import Texts
from gameserver.hub.batch import HeldSeat
from gameserver.hub.capacity import Claimant
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.queue import Search
from gameserver.netcode.stream import Stream
from gameserver.rooms.commands import Stake

Message = tuple[str | int, bytes | None]
"""An event's name, or the id of an acknowledgement, and its JSON."""


class DroppableMessage(tuple[str, bytes]):
    """A message that the next of its kind makes worthless. It waits for no commit, and for no slow client."""

    __slots__ = ()


class Peer(Protocol):
    """The transport's end of a connection. No method waits."""

    id: str
    address: str

    def deliver(self, messages: Sequence[Message], /) -> None: ...

    def heard_within(self, seconds: float) -> bool:
        """False if the socket is on another node, from which nothing has come for that long."""

    def udp_ticket(self, session: "Session") -> bytes:
        """The acknowledgement of `get_udp_ticket`. Raises `Rejected`."""

    def dismiss(self) -> None:
        """Close the connection, and tell the client not to come back by itself."""


class RoomChannel(Protocol):
    """A protocol's observer of one room."""

    hosted: HostedRoom


@dataclass(eq=False, slots=True)
class Session:
    """It is in one room or queue at a time. So a socket of protocol 2 has one for each, and an HTTP request its own."""

    account: int
    name: str
    profiles: Mapping[str, bytes] = field(default_factory=dict)
    skills: Mapping[str, float] = field(default_factory=dict)
    """By game, above or below a newcomer's."""
    peer: Peer = field(kw_only=True)
    digest: bytes = b""
    """Of the token that it signed in with."""
    returns: bool = False
    """Its client reconnects and joins again by itself."""
    protocol: int = 1
    wants_actions: bool = True
    """In protocol 2, its documents list its legal moves."""
    by_http: bool = False
    """It lasts for one request, and is sent nothing but answers."""
    in_other_realtime_room: bool = False
    """Its socket is, through another session."""
    texts: Texts | None = None
    """In protocol 2, those of the game that its last event concerned."""
    mute: Sanction | None = None
    """Only a session on the roster has it. It may have ended."""
    hear_notice: Callable[[Notice], None] | None = None
    """Of a socket's own session, or a poll's: passes a notice on to the client."""
    node: int | None = None
    """The other node that has its socket."""
    stored_seats: Sequence[HeldSeat] = ()
    """The account's seats, as they were read for the present event."""
    stake: Stake | None = None
    """What has been taken from its profile for the present event. The join that the event leads to takes it."""
    events_waiting: int = 0
    """How many of its events wait for a stake to be taken, or behind one that does."""
    is_closed: bool = False
    """Its connection has ended, so none of those events may seat it."""

    channel: RoomChannel | None = None
    """The room that it is in."""
    watching: bool = False
    stream: Stream | None = None
    """In a realtime room, the snapshots that it has been sent."""
    search: Search | None = None
    party: tuple[int, ...] = ()
    """If the server searches through it for a lobby, the accounts of that lobby."""
    found: str | None = None
    """The code of a public match that it has not joined yet."""
    loadout: bytes | None = None
    """What it searched with."""
    shows_old_room: bool = False
    """A room has let it go. Its client may still show that room, so one `leave` is in order."""
    has_moved: bool = False
    """It has been in a room or a queue, so it is not a client that has just reconnected."""

    @property
    def code(self) -> str | None:
        """Of the room that it is in."""
        return None if self.channel is None else self.channel.hosted.code

    @property
    def claimant(self) -> Claimant:
        return Claimant(self.account, self.peer.address, self.stored_seats)

    @property
    def in_realtime_room(self) -> bool:
        return self.channel is not None and self.channel.hosted.plugin.realtime

    def open_stream(self) -> Stream:
        if self.stream is None:
            self.stream = Stream(compact=self.protocol == 2)
        return self.stream
