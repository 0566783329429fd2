"""Follows one room for its sockets and its HTTP callers, and for players of protocol 2 who are away."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from gameserver.adapters.outbox import Outbox
from gameserver.adapters.protocol2 import departures, document, updates
from gameserver.adapters.protocol2.document import Keys
from gameserver.adapters.protocol2.farewells import farewell
from gameserver.adapters.protocol2.follower import Follower
from gameserver.adapters.protocol2.followers import Followers
from gameserver.adapters.protocol2.polls import Polls
from gameserver.adapters.protocol2.ratings_to_come import RatingsToCome
from gameserver.adapters.protocol2.step import Step
from gameserver.adapters.protocol2.visits import Visits
from gameserver.adapters.seating import check_watch, join_for
from gameserver.adapters.session import Session
from gameserver.adapters.snapshots import Snapshots, Viewer
from gameserver.game.refusals import Rejected
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.hub import Hub
from gameserver.rooms import commands, events
from gameserver.rooms.commands import Command

_ADMITTING = commands.Join, commands.Begin, commands.Cancel
_encode = msgspec.json.Encoder().encode


class Surroundings(NamedTuple):
    """What every channel needs."""

    hub: Hub
    outbox: Outbox
    polls: Polls
    visit_seconds: float


class Channel:
    """Once it is subscribed, it stays until its room leaves memory."""

    __slots__ = (
        "_around",
        "_followers",
        "_known_viewers",
        "_moving_on",
        "_newcomers",
        "_ratings",
        "_snapshots",
        "_step",
        "hosted",
        "visits",
    )

    def __init__(self, around: Surroundings, hosted: HostedRoom) -> None:
        self.hosted = hosted
        self.visits = Visits(around.hub, around.visit_seconds, self._end_visit)
        self.visits.follow(hosted.room)
        self._around = around
        self._followers = Followers()
        # These get the whole document with the next step. Each has its account, or None if it is to watch.
        self._newcomers: dict[Session, int | None] = {}
        self._moving_on: list[Session] = []  # They go on to the next room under this code.
        self._step = Step()
        self._ratings: RatingsToCome | None = None
        self._known_viewers: list[Viewer] | None = None
        is_realtime = hosted.plugin.realtime
        self._snapshots = Snapshots(around.hub, around.outbox, hosted, self._viewers) if is_realtime else None

    @classmethod
    def of(cls, around: Surroundings, hosted: HostedRoom) -> "Channel":
        for observer in hosted.observers.all:
            if type(observer) is cls:
                return observer
        channel = cls(around, hosted)
        around.hub.subscribe(hosted, channel)
        return channel

    @property
    def keeps_awake(self) -> bool:
        return bool(self._followers or self.visits.until or self._newcomers)

    @property
    def spectators(self) -> int:
        return len(self._followers.sessions_of(None))

    def connects(self, account: int) -> bool:
        seats = self.hosted.room.seats
        number = seats.held_by(account)
        return (number is not None and seats[number].visited) or bool(self._followers.sessions_of(account))

    def sessions_of(self, account: int) -> list[Session]:
        return list(self._followers.sessions_of(account))

    @property
    def encode(self) -> updates.Encode:
        return _encode if self._ratings is None else self._ratings.encode

    # Sessions that come and go

    def seat(self, session: Session, loadout: bytes | None, now: float) -> None:
        """Join the room, beside any other connection of the account. The session may be watching it."""
        hosted, room = self.hosted, self.hosted.room
        number = room.seats.held_by(session.account)
        if session.by_http and number is not None and room.hides_requests:
            return
        # A realtime room must hear of each new connection, whose inputs are numbered afresh.
        is_there = number is not None and room.seats[number].lasting and room.seats[number].absence is None
        if is_there and not room.plugin.realtime:
            if not session.by_http:
                self._show(session, session.account, now)
            elif number is not None and not room.seats[number].visited:
                self._around.hub.run(hosted, commands.Visit(number, begins=True), now)
        else:
            join = join_for(session, hosted, loadout, lasting=True)
            self._newcomers = {} if session.by_http else {session: session.account}
            try:
                self._around.hub.join(hosted, join, now)
            finally:
                self._newcomers = {}
        if session.by_http:
            self.visits.prolong(session.account, now)
        self._show_world(session, now)

    def watch(self, session: Session, now: float) -> None:
        check_watch(self.hosted)
        self._show(session, None, now)
        self._show_world(session, now)

    def part(self, session: Session, now: float) -> bool:
        """Take the session out, and tell whether its account has thereby lost its last connection to its seat."""
        was_seated = not session.watching
        self._release(session)
        self._around.hub.note_departure(self.hosted, now)
        return was_seated and not self.connects(session.account) and not self._is_connected_elsewhere(session.account)

    def _show(self, session: Session, account: int | None, now: float) -> None:
        """Greet a session between two steps."""
        hub, room = self._around.hub, self.hosted.room
        follower = Follower(account, actions=session.wants_actions)
        whole, messages = hub.inspect(self.hosted, "view", lambda: updates.greet(room, follower, now, self.encode), now)
        self._add(session, account, whole)
        self._around.outbox.messages[session] += messages

    def _show_world(self, session: Session, now: float) -> None:
        if session.channel is self and self._snapshots is not None:
            viewer = None if session.watching else self.hosted.room.seats.number_of(session.account)
            self._snapshots.greet(viewer, session, now)

    def _add(self, session: Session, account: int | None, whole: Keys) -> None:
        self._remove(session)
        self._known_viewers = None
        self._followers.add(session, account, whole)
        session.channel, session.watching, session.stream = self, account is None, None

    def _remove(self, session: Session) -> None:
        if session.channel is self:
            self._followers.remove(session)
            self._known_viewers = None

    def _release(self, session: Session) -> None:
        self._remove(session)
        session.channel = session.stream = None
        self._around.outbox.note_departure(self.hosted.id, session)

    def _is_connected_elsewhere(self, account: int) -> bool:
        return self.hosted.observers.connect(account, beside=self)

    def _end_visit(self, account: int, now: float) -> None:
        hub, hosted = self._around.hub, self.hosted
        number = hosted.room.seats.held_by(account)
        if number is not None:
            has_socket = bool(self._followers.sessions_of(account)) or self._is_connected_elsewhere(account)
            hub.enforce(hosted, commands.Visit(number, begins=False) if has_socket else commands.Drop(number), now)
        hub.note_departure(hosted, now)

    # As the room's observer

    def notify(self, event: events.Event) -> None:
        updates.hear(self.hosted.room, event, self._step)

    def prepare(self, command: Command | None) -> None:
        room, step = self.hosted.room, self._step
        if command is not None and type(command) is not commands.Act:
            step.changes_room = True
            if type(command) is commands.Recover:
                self.visits.prolong_all(room.record.now)
        if step.ends_match and room.record.policy.rated:
            self._ratings = RatingsToCome()
        if type(command) is commands.Rated:
            self._fill_in_ratings()
        if step.changes_room:
            departures.prepare(room, self._followers, self._around.polls.waiting, step, self.encode)
        if room.record.phase != "closed" and (command is not None or step.changes_room or step.said):
            updates.update(room, self._staying(), step, self.encode)
        if step.ticked and self._snapshots is not None and self._followers:
            self._snapshots.prepare_tick()
        # Before a join, the room may have to run what is due, or free a seat.
        if self._newcomers and type(command) in _ADMITTING:
            for session, account in self._newcomers.items():
                updates.welcome(room, session, account, step, self.encode)

    def _viewers(self) -> list[Viewer]:
        """They are the same from tick to tick, until the seats or the followers change."""
        room, step = self.hosted.room, self._step
        if self._known_viewers is not None and not step.changes_room and not step.leaving:
            return self._known_viewers
        viewers = [(each.viewer(room), session) for each in self._staying() for session in each.sessions]
        self._known_viewers = None if step.changes_room or step.leaving else viewers
        return viewers

    def _staying(self) -> Iterable[Follower]:
        """Those whom the step has not let go so far."""
        if not self._step.leaving:
            return self._followers
        leaving = set(self._step.leaving)
        return [follower for follower in self._followers if leaving.isdisjoint(follower.sessions)]

    def _fill_in_ratings(self) -> None:
        result = document.result_of(self.hosted.room)
        if self._ratings is not None:
            self._ratings.fill_in(result)
            self._ratings = None
            for follower in self._followers:
                follower.keys["result"] = result

    def commit(self) -> None:
        hosted, (hub, outbox, polls, _) = self.hosted, self._around
        step, self._step = self._step, Step()
        messages = outbox.messages
        for follower, keys, view, sessions, update in step.updates:
            follower.keys |= keys
            follower.view = view
            for session in sessions:
                messages[session] += update
        for session, message in step.messages:
            messages[session].append(message)
        if self._snapshots is not None:
            self._snapshots.commit()
        if step.changes_room or step.leaving:
            self._commit_comings_and_goings(step)
        for each in step.farewells:
            hub.store_farewell(hosted, each)
            polls.nudge(each.account)
        if polls.waiting and hosted.room.record.paused_by is None:
            for number in hosted.room.match.engine.acting:
                polls.nudge(hosted.room.seats[number].account or 0)

    def _commit_comings_and_goings(self, step: Step) -> None:
        self._known_viewers = None
        for session, account, whole in step.greeted:
            self._add(session, account, whole)
            del self._newcomers[session]
        for session in step.leaving:
            self._release(session)
            self._newcomers.pop(session, None)
        self.visits.follow(self.hosted.room)
        if self.hosted.room.record.phase == "closed":
            self._moving_on = self._followers.sessions
            for session in self._moving_on:
                self._release(session)

    def roll_back(self) -> None:
        if self._step.ends_match:
            self._ratings = None
        self._step = Step()
        if self._snapshots is not None:
            self._snapshots.roll_back()

    def abandon(self) -> None:
        room, step = self.hosted.room, Step()
        sessions = self._followers.sessions
        updates.send_away(room.record.code, dict.fromkeys([*sessions, *self._newcomers]), "set_aside", step)
        for seat in room.seats.players if room.record.seconds_played is None else ():
            if seat.account is not None and seat.lasting and not self._followers.sessions_of(seat.account):
                self._around.hub.store_farewell(
                    self.hosted, farewell(room, seat.account, document.bare(room, "set_aside"))
                )
                self._around.polls.nudge(seat.account)
        for session, message in step.messages:
            self._around.outbox.messages[session].append(message)
        for session in step.leaving:
            self._release(session)

    def follow(self, next_run: HostedRoom | None, now: float) -> None:
        loadouts = {seat.account: seat.loadout for seat in self.hosted.room.seats}
        for session in self._moving_on:
            if next_run is not None and next_run.room.record.phase == "playing" and next_run.is_open:
                channel = Channel.of(self._around, next_run)
                with suppress(Rejected):
                    if session.watching:
                        channel.watch(session, now)
                    elif not next_run.plugin.takes_stakes:
                        channel.seat(session, loadouts[session.account], now)
            if session.channel is None:
                self._around.outbox.messages[session] += updates.out_of(self.hosted.code, "closed")

    def follow_rematch(self, rematch: HostedRoom, now: float) -> None:
        channel, has_spectators = Channel.of(self._around, rematch), rematch.room.record.policy.spectators
        for session in self._moving_on:
            if has_spectators or not session.watching:
                channel._newcomers[session] = None if session.watching else session.account
            else:
                self._around.outbox.messages[session] += updates.out_of(self.hosted.code, "closed")
        connected = {session.account for session in self._moving_on if not session.watching}
        for number, seat in enumerate(rematch.room.seats):
            # One who was there only by protocol 1 has the time of one visit to show up.
            if seat.absence is None and not seat.visited and seat.account not in connected:
                self._around.hub.enforce(rematch, commands.Visit(number, begins=True), now)

    def heard_within(self, seconds: float) -> bool:
        seated = (follower for follower in self._followers if follower.account is not None)
        return all(session.peer.heard_within(seconds) for follower in seated for session in follower.sessions)
