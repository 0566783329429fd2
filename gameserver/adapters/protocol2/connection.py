"""A socket of protocol 2. It keeps a session for each of its rooms, so each finds its own way to its room's node."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Protocol

import msgspec

from gameserver.adapters.protocol2 import requests, updates
from gameserver.adapters.protocol2.messages import PLACE, Place
from gameserver.adapters.session import Message, Session
from gameserver.adapters.streams import STREAM_READERS
from gameserver.game.refusals import Rejected
from gameserver.hub.codes import read_code

MAX_ROOMS_PER_SOCKET = 64

_ENTERING = frozenset(["join", "watch"])
_read_place = msgspec.msgpack.Decoder(Place).decode

Answered = Callable[[bytes | None], None]


class Sink(Protocol):
    """Takes a session's events to wherever its room is. Each that has an `ack` is answered through its peer."""

    def request(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None: ...

    def close_session(self, session: Session) -> None: ...


class Link:
    """One of a connection's sessions, and that session's `Peer`."""

    __slots__ = ("_connection", "address", "code", "id", "on_answers", "place", "searching", "session", "unanswered")

    def __init__(self, connection: "Connection", number: int, code: str | None) -> None:
        owner = connection.owner
        self.id, self.address = f"{owner.peer.id}/{number}", owner.peer.address
        self.session = Session(
            owner.account, owner.name, peer=self, returns=owner.returns, protocol=2, wants_actions=owner.wants_actions
        )
        self.code = code
        """Of the room that it is in, or is on its way to."""
        self.place = Place()
        self.searching = False
        self.unanswered = 0
        self.on_answers: dict[int, Answered] = {}
        """For the events whose answers the connection itself waits for. Their ids are negative, and no client's is."""
        self._connection = connection

    def deliver(self, messages: Sequence[Message]) -> None:
        self._connection.deliver(self, messages)

    def heard_within(self, seconds: float) -> bool:
        return True

    def udp_ticket(self, session: Session) -> bytes:
        return self._connection.owner.peer.udp_ticket(session)

    def dismiss(self) -> None:
        self._connection.owner.peer.dismiss()


class Connection:
    def __init__(self, owner: Session, sink: Sink, on_seated: Callable[[int, str], None]) -> None:
        """`owner` is the socket's own session, which enters no room. `on_seated` is told when a search has a seat."""
        self.owner = owner
        self._sink = sink
        self._on_seated = on_seated
        self._links: dict[Link, None] = {}
        self._rooms: dict[str, Link] = {}  # By code.
        self._realtime: Link | None = None
        self._search: Link | None = None
        self._numbers = count(1)
        self._held: list[Message] | None = None  # While messages are being delivered, those for the client.
        self._is_closed = False

    def request(self, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        """Raises `Rejected` for an event that goes to no session."""
        if event in requests.ROOM_EVENTS:
            self._room_event(ack, event, arguments)
        elif event in STREAM_READERS or event == "get_udp_ticket":
            self._stream_event(ack, event, arguments)
        elif event == "create_game":
            self._enter(self._new_link(None), event, arguments, self._pass_on(ack))
        elif event == "search_game":
            self._start_search(ack, arguments)
        elif event == "stop_searching":
            self._stop_search(ack, arguments)
        else:
            raise Rejected("unknown_event", event=event[:40])

    def take_seat(self, code: str) -> None:
        """The account has been seated there by something other than this socket's `join`."""
        link = self._rooms.get(code)
        if self._is_closed or (link is not None and link.place.code is not None):
            return
        if link is not None or len(self._links) < MAX_ROOMS_PER_SOCKET:
            self._enter(link or self._new_link(code), "join", [{"room": code}], lambda answer: None)

    def close(self) -> None:
        self._is_closed = True
        for link in list(self._links):
            self._drop(link)

    # Events

    def _room_event(self, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        named = arguments[0].get("room") if arguments and type(arguments[0]) is dict else None
        link = self._rooms.get(named) if type(named) is str else None
        if link is None:
            request = requests.read(event, arguments)
            assert isinstance(request, requests.RoomRequest)
            code = read_code(request.room)
            link = self._rooms.get(code) or (self._new_link(code) if event in _ENTERING else None)
            if link is None and event == "leave":
                self._leave_from_outside(ack, code)
                return
        if link is None:
            raise Rejected("not_in_room")
        if event in _ENTERING:
            self._enter(link, event, arguments, self._pass_on(ack))
        else:
            self._forward(link, ack, event, arguments)

    def _leave_from_outside(self, ack: int | None, code: str) -> None:
        """A seat can be given up with no return to it, as an HTTP caller does."""
        link, pass_on = self._new_link(None), self._pass_on(ack)
        link.session.by_http = True

        def leave(answer: bytes | None) -> None:
            if _is_refusal(answer):
                pass_on(answer)
            else:
                self._ask(link, "leave", [{"room": code}], lambda left: pass_on(left if _is_refusal(left) else b"{}"))

        self._enter(link, "watch", [{"room": code}], leave)

    def _stream_event(self, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        if self._realtime is not None:
            self._forward(self._realtime, ack, event, arguments)
        elif event == "ping":
            self._sink.request(self.owner, ack, event, arguments)
        else:
            raise Rejected("not_in_room")

    def _start_search(self, ack: int | None, arguments: Sequence[object]) -> None:
        if self._search is not None:
            raise Rejected("already_searching")
        link, pass_on = self._new_link(None), self._pass_on(ack)
        self._search, link.searching = link, True

        def begun(answer: bytes | None) -> None:
            if _is_refusal(answer):
                self._end_search(link)
            pass_on(answer)

        self._enter(link, "search_game", arguments, begun)

    def _stop_search(self, ack: int | None, arguments: Sequence[object]) -> None:
        link, pass_on = self._search, self._pass_on(ack)
        requests.read("stop_searching", arguments)
        if link is None:
            raise Rejected("not_searching")

        def stopped(answer: bytes | None) -> None:
            if not _is_refusal(answer):
                self._end_search(link)
            pass_on(answer)

        self._ask(link, "stop_searching", (), stopped)

    def _end_search(self, link: Link) -> None:
        link.searching = False
        if self._search is link:
            self._search = None

    def _join_found_room(self, link: Link, code: str) -> None:
        def joined(answer: bytes | None) -> None:
            if _is_refusal(answer):
                self._send([("stop_searching", answer)])
            else:
                self._on_seated(self.owner.account, code)

        self._end_search(link)
        if code in self._rooms:
            link = self._rooms[code]
        link.code, self._rooms[code] = code, link
        self._enter(link, "join", [{"room": code}], joined)

    # Links

    def _new_link(self, code: str | None) -> Link:
        if len(self._links) >= MAX_ROOMS_PER_SOCKET:
            raise Rejected("socket_full", limit=MAX_ROOMS_PER_SOCKET)
        link = Link(self, next(self._numbers), code)
        self._links[link] = None
        if code is not None:
            self._rooms[code] = link
        return link

    def _enter(self, link: Link, event: str, arguments: Sequence[object], on_answer: Answered) -> None:
        streaming = self._realtime
        link.session.in_other_realtime_room = streaming not in (None, link) and not (
            streaming and streaming.place.finished
        )
        self._ask(link, event, arguments, on_answer)

    def _ask(self, link: Link, event: str, arguments: Sequence[object], on_answer: Answered) -> None:
        ack = -next(self._numbers)
        link.on_answers[ack] = on_answer
        self._forward(link, ack, event, arguments)

    def _forward(self, link: Link, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        session, owner = link.session, self.owner
        session.name, session.profiles, session.skills = owner.name, owner.profiles, owner.skills
        link.unanswered += ack is not None
        self._sink.request(session, ack, event, arguments)

    def _pass_on(self, ack: int | None) -> Answered:
        return lambda answer: None if ack is None else self._send([(ack, answer)])

    def _drop(self, link: Link) -> None:
        if self._links.pop(link, False) is None:
            self._end_search(link)
            if link.code is not None and self._rooms.get(link.code) is link:
                del self._rooms[link.code]
            if self._realtime is link:
                self._realtime = None
            self._sink.close_session(link.session)

    # Messages

    def deliver(self, link: Link, messages: Sequence[Message]) -> None:
        """Pass a session's messages on to the client, but for those that concern only the connection."""
        if link not in self._links:
            return
        held_before, self._held = self._held, []
        for message in messages:
            name = message[0]
            if type(name) is int:
                link.unanswered -= 1
                if name < 0:
                    link.on_answers.pop(name)(message[1])
                    continue
            elif name in _OF_THE_CONNECTION:
                self._take_own_message(link, message)
                continue
            self._held.append(message)
        held, self._held = self._held, held_before
        if held:
            self._send(held)
        if link.place.code is None and not link.searching and not link.unanswered:
            self._drop(link)

    def _send(self, messages: list[Message]) -> None:
        if self._held is None:
            self.owner.peer.deliver(messages)
        else:
            self._held += messages

    def _take_own_message(self, link: Link, message: Message) -> None:
        name, data = message
        if name == PLACE:
            self._move(link, _read_place(data or b""))
        elif name == "found_game":
            self._join_found_room(link, msgspec.json.decode(data or b"")["code"])
        elif name == "stop_searching":
            self._end_search(link)
            self._send([("stop_searching", b"{}")])
        elif link.place.code is not None:
            # The runtime says this for a room that the database has refused, or that was lost with its node.
            self._send([updates.gone_message(link.place.code, "closed")])
            self._move(link, Place())

    def _move(self, link: Link, place: Place) -> None:
        link.place = place
        if place.code is None:
            self._realtime = None if self._realtime is link else self._realtime
            return
        link.code, self._rooms[place.code] = place.code, link
        if place.realtime and self._realtime is not link:
            # Snapshots name no room, so the socket cannot stay in the one before.
            if (before := self._realtime) is not None and before.code is not None:
                self._send([updates.gone_message(before.code, "left" if before.place.finished else "away")])
                self._drop(before)
            self._realtime = link


_OF_THE_CONNECTION = frozenset([PLACE, "found_game", "stop_searching", "game_cancelled"])


def _is_refusal(answer: bytes | None) -> bool:
    return answer is not None and answer.startswith(b'{"error":')
