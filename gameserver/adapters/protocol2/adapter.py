"""Turns each event of a session into calls of the hub.

A socket's session is in one room at most: `Connection` keeps one for each. An HTTP request's session is in none. It
sends `watch` to reach the room's node and then its event, which is answered with the whole document.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import msgspec
from msgspec.json import encode

from gameserver.adapters.entrance import Entrance
from gameserver.adapters.outbox import Outbox
from gameserver.adapters.protocol2 import choices, document, requests, updates
from gameserver.adapters.protocol2.channel import Channel, Surroundings
from gameserver.adapters.protocol2.farewells import last_document
from gameserver.adapters.protocol2.moves import read_move
from gameserver.adapters.protocol2.party import Party
from gameserver.adapters.protocol2.polls import Polls
from gameserver.adapters.seating import room_of
from gameserver.adapters.session import Session
from gameserver.adapters.stake_terms import StakeTerms
from gameserver.adapters.streams import STREAM_READERS, take_input, take_other_event
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.game.texts import Texts
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.hub import Hub
from gameserver.rooms import commands
from gameserver.rooms.reasons import Reason

DONE = b"{}"
_MAY_CHANGE_STAKE = requests.SetOptions, requests.SetLoadout, requests.Rematch, requests.StartGame
_GONE_BY_REFUSAL: dict[str, Reason] = {
    "room_set_aside": "set_aside",
    "game_error": "game_error",
    "no_spectators": "removed",
}


class Adapter:
    """`Switchboard` says what each public method does."""

    def __init__(self, hub: Hub, outbox: Outbox, entrance: Entrance, visit_seconds: float) -> None:
        self.polls = Polls(outbox)
        self._hub = hub
        self._outbox = outbox
        self._entrance = entrance
        self._around = Surroundings(hub, outbox, self.polls, visit_seconds)
        hub.listen_to_seats(self._follow_if_needed)

    def word(self, session: Session, refusal: Rejected, texts: Texts | None = None) -> bytes:
        return (texts or session.texts or self._entrance.default_texts).refusal_with_fields(refusal)

    def channel_of(self, hosted: HostedRoom) -> Channel:
        return Channel.of(self._around, hosted)

    def listen_to_parties(self, listener: Callable[[Party], None]) -> None:
        """Have it told of each room that may have begun or ceased to search together. It must not change the hub."""
        self._hub.listen_to_seats(lambda hosted: listener(Party(hosted, self._around)))

    def _follow_if_needed(self, hosted: HostedRoom) -> None:
        """A player who is away is owed a last document, and one who polls must hear of their turn."""
        polled = self.polls.waiting
        if hosted.is_open and any(seat.lasting or seat.account in polled for seat in hosted.room.seats):
            self.channel_of(hosted)

    # Events

    def request(self, session: Session, event: str, arguments: Sequence[object], now: float) -> bytes:
        if event in STREAM_READERS:
            self._stream_event(session, event, arguments, now)
            return DONE
        request = requests.read(event, arguments)
        if type(request) is requests.Act:
            return self._move(session, request, now)
        if isinstance(request, requests.RoomRequest):
            return self._room_event(session, request, now)
        if isinstance(request, requests.CreateGame):
            return self._create(session, request, now)
        if isinstance(request, requests.SearchGame):
            self._check_choice(session, request)
            self._entrance.search(session, request, now, move_on=lambda: None)
        else:
            self._entrance.stop_searching(session)
        return DONE

    def _stream_event(self, session: Session, event: str, arguments: Sequence[object], now: float) -> None:
        if event != "input":
            take_other_event(self._outbox, session, event, arguments, now)
            return
        try:
            take_input(self._hub, session, room_of(session), arguments, now)
        except Rejected as refusal:
            # An input asks for no acknowledgement, so its refusal is an event.
            self._outbox.send(session, "input_refused", self.word(session, refusal))
            raise

    def _move(self, session: Session, request: requests.Act, now: float) -> bytes:
        hosted = self._room_of(session, request)
        if hosted.plugin.has_own_clock:
            # A deadline that has passed ends its prompt.
            self._hub.catch_up(hosted, now)
        if (move := read_move(hosted.room, _seat_of(session, hosted), request)) is not None:
            self._hub.run(hosted, move, now)
        return self._answer(session, hosted, now)

    def _room_event(self, session: Session, request: requests.RoomRequest, now: float) -> bytes:
        if isinstance(request, requests.Join):
            hosted = self._room_to_join(session, request, now)
            loadout = self._entrance.prepare_join(session, hosted, request.loadout, now)
            self.channel_of(hosted).seat(session, loadout, now)
            return self._answer(session, hosted, now)
        if isinstance(request, requests.Watch):
            self._watch(session, request.room, now)
            return DONE
        hosted = self._room_of(session, request)
        if isinstance(request, requests.GetRoom):
            return self._whole(session, hosted, now)
        if isinstance(request, requests.Unwatch | requests.Leave) and session.watching:
            self.channel_of(hosted).part(session, now)
            self._outbox.messages[session] += updates.out_of(hosted.code, "left")
            if isinstance(request, requests.Leave) and (seat := hosted.room.seats.held_by(session.account)) is not None:
                self._hub.enforce(hosted, commands.Remove(seat, "left"), now)
            return DONE
        if isinstance(request, requests.GetActions):
            return self._all_actions(session, hosted, now)
        self._seated_event(session, hosted, request, now)
        return self._answer(session, hosted, now, "left" if isinstance(request, requests.Leave) else None)

    def _seated_event(self, session: Session, hosted: HostedRoom, request: requests.RoomRequest, now: float) -> None:
        hub, seat = self._hub, _seat_of(session, hosted)
        match request:
            case requests.Chat():
                hub.chat(hosted, seat, request.text, now)
            case requests.Leave():
                hub.enforce(hosted, commands.Remove(seat, "left"), now)
            case requests.Unwatch():
                raise Rejected("not_watching")
            case requests.PauseGame():
                hosted.room.check(commands.Pause(seat, request.paused))
                if request.paused != (hosted.room.record.paused_by is not None):
                    hub.run(hosted, commands.Pause(seat, request.paused), now)
            case _:
                self._choose(session, hosted, seat, request, now)

    def _choose(self, session: Session, hosted: HostedRoom, seat: int, request: requests.Request, now: float) -> None:
        command = choices.command_for(self._hub, hosted, session, seat, request)
        if isinstance(command, commands.AskRematch):
            hosted.room.check(command)
            hosted.plugin.profiles.check(session.profiles.get(hosted.plugin.name))
            self._hub.prepare_rematch(hosted, session.claimant, now)
        if isinstance(command, commands.SearchTogether):
            hosted.room.check(command)
            self._hub.check_party(hosted, session.claimant, now)
        if command is not None:
            self._hub.run(hosted, command, now)

    def _room_of(self, session: Session, request: requests.RoomRequest) -> HostedRoom:
        hosted = self._hub.find(request.room) if session.by_http else room_of(session)
        session.texts = hosted.plugin.texts
        if session.by_http and not isinstance(request, requests.Leave):
            _check_game(session, hosted.plugin)
        return hosted

    # Answers

    def _answer(self, session: Session, hosted: HostedRoom, now: float, gone: Reason | None = None) -> bytes:
        """After an event that has taken place."""
        if not session.by_http:
            return DONE
        self._outbox.note_answer(hosted.id, session)
        if gone is None and hosted.room.record.closed_for_rematch and self._hub.is_awake(hosted.code):
            hosted = self._hub.find(hosted.code)
        if hosted.failure is not None:
            return encode(document.bare(hosted.room, "set_aside"))
        if gone is None and hosted.is_open:
            return self._whole(session, hosted, now)
        last = last_document(hosted.room, session.account, gone or hosted.room.record.closed_because, now)
        return self.channel_of(hosted).encode(last)

    def _whole(self, session: Session, hosted: HostedRoom, now: float) -> bytes:
        return self.channel_of(hosted).encode(self._whole_keys(session, hosted, now))

    def _whole_keys(self, session: Session, hosted: HostedRoom, now: float) -> document.Keys:
        room = hosted.room
        viewer = None if session.watching else room.seats.held_by(session.account)
        gone = room.why_gone(session.account) if viewer is None and session.by_http else None
        if viewer is None and gone is None and not room.record.policy.spectators:
            raise Rejected("no_spectators")

        def read() -> document.Keys:
            if gone is not None:
                return document.whole_for_outsider(room, gone, now)
            return document.whole(room, viewer, now, actions=session.wants_actions)

        return self._hub.inspect(hosted, "view", read, now)

    def _all_actions(self, session: Session, hosted: HostedRoom, now: float) -> bytes:
        seat = _seat_of(session, hosted)
        actions = self._hub.inspect(hosted, "legal_actions", lambda: document.all_actions(hosted.room, seat), now)
        keys = {"actions": msgspec.Raw(encode(actions))}
        if not session.by_http:
            return encode(keys)
        return self.channel_of(hosted).encode(self._whole_keys(session, hosted, now) | keys | {"more_actions": False})

    # Entering a room or a queue

    def stake_terms(self, session: Session, event: str, arguments: Sequence[object], now: float) -> StakeTerms | None:
        request = requests.read(event, arguments)
        if isinstance(request, requests.GameChoice):
            self._check_choice(session, request)
            return self._entrance.terms_to_choose(session, request, now, searching=event == "search_game")
        if isinstance(request, requests.Join):
            hosted = self._room_to_join(session, request, now)
            return self._entrance.terms_to_join(session, hosted, request.loadout, now)
        if (
            not isinstance(request, _MAY_CHANGE_STAKE)
            or not (hosted := self._room_of(session, request)).plugin.takes_stakes
        ):
            return None
        seat = _seat_of(session, hosted)
        return choices.terms_for(hosted, seat, choices.command_for(self._hub, hosted, session, seat, request))

    def _create(self, session: Session, choice: requests.CreateGame, now: float) -> bytes:
        self._check_choice(session, choice)
        plugin, options, loadout = self._entrance.read_choice(session, choice, searching=False)
        hosted = self._hub.open_private_room(plugin, options, session.claimant, now)
        try:
            self.channel_of(hosted).seat(session, loadout, now)
        except Rejected:
            self._hub.enforce(hosted, commands.Cancel(), now)
            raise
        return self._answer(session, hosted, now) if session.by_http else encode({"room": hosted.code})

    def _check_choice(self, session: Session, choice: requests.GameChoice) -> None:
        if session.search is not None:
            raise Rejected("already_searching")
        _check_game(session, self._entrance.game_of(choice))

    def _room_to_join(self, session: Session, request: requests.Join, now: float) -> HostedRoom:
        hosted = self._entrance.room_to_join(session, request.room)
        _check_game(session, hosted.plugin)
        if request.returning:
            self._hub.catch_up(hosted, now)
            if hosted.room.seats.held_by(session.account) is None:
                # If the room does not know the account, then the one that it sat in has closed and freed its code.
                raise Rejected("seat_lost", gone=hosted.room.why_gone(session.account) or "closed")
        return hosted

    def _watch(self, session: Session, code: str, now: float) -> None:
        hosted = self._hub.find(code)
        if not session.by_http:
            _check_game(session, hosted.plugin)
            if session.channel is not None and not session.watching:
                raise Rejected("already_in_room")
            self.channel_of(hosted).watch(session, now)
        elif hosted.room.seats.held_by(session.account) is not None and not hosted.plugin.realtime:
            self._hub.catch_up(hosted, now)
            if hosted.room.seats.held_by(session.account) is not None:
                self.channel_of(hosted).seat(session, None, now)
        self._hub.keep_awake(hosted.code, now)

    # Connections that end, or change nodes

    def disconnect(self, session: Session, now: float) -> None:
        self.polls.remove(session)
        if session.search is not None:
            self._entrance.stop_searching(session)
        if (lost := self._part(session, now)) is not None:
            hosted, seat = lost
            self._hub.enforce(hosted, commands.Hold(seat) if session.returns else commands.Drop(seat), now)

    def cut_off(self, sessions: Iterable[Session], now: float) -> None:
        seats: defaultdict[HostedRoom, list[int]] = defaultdict(list)
        for session in sessions:
            session.is_closed = True
            if (lost := self._part(session, now)) is not None:
                seats[lost[0]].append(lost[1])
            self.disconnect(session, now)
        for hosted, numbers in seats.items():
            self._hub.enforce(hosted, commands.Recover(0, cut_off=numbers), now)

    def come_back(self, session: Session, code: str, watching: bool, now: float) -> bool:
        """One that has no place there any more is told why, since the room's own word of it may have been lost."""
        reason: Reason = "closed"
        try:
            hosted = self._hub.find(code)
            if watching:
                self._watch(session, code, now)
            elif hosted.room.seats.held_by(session.account) is not None:
                self._room_event(session, requests.Join(room=code), now)
            else:
                reason = hosted.room.why_gone(session.account) or reason
        except Rejected as refusal:
            reason = _GONE_BY_REFUSAL.get(refusal.code, reason)
        if session.code != code:
            self._outbox.messages[session] += updates.out_of(code, reason)
        return True

    def release(self, session: Session, now: float) -> None:
        if session.search is not None:
            raise Rejected("already_searching")
        if session.channel is not None or session.events_waiting:
            raise Rejected("unavailable")

    def _part(self, session: Session, now: float) -> tuple[HostedRoom, int] | None:
        """Take the session out of its room. Gives the room and the seat if that was the seat's last connection."""
        channel = session.channel
        if not isinstance(channel, Channel) or not channel.part(session, now):
            return None
        return channel.hosted, _held_seat(channel.hosted, session.account)


def _held_seat(hosted: HostedRoom, account: int) -> int:
    number = hosted.room.seats.held_by(account)
    if number is None:
        raise Rejected("not_in_room")
    return number


def _seat_of(session: Session, hosted: HostedRoom) -> int:
    if session.watching:
        raise Rejected("spectator")
    return _held_seat(hosted, session.account)


def _check_game(session: Session, plugin: Plugin) -> None:
    session.texts = plugin.texts
    if plugin.realtime and session.by_http and not session.party:
        raise Rejected("turns_only")
    if plugin.realtime and session.in_other_realtime_room:
        raise Rejected("already_in_room")
