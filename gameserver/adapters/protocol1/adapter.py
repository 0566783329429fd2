"""Turns each event of a client into calls of the hub."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import cast

import msgspec
from msgspec.json import encode

from gameserver.adapters.outbox import Outbox
from gameserver.adapters.protocol1 import requests, shapes
from gameserver.adapters.protocol1.channel import Channel
from gameserver.adapters.session import Session
from gameserver.adapters.stake_terms import StakeTerms, TakenStake
from gameserver.bots.levels import LEVELS
from gameserver.game.actions import Action, ActionReader
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.game.texts import Texts
from gameserver.hub.codes import read_code
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.hub import Hub
from gameserver.hub.queue import Search
from gameserver.rooms import commands

MAX_DROPPED_ACCOUNTS = 50_000
# The events that lead to a new seat, now or after a search.
SEATING_EVENTS = frozenset(["create_game", "search_game", "join"])

_pack = msgspec.msgpack.Encoder().encode
_read_input = ActionReader(requests.Input).read


class _SearchReplies:
    """Tells a session how its search has ended."""

    __slots__ = ("_outbox", "_session")

    def __init__(self, session: Session, outbox: Outbox) -> None:
        self._session, self._outbox = session, outbox

    def match_found(self, code: str) -> None:
        self._session.search, self._session.found = None, code
        self._outbox.send(self._session, "found_game", encode({"code": code}))

    def search_replaced(self) -> None:
        self._session.search = None
        self._outbox.send(self._session, "stop_searching")


class Adapter:
    def __init__(self, hub: Hub, plugins: Mapping[str, Plugin], default_game: str) -> None:
        self.outbox = Outbox()
        self._hub = hub
        self._plugins = plugins
        self._default_game = default_game
        # Accounts whose socket dropped out of a room. Their next socket may still show it, even if the seat is gone.
        self._dropped: OrderedDict[int, None] = OrderedDict()

    @property
    def default_texts(self) -> Texts:
        plugin = self._plugins.get(self._default_game)
        return Texts({}, "en") if plugin is None else plugin.texts

    def texts_for(self, session: Session) -> Texts:
        return self.default_texts if session.channel is None else session.channel.hosted.plugin.texts

    def game_of(self, choice: requests.GameChoice) -> Plugin:
        name = self._default_game if choice.game is None else choice.game.strip().lower()
        if name not in self._plugins:
            raise Rejected("unknown_game", game=name[:40], games=", ".join(self._plugins))
        return self._plugins[name]

    def has_dropped(self, account: int) -> bool:
        return account in self._dropped

    # Events

    def request(self, session: Session, event: str, arguments: Sequence[object], now: float) -> bytes | None:
        """Carry out an event, and give the JSON of its acknowledgement if it has any. Raises `Rejected`."""
        if (channel := session.channel) is not None:
            plugin = channel.hosted.plugin
            if event in plugin.readers:
                self._move(session, channel.hosted, event, arguments, now)
                return None
            if plugin.realtime and event == "input":
                self._input(session, channel.hosted, arguments, now)
                return None
        if event in requests.STREAM_READERS:
            self._stream_event(session, event, arguments, now)
            return None
        if event in requests.READERS:
            return self._core_event(session, requests.READERS[event].read(arguments), now)
        if channel is None and any(event in plugin.readers for plugin in self._plugins.values()):
            raise Rejected("not_in_room")
        raise Rejected("unknown_event", event=event[:40])

    def _move(self, session: Session, hosted: HostedRoom, event: str, arguments: Sequence[object], now: float) -> None:
        seat = _seat_of(session, hosted)
        action = hosted.plugin.readers[event].read(arguments)
        try:
            packed = _pack(action)
        except OverflowError:
            raise Rejected("bad_argument", event=event, cause="an integer is wider than 64 bits") from None
        self._hub.run(hosted, commands.Act(seat, packed), now)

    def _input(self, session: Session, hosted: HostedRoom, arguments: Sequence[object], now: float) -> None:
        try:
            # An input is one object. Anything else takes the reader's longer way, to its refusal.
            is_object = len(arguments) == 1 and type(arguments[0]) is dict
            numbered = msgspec.convert(arguments[0], requests.Input) if is_object else _read_input(arguments)
            seat = _seat_of(session, hosted)
            sent = msgspec.convert(arguments[0], hosted.plugin.move_type, str_keys=True)
        except msgspec.ValidationError as error:
            raise Rejected("bad_argument", event="input", cause=error) from None
        self._hub.submit_input(hosted, seat, sent, (numbered.seq, numbered.seen, session.stream), now)

    def _stream_event(self, session: Session, event: str, arguments: Sequence[object], now: float) -> None:
        """The other events of a realtime room. They concern only the connection."""
        if event == "ping":
            ping = cast(requests.Ping, requests.STREAM_READERS[event].read(arguments))
            self.outbox.send_droppable("pong", [(session, encode(ping.time))])
            return
        if not _room_of(session).plugin.realtime:
            raise Rejected("unknown_event", event=event)
        confirm = cast(requests.Confirm, requests.STREAM_READERS[event].read(arguments))
        if session.stream is not None:
            session.stream.confirm(confirm.tick, now)

    def _core_event(self, session: Session, event: Action, now: float) -> bytes | None:
        match event:
            case requests.CreateGame():
                self._create(session, event, now)
            case requests.SearchGame():
                self._search(session, event, now)
            case requests.StopSearching():
                self._stop_searching(session)
                self.outbox.send(session, "stop_searching")
            case requests.JoinRoom(code, loadout):
                self._join_by_code(session, read_code(code), loadout, now)
            case requests.WatchRoom(code):
                self._watch(session, code, now)
            case requests.LeaveRoom():
                self._leave(session, now)
            case requests.GetRoom():
                hosted = _room_of(session)
                viewer = None if session.watching else _seat_of(session, hosted)
                return self._hub.inspect(hosted, "player_info", lambda: shapes.describe(hosted.room, viewer), now)
            case _:
                return self._seated_event(session, event, now)
        return None

    def _seated_event(self, session: Session, event: Action, now: float) -> bytes | None:
        hub, hosted = self._hub, _room_of(session)
        seat = _seat_of(session, hosted)
        match event:
            case requests.Chat(text):
                hub.chat(hosted, seat, text, now)
            case requests.StartGame():
                hub.run(hosted, commands.Start(seat), now)
            case requests.GetActions():
                return hub.inspect(hosted, "legal_actions", lambda: shapes.legal_actions(hosted.room, seat), now)
            case requests.InviteBot(typed, loadout):
                level = _read_level(hosted.plugin, typed)
                hub.run(hosted, commands.AddBot(seat, hosted.plugin.read_loadout(loadout), level), now)
            case requests.PauseGame(paused):
                hosted.room.check(commands.Pause(seat, paused))
                if paused != (hosted.room.record.paused_by is not None):
                    hub.run(hosted, commands.Pause(seat, paused), now)
        return None

    # Stakes

    def stake_terms(self, session: Session, event: str, arguments: Sequence[object], now: float) -> StakeTerms | None:
        """What must be taken before one of `SEATING_EVENTS`, if anything. Raises `Rejected` as the event would."""
        request = requests.READERS[event].read(arguments)
        if isinstance(request, requests.JoinRoom):
            return self._terms_to_join(session, read_code(request.code), request.loadout, now)
        assert isinstance(request, requests.GameChoice)
        _check_free(session)
        if not self.game_of(request).takes_stakes:
            return None
        plugin, options, loadout = self._read_choice(session, request)
        if isinstance(request, requests.CreateGame):
            return StakeTerms(plugin, options, loadout)
        if not plugin.has_standing_room:
            self._hub.check_search(plugin, options, session.claimant, now)
            return StakeTerms(plugin, options, loadout, is_dry_run=True)
        standing = self._hub.standing_room(plugin.name).room
        if standing.seats.held_by(session.account) is not None:
            return None
        return StakeTerms(plugin, standing.record.options, loadout, is_dry_run=True)

    def request_with_stake(
        self, session: Session, event: str, arguments: Sequence[object], now: float, taken: TakenStake
    ) -> bytes | None:
        """Carry out the event that a stake has been taken for. The caller returns a stake that no room claims."""
        code, plugin = taken.terms.code, taken.terms.plugin
        if code is not None and not self._hub.holds(code):
            # The room has closed meanwhile, or has fallen asleep.
            raise Rejected("unavailable")
        terms = self.stake_terms(session, event, arguments, now)
        if terms is None:
            # Another connection of the account has taken the seat meanwhile.
            return self.request(session, event, arguments, now)
        if terms != taken.terms:
            # The code is another room's by now, such as a standing room's next run, and that asks for something else.
            raise Rejected("unavailable")
        latest_profiles = session.profiles
        session.stake, session.profiles = taken.stake, {**latest_profiles, plugin.name: taken.profile}
        try:
            return self.request(session, event, arguments, now)
        finally:
            session.stake, session.profiles = None, latest_profiles

    def _terms_to_join(
        self, session: Session, code: str, given: dict[str, object] | None, now: float
    ) -> StakeTerms | None:
        if not self._room_to_join(session, code).plugin.takes_stakes:
            return None
        hosted, loadout = self._prepare_join(session, code, given, now)
        seats, number = hosted.room.seats, hosted.room.seats.number_of(session.account)
        if seats.held_by(session.account) is not None:
            return None
        if loadout is None and number is not None:
            # A player who comes back to an open table without a loadout plays with their old one.
            loadout = seats[number].loadout
        self._hub.keep_awake(code, now)
        return StakeTerms(hosted.plugin, hosted.room.record.options, loadout, code)

    # Entering a room or a queue

    def _read_choice(self, session: Session, choice: requests.GameChoice) -> tuple[Plugin, bytes, bytes | None]:
        """The game, the options and the loadout."""
        _check_free(session)
        plugin = self.game_of(choice)
        plugin.profiles.check(session.profiles.get(plugin.name))
        if isinstance(choice, requests.SearchGame) and plugin.has_standing_room and choice.options:
            raise Rejected("bad_options", cause=f"the standing room of {plugin.name} chooses its own")
        return plugin, plugin.read_options(choice.options), plugin.read_loadout(choice.loadout)

    def _create(self, session: Session, choice: requests.GameChoice, now: float) -> None:
        plugin, options, loadout = self._read_choice(session, choice)
        hosted = self._hub.open_private_room(plugin, options, session.claimant, now)
        try:
            self._seat(session, hosted, loadout, now)
        except Rejected:
            self._hub.enforce(hosted, commands.Cancel(), now)
            raise
        self.outbox.send(session, "create_game", encode({"code": hosted.code}))

    def _search(self, session: Session, choice: requests.GameChoice, now: float) -> None:
        plugin, options, loadout = self._read_choice(session, choice)
        replies = _SearchReplies(session, self.outbox)
        if plugin.has_standing_room:
            standing = self._hub.standing_room(plugin.name)
            self._move_on(session, now)
            session.loadout = loadout
            replies.match_found(standing.code)
            return
        policy = self._hub.check_search(plugin, options, session.claimant, now)
        self._move_on(session, now)
        session.loadout = loadout
        skill = session.skills.get(plugin.name, 0)
        session.search = Search(plugin, options, policy, session.account, skill, session.node, replies)
        self._hub.search(session.search, now)

    def _stop_searching(self, session: Session) -> None:
        if session.search is None:
            raise Rejected("not_searching")
        self._hub.stop_search(session.search)
        session.search = None

    def _join_by_code(self, session: Session, code: str, given: dict[str, object] | None, now: float) -> None:
        self._seat(session, *self._prepare_join(session, code, given, now), now)

    def _room_to_join(self, session: Session, code: str) -> HostedRoom:
        _check_free(session)
        if code == session.found and not self._hub.holds(code):
            raise Rejected("seat_expired")
        return self._hub.find(code)

    def _prepare_join(
        self, session: Session, code: str, given: dict[str, object] | None, now: float
    ) -> tuple[HostedRoom, bytes | None]:
        """The room and the loadout. Raises `Rejected`."""
        hosted = self._room_to_join(session, code)
        loadout = hosted.plugin.read_loadout(given) or (session.loadout if code == session.found else None)
        _check_elsewhere(session, hosted)
        if hosted.room.seats.held_by(session.account) is None:
            hosted.plugin.profiles.check(session.profiles.get(hosted.plugin.name))
        self._hub.prepare_join(hosted, session.claimant, now)
        return hosted, loadout

    def _seat(self, session: Session, hosted: HostedRoom, loadout: bytes | None, now: float) -> None:
        self._move_on(session, now)
        Channel.of(self._hub, self.outbox, hosted).seat(session, loadout, now)

    def _watch(self, session: Session, code: str, now: float) -> None:
        _check_free(session)
        hosted = self._hub.find(code)
        _check_elsewhere(session, hosted)
        channel = Channel.of(self._hub, self.outbox, hosted)
        channel.check_watch()
        self._move_on(session, now)
        channel.watch(session, now)

    # Leaving

    def _move_on(self, session: Session, now: float) -> None:
        """Going elsewhere after a match implies leaving its room."""
        self._exit(session, commands.Leave, now)
        session.shows_old_room, session.has_moved, session.found = False, True, None
        self._dropped.pop(session.account, None)

    def _exit(self, session: Session, how: type[commands.Leave | commands.Drop | commands.Hold], now: float) -> None:
        if (channel := session.channel) is None:
            return
        if session.watching:
            channel.stop_watching(session, now)
        else:
            self._hub.enforce(channel.hosted, how(_seat_of(session, channel.hosted)), now)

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
            self._stop_searching(session)
        elif session.channel is not None and not session.watching:
            self._note_drop(session)
        self._exit(session, commands.Hold if session.returns else commands.Drop, now)

    def cut_off(self, sessions: Iterable[Session], now: float) -> None:
        """These connections were lost with their node, through no fault of the players."""
        seats: defaultdict[HostedRoom, list[int]] = defaultdict(list)
        for session in sessions:
            session.is_closed = True
            if session.channel is None or session.watching:
                self.disconnect(session, now)
            else:
                self._note_drop(session)
                seats[session.channel.hosted].append(_seat_of(session, session.channel.hosted))
        for hosted, numbers in seats.items():
            self._hub.enforce(hosted, commands.Recover(0, cut_off=numbers), now)

    def come_back(self, session: Session, code: str, watching: bool, now: float) -> bool:
        """Put a connection back in a room that has changed nodes. False if it has no place there any more."""
        with suppress(Rejected):
            hosted = self._hub.find(code)
            if watching:
                self._watch(session, code, now)
            elif Channel.of(self._hub, self.outbox, hosted).has_player(session.account):
                self.outbox.send(session, "replaced")
                return True
            elif hosted.room.seats.number_of(session.account) is not None:
                self._join_by_code(session, code, None, now)
        return session.code == code

    def release(self, session: Session, now: float) -> None:
        """Let a connection go to another node's room or queue. Raises `Rejected` if it is busy here."""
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


def _room_of(session: Session) -> HostedRoom:
    if session.channel is None:
        raise Rejected("not_in_room")
    return session.channel.hosted


def _seat_of(session: Session, hosted: HostedRoom) -> int:
    number = hosted.room.seats.number_of(session.account)
    if number is None or session.watching:
        raise Rejected("spectator")
    return number


def _check_free(session: Session) -> None:
    if session.search is not None:
        raise Rejected("already_searching")
    if session.channel is not None and session.channel.hosted.room.record.phase != "finished":
        raise Rejected("already_in_room")


def _check_elsewhere(session: Session, hosted: HostedRoom) -> None:
    if session.channel is not None and session.channel.hosted is hosted:
        raise Rejected("already_in_room")


def _read_level(plugin: Plugin, typed: str | None) -> str | None:
    if typed is None:
        return None
    level = typed.strip().lower()
    if plugin.realtime:
        raise Rejected("bad_argument", event="add_bot", cause="realtime bots have no level")
    if level not in LEVELS:
        raise Rejected("bad_argument", event="add_bot", cause=f"the levels are {', '.join(LEVELS)}")
    return level
