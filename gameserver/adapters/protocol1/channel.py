"""Follows one room, and turns its events into messages for the sessions that are in it."""

import logging
from contextlib import suppress

from msgspec.json import encode

from gameserver.adapters.notices import Notice, notice_messages
from gameserver.adapters.outbox import Outbox
from gameserver.adapters.protocol1 import shapes
from gameserver.adapters.protocol1.audience import Audience
from gameserver.adapters.protocol1.tick_updates import TickUpdates
from gameserver.adapters.protocol1.turn_updates import TurnUpdates
from gameserver.adapters.seating import join_for
from gameserver.adapters.session import Message, Session
from gameserver.adapters.snapshots import Snapshots
from gameserver.game.announcements import Line
from gameserver.game.refusals import Rejected
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.hub import Hub
from gameserver.rooms import events
from gameserver.rooms.commands import Command

log = logging.getLogger(__name__)


class Channel:
    """It is subscribed to its room for as long as a session is there."""

    __slots__ = ("_audience", "_closed_on", "_hub", "_outbox", "_snapshots", "_updates", "hosted")

    keeps_awake = True

    def __init__(self, hub: Hub, outbox: Outbox, hosted: HostedRoom) -> None:
        self.hosted = hosted
        self._hub = hub
        self._outbox = outbox
        self._audience = Audience()
        updates = self._updates = (TickUpdates if hosted.plugin.realtime else TurnUpdates)(self._audience)
        self._snapshots: Snapshots | None = None
        if isinstance(updates, TickUpdates):
            self._snapshots = Snapshots(hub, outbox, hosted, lambda: updates.viewers_of_tick(hosted.room))
        self._closed_on: list[Session] = []  # Those that were there as the room closed.

    @classmethod
    def of(cls, hub: Hub, outbox: Outbox, hosted: HostedRoom) -> "Channel":
        """The room's channel, or a new one."""
        subscribed = (observer for observer in hosted.observers.all if isinstance(observer, cls))
        return next(subscribed, None) or cls(hub, outbox, hosted)

    @property
    def spectators(self) -> int:
        return len(self._audience.watchers)

    def connects(self, account: int) -> bool:
        return account in self._audience.players

    # Sessions that come and go

    def seat(self, session: Session, loadout: bytes | None, now: float) -> None:
        """Join the room. The session takes the place of any other of its account."""
        hosted, players, account = self.hosted, self._audience.players, session.account
        join = join_for(session, hosted, loadout, lasting=False)
        replaced = players.get(account)
        self._subscribe()
        players[account], session.channel, session.watching = session, self, False
        self._audience.seats_changed()
        try:
            self._hub.join(hosted, join, now)
        except Rejected:
            session.channel = None
            players.pop(account, None)
            self._audience.seats_changed()
            if replaced is not None and hosted.is_open:
                players[account] = replaced
            elif replaced is not None:
                self._send_away(replaced, "game_cancelled")
            self._unsubscribe_if_empty(now)
            raise
        if replaced is not None:
            self._send_away(replaced, "replaced")
        self._show_world(session, hosted.room.seats.number_of(account), now)

    def watch(self, session: Session, now: float) -> None:
        greeting = self._hub.inspect(self.hosted, "the spectators' view", lambda: self._greet_spectator(now), now)
        self._subscribe()
        self._audience.watchers[session], session.channel, session.watching = None, self, True
        self._outbox.messages[session] += greeting
        self._show_world(session, None, now)

    def part(self, session: Session, now: float) -> None:
        """Take out a spectator, or a player whose account stays connected in another way."""
        self._release(session)
        self._unsubscribe_if_empty(now)

    def _greet_spectator(self, now: float) -> list[Message]:
        room = self.hosted.room
        if room.record.phase == "lobby":
            return [("users_waiting", encode(room.seats.headcount))]
        try:
            return self._whole_match(None, now)
        except Exception:
            log.exception("Room %s: the spectators' view of %s failed", self.hosted.code, room.plugin.name)
            raise Rejected("game_error") from None

    def _whole_match(self, viewer: int | None, now: float) -> list[Message]:
        room = self.hosted.room
        messages: list[Message] = [("start_game", None), ("game_update", self._updates.whole(room, viewer, now))]
        if room.record.phase == "finished":
            messages.append(("game_ended", shapes.ending(room)))
        return messages

    def _show_world(self, session: Session, viewer: int | None, now: float) -> None:
        if session.channel is self and self._snapshots is not None:
            self._snapshots.greet(viewer, session, now)

    def _subscribe(self) -> None:
        if self not in self.hosted.observers.all:
            self._hub.subscribe(self.hosted, self)

    def _unsubscribe_if_empty(self, now: float) -> None:
        if not self._audience:
            self._hub.unsubscribe(self.hosted, self, now)

    def _send_away(self, session: Session, event: str) -> None:
        self._outbox.send(session, event)
        self._release(session)

    def _release(self, session: Session) -> None:
        audience = self._audience
        audience.watchers.pop(session, None)
        if audience.players.get(session.account) is session:
            del audience.players[session.account]
            audience.seats_changed()
        session.channel = session.stream = None
        session.shows_old_room = True
        self._outbox.note_departure(self.hosted.id, session)

    # As the room's observer

    def notify(self, event: events.Event) -> None:
        if type(event) is events.MatchChanged:
            self._updates.show_changes(self.hosted.room, event.changes, event.announcements)
            return
        room, audience, updates = self.hosted.room, self._audience, self._updates
        if type(event) is events.Ticked and self._snapshots is not None:
            self._snapshots.prepare_tick()
            return
        # The two frequent events above never come first after a change to the seats. Any other may.
        audience.seats_changed()
        match event:
            case events.MatchStarting():
                audience.broadcast(room, "start_game")
            case events.MatchSetUp(changes, announcements):
                updates.show_start(room, changes, announcements)
            case events.TooFewRemain(changes, announcements):
                updates.show_last_changes(room, changes, announcements)
            case events.MatchAborted(changes, announcements):
                updates.show_changes(room, changes, announcements)
            case events.MatchEnded(changes, announcements):
                updates.show_changes(room, changes, announcements)
                audience.broadcast(room, "game_ended", shapes.ending(room))
            case events.PauseChanged(paused, number):
                update = {"paused": paused, "paused_by": room.seats[number].name}
                audience.broadcast(room, "game_update", encode(update))
            case events.Chatted(number, text, to):
                audience.send_to(room, to, "chat", shapes.players_line(room.seats[number].name, text))
            case events.Noted(line):
                audience.announce(room, [line])
            case events.Announced(announcements):
                audience.announce(room, announcements)
            case _:
                self._notify_of_seats(event)

    def _notify_of_seats(self, event: events.Event) -> None:
        room, audience = self.hosted.room, self._audience
        match event:
            case events.SeatTaken(name):
                if room.record.policy.has_leader:
                    audience.broadcast(room, "users_waiting", encode(room.seats.headcount))
                audience.announce(room, [Line("player_joined", {"player": name})])
            case events.SeatFreed():
                audience.broadcast(room, "users_waiting", encode(room.seats.headcount))
            case events.LeadPassed(number):
                audience.announce(room, [Line("new_leader", {"player": room.seats[number].name})])
                audience.send(audience.at_seat(room, number), "game_owner")
            case events.PlayerReturned(number, missed):
                for session in audience.at_seat(room, number):
                    audience.staged += [(session, message) for message in self._greet_player(number)]
                    audience.staged += [(session, ("chat", shapes.stored_line(room, line))) for line in missed]
            case events.PlayerExpelled(account) if account in audience.players:
                audience.send([audience.players[account]], "game_cancelled")
            case events.PlayerGone(account, "removed") if account in audience.players:
                notice = Notice("removed", room.plugin.texts.render("removed_by_operator", {}))
                audience.staged += [(audience.players[account], message) for message in notice_messages(notice, 1)]
            case events.PlayerDisconnected(account) if account in audience.players:
                audience.let_go([audience.players[account]])
            case events.RoomClosed(cancelled):
                if cancelled:
                    audience.broadcast(room, "game_cancelled")
                self._closed_on = [*audience.players.values(), *audience.watchers]
                audience.let_go(self._closed_on)

    def _greet_player(self, number: int) -> list[Message]:
        room = self.hosted.room
        if room.record.phase != "lobby":
            return self._whole_match(number, room.record.now)
        if not room.record.policy.has_leader:
            return []
        count: Message = "users_waiting", encode(room.seats.headcount)
        return [count, ("game_owner", None)] if room.seats[number] is room.leader else [count]

    def prepare(self, command: Command | None) -> None:
        """Each event has had its messages made. But new options may have brought a policy with no spectators."""
        audience = self._audience
        if audience.watchers and not self.hosted.room.record.policy.spectators:
            audience.send(list(audience.watchers), "game_cancelled")
            audience.let_go(list(audience.watchers))

    def commit(self) -> None:
        audience, outbox = self._audience, self._outbox
        if self._snapshots is not None:
            self._snapshots.commit()
        messages = outbox.messages
        for session, message in audience.staged:
            messages[session].append(message)
        audience.staged.clear()
        if audience.leaving:
            for session in audience.leaving:
                self._release(session)
            audience.leaving.clear()
            self._unsubscribe_if_empty(self.hosted.room.record.now)

    def roll_back(self) -> None:
        self._audience.staged.clear()
        self._audience.leaving.clear()
        self._audience.seats_changed()
        if self._snapshots is not None:
            self._snapshots.roll_back()
        self._updates.roll_back()

    def abandon(self) -> None:
        for session in [*self._audience.players.values(), *self._audience.watchers]:
            self._send_away(session, "game_cancelled")
        self._unsubscribe_if_empty(self.hosted.room.record.now)

    def follow(self, next_run: HostedRoom | None, now: float) -> None:
        loadouts = {seat.account: seat.loadout for seat in self.hosted.room.seats}
        for session in self._closed_on:
            if next_run is not None and next_run.room.record.phase == "playing" and next_run.is_open:
                channel = Channel.of(self._hub, self._outbox, next_run)
                with suppress(Rejected):
                    if session.watching:
                        channel.watch(session, now)
                    elif next_run.plugin.takes_stakes:
                        # Chips leave a profile only at their owner's request.
                        self._outbox.send(session, "chat", shapes.system_line(next_run.room, "stake_needed", {}))
                    else:
                        channel.seat(session, loadouts[session.account], now)
            if session.channel is None:
                self._outbox.send(session, "game_cancelled")

    def follow_rematch(self, rematch: HostedRoom, now: float) -> None:
        """Protocol 1 has none."""

    def heard_within(self, seconds: float) -> bool:
        return all(session.peer.heard_within(seconds) for session in self._audience.players.values())
