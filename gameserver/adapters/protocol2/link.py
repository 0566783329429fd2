"""One of a socket's sessions, with the events that it has sent and that are still to be answered."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple, Protocol

from gameserver.adapters.protocol2.messages import Place
from gameserver.adapters.session import Message, Session

Answered = Callable[[bytes | None], None]

# Nearly every delivery is one of these alone, and needs no look from the connection.
_FREQUENT = frozenset(["room", "snapshot"])


class Sink(Protocol):
    """Takes a session's events to wherever its room is. Each that has an `ack` is answered through its peer."""

    def request(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None: ...

    def close_session(self, session: Session) -> None: ...


class Holder(Protocol):
    """The connection that a link belongs to."""

    owner: Session

    def deliver(self, link: "Link", messages: Sequence[Message]) -> None: ...

    def streams_beside(self, link: "Link") -> bool:
        """Whether another link is in a realtime room that has not finished."""


class _Event(NamedTuple):
    ack: int | None
    name: str
    arguments: Sequence[object]


class Link:
    """It is its session's `Peer`."""

    __slots__ = (
        *("id", "address", "session", "code", "place", "searching", "loadout", "departures", "is_put_out", "backlog"),
        "follows",
        *("_holder", "_sink", "_ahead", "_unanswered", "_on_answers", "_own_acks"),
    )

    def __init__(self, holder: Holder, sink: Sink, number: int, code: str | None, ahead: set["Link"]) -> None:
        """Its events wait until each link that is `ahead` has been passed to `stop_waiting_for`."""
        owner = holder.owner
        self.id, self.address = f"{owner.peer.id}/{number}", owner.peer.address
        self.session = Session(
            owner.account, owner.name, peer=self, returns=owner.returns, protocol=2, wants_actions=owner.wants_actions
        )
        self.code = code
        """Of the room that it is in, or is on its way to."""
        self.place = Place()
        self.searching = False
        self.loadout: object = None
        """What the client has searched with."""
        self.follows: str | None = None
        """In a party's lobby, the code of the match that another link is joining."""
        self.departures = 0
        """How many of its unanswered events would take it out of its room or its queue."""
        self.is_put_out = False
        """The client has been told that it is out, and is owed nothing but answers."""
        self.backlog: list[_Event] = []
        self._holder = holder
        self._sink = sink
        self._ahead = ahead
        self._unanswered = 0
        self._on_answers: dict[int, Answered] = {}
        # The ids of the events whose answers the connection itself waits for are negative, and no client's is.
        self._own_acks = count(-1, -1)

    @property
    def is_spent(self) -> bool:
        has_purpose = self.place.code is not None or self.searching
        return not self._unanswered and (self.is_put_out or not has_purpose)

    # Events

    def forward(self, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        """The answer goes to the client."""
        self._unanswered += ack is not None
        if self._ahead or self.backlog:
            self.backlog.append(_Event(ack, event, arguments))
        else:
            self._send(ack, event, arguments)

    def ask(self, event: str, arguments: Sequence[object], on_answer: Answered) -> None:
        ack = next(self._own_acks)
        self._on_answers[ack] = on_answer
        self.forward(ack, event, arguments)

    def stop_waiting_for(self, other: "Link") -> None:
        self._ahead.discard(other)
        while self.backlog and not self._ahead:
            self._send(*self.backlog.pop(0))

    def take_answer(self, ack: int, answer: bytes | None) -> bool:
        """False if it is the client's."""
        self._unanswered -= 1
        if ack < 0:
            self._on_answers.pop(ack)(answer)
        return ack < 0

    def close(self) -> None:
        self.is_put_out = True
        self.backlog.clear()
        self._sink.close_session(self.session)
        # The session refers back to this link. Without the cycle, both are freed without the garbage collector.
        del self.session

    def _send(self, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        session, owner = self.session, self._holder.owner
        session.name, session.profiles, session.skills = owner.name, owner.profiles, owner.skills
        session.in_other_realtime_room = self._holder.streams_beside(self)
        self._sink.request(session, ack, event, arguments)

    # As the session's peer

    def deliver(self, messages: Sequence[Message]) -> None:
        if len(messages) == 1 and messages[0][0] in _FREQUENT and not self.is_put_out:
            self._holder.owner.peer.deliver(messages)
        else:
            self._holder.deliver(self, messages)

    def heard_within(self, seconds: float) -> bool:
        return True

    def udp_ticket(self, session: Session) -> bytes:
        return self._holder.owner.peer.udp_ticket(session)

    def dismiss(self) -> None:
        self._holder.owner.peer.dismiss()
