"""Turns each event of a client into calls of the hub."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

import msgspec
from msgspec.json import encode

from gameserver.adapters.entrance import Entrance
from gameserver.adapters.outbox import Outbox
from gameserver.adapters.placing import SEATING_EVENTS
from gameserver.adapters.protocol1 import requests, shapes
from gameserver.adapters.protocol1.channel import Channel
from gameserver.adapters.protocol1.messages import RoomCode
from gameserver.adapters.seating import check_watch, read_level, room_of, seat_of
from gameserver.adapters.session import Session
from gameserver.adapters.stake_terms import StakeTerms
from gameserver.adapters.streams import STREAM_READERS, take_input, take_other_event
from gameserver.game.actions import Action
from gameserver.game.refusals import Rejected
from gameserver.game.texts import Texts
from gameserver.hub.codes import read_code
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.hub import Hub
from gameserver.rooms import commands

MAX_DROPPED_ACCOUNTS = 50_000

_pack = msgspec.msgpack.Encoder().encode


class Adapter:
    """`Switchboard` says what each public method does."""

    def __init__(self, hub: Hub, outbox: Outbox, entrance: Entrance) -> None:
        self._hub = hub
        self._outbox = outbox
        self._entrance = entrance
        # Accounts whose socket dropped out of a room. Their next socket may still show it, even if the seat is gone.
        self._dropped: OrderedDict[int, None] = OrderedDict()

    def word(self, session: Session, refusal: Rejected, texts: Texts | None = None) -> bytes:
        own = self._entrance.default_texts if session.channel is None else session.channel.hosted.plugin.texts
        return (texts or own).refusal(refusal)

    def has_dropped(self, account: int) -> bool:
        return account in self._dropped

    # Events

    def request(self, session: Session, event: str, arguments: Sequence[object], now: float) -> bytes | None:
        if (channel := session.channel) is not None:
            plugin = channel.hosted.plugin
            if event in plugin.readers:
                self._move(session, channel.hosted, event, arguments, now)
                return None
            if plugin.realtime and event == "input":
                take_input(self._hub, session, channel.hosted, arguments, now)
                return None
        if event in STREAM_READERS:
            take_other_event(self._outbox, session, event, arguments, now)
            return None
        if event in requests.READERS:
            return self._core_event(session, requests.READERS[event].read(arguments), now)
        if channel is None and any(event in plugin.readers for plugin in self._entrance.plugins.values()):
            raise Rejected("not_in_room")
        raise Rejected("unknown_event", event=event[:40])

    def _move(self, session: Session, hosted: HostedRoom, event: str, arguments: Sequence[object], now: float) -> None:
        seat = seat_of(session, hosted)
        action = hosted.plugin.readers[event].read(arguments)
        try:
            packed = _pack(action)
        except OverflowError:
            raise Rejected("bad_argument", event=event, cause="an integer is wider than 64 bits") from None
        self._hub.run(hosted, commands.Act(seat, packed), now)

    def _core_event(self, session: Session, event: Action, now: float) -> bytes | None:
        match event:
            case requests.CreateGame():
                self._create(session, event, now)
            case requests.SearchGame():
                _check_free(session)
                self._entrance.search(session, event, now, lambda: self._move_on(session, now))
            case requests.StopSearching():
                self._entrance.stop_searching(session)
                self._outbox.send(session, "stop_searching")
            case requests.JoinRoom(code, loadout):
                self._join_by_code(session, read_code(code), loadout, now)
            case requests.WatchRoom(code):
                self._watch(session, code, now)
            case requests.LeaveRoom():
                self._leave(session, now)
            case requests.GetRoom():
                hosted = room_of(session)
                viewer = None if session.watching else seat_of(session, hosted)
                return self._hub.inspect(hosted, "player_info", lambda: shapes.describe(hosted.room, viewer), now)
            case _:
                return self._seated_event(session, event, now)
        return None

    def _seated_event(self, session: Session, event: Action, now: float) -> bytes | None:
        hub, hosted = self._hub, room_of(session)
        seat = seat_of(session, hosted)
        match event:
            case requests.Chat(text):
                hub.chat(hosted, seat, text, now)
            case requests.StartGame():
                hub.run(hosted, commands.Start(seat), now)
            case requests.GetActions():
                return hub.inspect(hosted, "legal_actions", lambda: shapes.legal_actions(hosted.room, seat), now)
            case requests.InviteBot(typed, loadout):
                level = read_level(hosted.plugin, typed)
                hub.run(hosted, commands.AddBot(seat, hosted.plugin.read_loadout(loadout), level), now)
            case requests.PauseGame(paused):
                hosted.room.check(commands.Pause(seat, paused))
                if paused != (hosted.room.record.paused_by is not None):
                    hub.run(hosted, commands.Pause(seat, paused), now)
        return None

    # Entering a room or a queue

    def stake_terms(self, session: Session, event: str, arguments: Sequence[object], now: float) -> StakeTerms | None:
        request = requests.READERS[event].read(arguments) if event in SEATING_EVENTS else None
        if isinstance(request, requests.JoinRoom):
            hosted = self._room_to_join(session, read_code(request.code))
            return self._entrance.terms_to_join(session, hosted, request.loadout, now)
        if not isinstance(request, requests.GameChoice):
            return None
        _check_free(session)
        return self._entrance.terms_to_choose(session, request, now, searching=event == "search_game")

    def _create(self, session: Session, choice: requests.GameChoice, now: float) -> None:
        _check_free(session)
        plugin, options, loadout = self._entrance.read_choice(session, choice, searching=False)
        hosted = self._hub.open_private_room(plugin, options, session.claimant, now)
        try:
            self._seat(session, hosted, loadout, now)
        except Rejected:
            self._hub.enforce(hosted, commands.Cancel(), now)
            raise
        self._outbox.send(session, "create_game", encode(RoomCode(hosted.code)))

    def _join_by_code(self, session: Session, code: str, given: dict[str, object] | None, now: float) -> None:
        hosted = self._room_to_join(session, code)
        self._seat(session, hosted, self._entrance.prepare_join(session, hosted, given, now), now)

    def _room_to_join(self, session: Session, code: str) -> HostedRoom:
        _check_free(session)
        hosted = self._entrance.room_to_join(session, code)
        _check_elsewhere(session, hosted)
        return hosted

    def _seat(self, session: Session, hosted: HostedRoom, loadout: bytes | None, now: float) -> None:
        self._move_on(session, now)
        Channel.of(self._hub, self._outbox, hosted).seat(session, loadout, now)

    def _watch(self, session: Session, code: str, now: float) -> None:
        _check_free(session)
        hosted = self._hub.find(code)
        _check_elsewhere(session, hosted)
        check_watch(hosted)
        self._move_on(session, now)
        Channel.of(self._hub, self._outbox, hosted).watch(session, now)

    # Leaving

    def _move_on(self, session: Session, now: float) -> None:
        """Going elsewhere after a match implies leaving its room."""
        self._exit(session, commands.Leave, now)
        session.shows_old_room, session.has_moved, session.found = False, True, None
        self._dropped.pop(session.account, None)

    def _exit(self, session: Session, how: type[commands.Leave | commands.Drop | commands.Hold], now: float) -> None:
        if not isinstance(channel := session.channel, Channel):
            return
        if session.watching or (how is not commands.Leave and _stays_connected(session, channel)):
            channel.part(session, now)
        else:
            self._hub.enforce(channel.hosted, how(seat_of(session, channel.hosted)), now)

    def _leave(self, session: Session, now: float) -> None:
        if session.channel is not None:
            self._exit(session, commands.Leave, now)
        elif not session.shows_old_room:
            self._leave_lost_seat(session, now)
        session.shows_old_room = False

    def _leave_lost_seat(self, session: Session, now: float) -> None:
        """A client that reconnects still shows its room. If that could be any of several, none is given up."""
        account = session.account
        has_dropped = account in self._dropped
        if session.has_moved and not has_dropped:
            raise Rejected("not_in_room")
        lost_seats = self.lost_seats(session)
        if not lost_seats and not has_dropped:
            raise Rejected("not_in_room")
        self._dropped.pop(account, None)
        session.has_moved = True
        if len(lost_seats) == 1 and self._hub.is_awake(lost_seats[0]):
            hosted = self._hub.find(lost_seats[0])
            seat = hosted.room.seats.held_by(account)
            assert seat is not None
            self._hub.enforce(hosted, commands.Leave(seat), now)

    def lost_seats(self, session: Session) -> list[str]:
        """The codes of the rooms in which the account holds a seat that it was cut off from."""
        hub, account = self._hub, session.account
        stored = [seat.code for seat in session.stored_seats if seat.cut_off and not hub.holds(seat.code)]
        return stored + hub.cut_off_from(account)

    # Connections that end, or change nodes

    def disconnect(self, session: Session, now: float) -> None:
        if session.search is not None:
            self._entrance.stop_searching(session)
        elif session.channel is not None and not session.watching:
            self._note_drop(session)
        self._exit(session, commands.Hold if session.returns else commands.Drop, now)

    def cut_off(self, sessions: Iterable[Session], now: float) -> None:
        seats: defaultdict[HostedRoom, list[int]] = defaultdict(list)
        for session in sessions:
            session.is_closed = True
            if (
                not isinstance(session.channel, Channel)
                or session.watching
                or _stays_connected(session, session.channel)
            ):
                self.disconnect(session, now)
            else:
                self._note_drop(session)
                seats[session.channel.hosted].append(seat_of(session, session.channel.hosted))
        for hosted, numbers in seats.items():
            self._hub.enforce(hosted, commands.Recover(0, cut_off=numbers), now)

    def come_back(self, session: Session, code: str, watching: bool, now: float) -> bool:
        with suppress(Rejected):
            hosted = self._hub.find(code)
            if watching:
                self._watch(session, code, now)
            elif Channel.of(self._hub, self._outbox, hosted).connects(session.account):
                self._outbox.send(session, "replaced")
                return True
            elif hosted.room.seats.number_of(session.account) is not None:
                self._join_by_code(session, code, None, now)
        return session.code == code

    def release(self, session: Session, now: float) -> None:
        _check_free(session)
        if session.events_waiting:
            raise Rejected("unavailable")
        if session.channel is not None:
            self._exit(session, commands.Leave, now)
            session.shows_old_room = False
        self._dropped.pop(session.account, None)

    def _note_drop(self, session: Session) -> None:
        self._dropped[session.account] = None
        if len(self._dropped) > MAX_DROPPED_ACCOUNTS:
            self._dropped.popitem(last=False)


def _stays_connected(session: Session, channel: Channel) -> bool:
    """Whether the account is at its seat by protocol 2 as well."""
    return channel.hosted.observers.connect(session.account, beside=channel)


def _check_free(session: Session) -> None:
    if session.search is not None:
        raise Rejected("already_searching")
    if session.channel is not None and session.channel.hosted.room.record.phase != "finished":
        raise Rejected("already_in_room")


def _check_elsewhere(session: Session, hosted: HostedRoom) -> None:
    if session.channel is not None and session.channel.hosted is hosted:
        raise Rejected("already_in_room")
