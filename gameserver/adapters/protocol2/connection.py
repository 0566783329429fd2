"""A socket of protocol 2. It keeps a session for each of its rooms, so each finds its own way to its room's node."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count

import msgspec

from gameserver.adapters.protocol2 import requests, updates
from gameserver.adapters.protocol2.link import Answered, Link, Sink
from gameserver.adapters.protocol2.messages import PARTY_MATCH, PLACE, Place, Refusal
from gameserver.adapters.session import Message, Session
from gameserver.adapters.streams import STREAM_READERS
from gameserver.game.refusals import Rejected
from gameserver.hub.codes import read_code
from gameserver.rooms.reasons import Reason

MAX_ROOMS_PER_SOCKET = 64
# So many events for one room may wait for an earlier `leave` to be answered.
MAX_BACKLOG = 64

_ENTERING = frozenset(["join", "watch"])
_DEPARTING = frozenset(["leave", "unwatch"])
_OF_THE_CONNECTION = frozenset([PLACE, PARTY_MATCH, "found_game", "stop_searching", "game_cancelled"])
_read_place = msgspec.msgpack.Decoder(Place).decode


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
            self._new_link(None).ask(event, arguments, self._pass_on(ack))
        elif event == "search_game":
            self._start_search(ack, arguments)
        elif event == "stop_searching":
            self._stop_search(ack, arguments)
        else:
            raise Rejected("unknown_event", event=event[:40])

    def take_seat(self, code: str) -> None:
        """The account has been seated there by something other than this socket's `join`."""
        link = self._rooms.get(code)
        if self._is_closed or (link is not None and link.place.code is not None and not link.place.watching):
            return
        is_full = link is None and len(self._links) >= MAX_ROOMS_PER_SOCKET
        if is_full and (finished := next((each for each in self._links if each.place.finished), None)):
            self._put_out(finished, "left")
        if link is not None or len(self._links) < MAX_ROOMS_PER_SOCKET:
            _join_unasked(self._link_to(code), {"room": code, "returning": True}, lambda answer: None)

    def put_out_banned(self) -> None:
        """The socket closes at once, sooner than its rooms could tell it, on this node or on another."""
        for link in list(self._links):
            self._put_out(link, "banned")

    def close(self) -> None:
        self._is_closed = True
        for link in list(self._links):
            self._drop(link)

    def realtime_session(self) -> Session | None:
        """The one that inputs go to, unless they have to wait behind other events."""
        return None if self._realtime is None or self._realtime.backlog else self._realtime.session

    def streams_beside(self, link: Link) -> bool:
        realtime = self._realtime
        if realtime is None or realtime is link or realtime.place.finished:
            return False
        return realtime.follows is None or realtime.follows != link.code

    # Rooms

    def _room_event(self, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        code = arguments[0].get("room") if arguments and type(arguments[0]) is dict else None
        if type(code) is not str or code not in self._rooms:
            request = requests.read(event, arguments)
            assert isinstance(request, requests.RoomRequest)
            code = read_code(request.room)
        link = self._link_to(code) if event in _ENTERING else self._rooms.get(code)
        if link is None and event == "leave":
            self._leave_from_outside(ack, code)
        elif link is None:
            raise Rejected("not_in_room")
        elif len(link.backlog) >= MAX_BACKLOG:
            raise Rejected("unavailable")
        elif event in _ENTERING:
            link.ask(event, arguments, self._pass_on(ack))
        elif event in _DEPARTING:
            link.ask(event, arguments, self._departure(link, self._pass_on(ack)))
        else:
            link.forward(ack, event, arguments)

    def _leave_from_outside(self, ack: int | None, code: str) -> None:
        """A seat can be given up with no return to it, as an HTTP caller does."""
        link = self._new_link(code)
        link.session.by_http = True
        finish = self._departure(link, self._pass_on(ack))

        def leave(answer: bytes | None) -> None:
            if _refusal_code(answer) is not None:
                finish(answer)
            else:
                link.ask("leave", [{"room": code}], lambda left: finish(left if _refusal_code(left) else b"{}"))

        link.ask("watch", [{"room": code}], leave)

    def _stream_event(self, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        if self._realtime is not None:
            self._realtime.forward(ack, event, arguments)
        elif event in ("ping", "input"):
            # A ping needs no room, and an input is owed an `input_refused`.
            self._sink.request(self.owner, ack, event, arguments)
        else:
            raise Rejected("not_in_room")

    # Searching

    def _start_search(self, ack: int | None, arguments: Sequence[object]) -> None:
        if self._search is not None:
            raise Rejected("already_searching")
        request = requests.read("search_game", arguments)
        assert isinstance(request, requests.SearchGame)
        link, pass_on = self._new_link(None), self._pass_on(ack)
        self._search, link.searching, link.loadout = link, True, request.loadout

        def begun(answer: bytes | None) -> None:
            if _refusal_code(answer) is not None:
                self._end_search(link)
            pass_on(answer)

        link.ask("search_game", arguments, begun)

    def _stop_search(self, ack: int | None, arguments: Sequence[object]) -> None:
        link, pass_on = self._search, self._pass_on(ack)
        requests.read("stop_searching", arguments)
        if link is None:
            raise Rejected("not_searching")
        # The client may search again without waiting for the answer.
        self._search = None

        def stopped(answer: bytes | None) -> None:
            if _refusal_code(answer) is not None and link.searching and self._search is None:
                self._search = link
            else:
                link.searching = False
            pass_on(answer)

        link.ask("stop_searching", (), self._departure(link, stopped))

    def _end_search(self, link: Link) -> None:
        link.searching = False
        if self._search is link:
            self._search = None

    def _join_found_room(self, searcher: Link, code: str) -> None:
        """The socket may be watching that room already, through a link that knows nothing of the search."""
        self._end_search(searcher)
        link = self._rooms.setdefault(code, searcher)
        link.code = code
        _join_unasked(link, {"room": code, "loadout": searcher.loadout}, partial(self._note_match_joined, code))

    def _follow_party(self, lobby: Link, join: dict[str, object]) -> None:
        """The socket stays in the lobby until it is in the match, so after a drop it returns there and is sent on."""
        if lobby.follows is not None:
            return
        code = str(join["room"])
        try:
            link = self._link_to(code)
        except Rejected:
            # The socket is full. The lobby asks again, so the client may still make space.
            return
        lobby.follows = code

        def joined(answer: bytes | None) -> None:
            if _refusal_code(answer) == "unavailable":
                lobby.follows = None
            else:
                self._leave_party_lobby(code)
                self._note_match_joined(code, answer)

        _join_unasked(link, join, joined)

    def _leave_party_lobby(self, match: str) -> None:
        for lobby in [link for link in self._links if link.follows == match and not link.is_put_out]:
            lobby.ask("leave", [{"room": lobby.code}], lambda answer: None)
            self._put_out(lobby, "matched")

    def _note_match_joined(self, code: str, answer: bytes | None) -> None:
        if _refusal_code(answer) is None:
            self._on_seated(self.owner.account, code)
        else:
            self._send([("stop_searching", answer)])

    # Links

    def _link_to(self, code: str) -> Link:
        if code not in self._rooms:
            self._rooms[code] = self._new_link(code)
        return self._rooms[code]

    def _new_link(self, code: str | None) -> Link:
        """Links do not keep each other's order, so a new one waits for the departures that make way for it."""
        if len(self._links) >= MAX_ROOMS_PER_SOCKET:
            raise Rejected("socket_full", limit=MAX_ROOMS_PER_SOCKET)
        departing = (other for other in self._links if other.departures)
        ahead = {other for other in departing if other.code == code or other is self._realtime}
        link = Link(self, self._sink, next(self._numbers), code, ahead)
        self._links[link] = None
        return link

    def _departure(self, link: Link, on_answer: Answered) -> Answered:
        link.departures += 1

        def departed(answer: bytes | None) -> None:
            link.departures -= 1
            on_answer(answer)
            if not link.departures:
                for other in list(self._links):
                    other.stop_waiting_for(link)

        return departed

    def _pass_on(self, ack: int | None) -> Answered:
        return lambda answer: None if ack is None else self._send([(ack, answer)])

    def _unlist(self, link: Link) -> None:
        self._end_search(link)
        if link.code is not None and self._rooms.get(link.code) is link:
            del self._rooms[link.code]
        if self._realtime is link:
            self._realtime = None

    def _drop(self, link: Link) -> None:
        if link in self._links:
            del self._links[link]
            self._unlist(link)
            link.close()

    def _put_out(self, link: Link, reason: Reason) -> None:
        """Its session lasts until the events that it has sent are answered."""
        if link.place.code is not None and not link.is_put_out:
            self._send([updates.gone_message(link.place.code, reason)])
        link.is_put_out = True
        self._unlist(link)
        if link.is_spent:
            self._drop(link)

    # Messages

    def deliver(self, link: Link, messages: Sequence[Message]) -> None:
        """Pass a session's messages on to the client, but for those that concern only the connection.

        A message may lead to an event that is refused at once, and so to another call of this.
        """
        held: list[Message] = []
        held_before, self._held = self._held, held
        try:
            for message in messages:
                name = message[0]
                if link not in self._links:
                    break
                if type(name) is int:
                    if not link.take_answer(name, message[1]):
                        held.append(message)
                elif link.is_put_out:
                    continue
                elif name in _OF_THE_CONNECTION:
                    self._take_own_message(link, message)
                else:
                    held.append(message)
        finally:
            self._held = held_before
        if held:
            self._send(held)
        if link.is_spent:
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
        elif name == PARTY_MATCH:
            self._follow_party(link, msgspec.json.decode(data or b""))
        elif name == "stop_searching":
            self._end_search(link)
            self._send([("stop_searching", b"{}")])
        elif link.place.code is not None:
            # The outbox says this in place of the messages of a room that the database has refused.
            self._send([updates.gone_message(link.place.code, "set_aside")])
            self._move(link, Place())

    def _move(self, link: Link, place: Place) -> None:
        link.place = place
        if place.code is None:
            self._realtime = None if self._realtime is link else self._realtime
            return
        link.code, self._rooms[place.code] = place.code, link
        if not place.watching:
            self._leave_party_lobby(place.code)
        if place.realtime and self._realtime is not link:
            # Snapshots name no room, so the socket cannot stay in the one before.
            if (before := self._realtime) is not None:
                self._put_out(before, "left" if before.place.finished else "away")
            self._realtime = link


def _join_unasked(link: Link, join: dict[str, object], on_answer: Answered) -> None:
    """The client does not know the code, so it cannot try again itself if the room's node is lost meanwhile."""

    def answered(answer: bytes | None) -> None:
        if _refusal_code(answer) == "interrupted":
            link.ask("join", [join], answered)
        else:
            on_answer(answer)

    link.ask("join", [join], answered)


def _refusal_code(answer: bytes | None) -> str | None:
    if answer is None or not answer.startswith(b'{"error":'):
        return None
    return msgspec.json.decode(answer, type=Refusal).code
