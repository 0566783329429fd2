"""The messages that wait for a commit."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from gameserver.adapters.session import DroppableMessage, Message, Session

Messages = dict[Session, list[Message]]


class Departure(NamedTuple):
    room: int
    session: Session
    queued: int
    """How many messages the session had waiting as it left. Those may tell of the room."""


class Delivery(NamedTuple):
    """All that may leave once one batch is committed."""

    messages: Messages
    departures: list[Departure]


class Outbox:
    __slots__ = ("_departures", "_streamed", "messages")

    def __init__(self) -> None:
        self.messages: defaultdict[Session, list[Message]] = defaultdict(list)
        self._streamed: list[Session] = []  # Those whose first waiting message is droppable.
        self._departures: list[Departure] = []

    def send(self, session: Session, name: str | int, data: bytes | None = None) -> None:
        self.messages[session].append((name, data))

    def send_droppable(self, name: str, data_by_session: Iterable[tuple[Session, bytes]]) -> None:
        messages, streamed = self.messages, self._streamed
        for session, data in data_by_session:
            if session not in messages:
                streamed.append(session)
            messages[session].append(DroppableMessage((name, data)))

    def queued_for(self, session: Session) -> int:
        return len(self.messages.get(session, ()))

    def bytes_for(self, session: Session, skipped: int) -> int:
        """The size of what waits for a session, after its first `skipped` messages."""
        return sum(len(data or b"") for _, data in self.messages.get(session, [])[skipped:])

    def note_departure(self, room: int, session: Session) -> None:
        self._departures.append(Departure(room, session, self.queued_for(session)))

    def note_answer(self, room: int, session: Session) -> None:
        """A session that is in no room is about to be sent an answer that tells of this one."""
        self._departures.append(Departure(room, session, self.queued_for(session) + 1))

    def take(self) -> Delivery:
        delivery = Delivery(self.messages, self._departures)
        self.messages, self._streamed, self._departures = defaultdict(list), [], []
        return delivery

    def take_droppable(self, behind: Container[Session]) -> Messages:
        """The droppable messages that may leave now: those with no other ahead of them, here or in `behind`."""
        streamed, self._streamed = self._streamed, []
        messages = self.messages
        return {
            session: messages.pop(session)
            for session in streamed
            if len(messages[session]) == 1 and session not in behind
        }

    def retract(self, delivery: Delivery, rooms: Container[int], refusal: Callable[[Session], bytes]) -> None:
        """These rooms were not stored, and have let their sessions go. Unsay all that they said, and refuse instead."""
        counts = {each.session: each.queued for each in delivery.departures if each.room in rooms}
        for departure in self._departures:
            if departure.room in rooms:
                counts[departure.session] = len(delivery.messages.get(departure.session, ())) + departure.queued
        self._streamed = [session for session in self._streamed if session not in counts]
        for session, count in counts.items():
            queued = delivery.messages.pop(session, []) + self.messages[session]
            refusals: list[Message] = [(name, refusal(session)) for name, _ in queued[:count] if isinstance(name, int)]
            self.messages[session] = [("game_cancelled", None), *refusals, *queued[count:]]
