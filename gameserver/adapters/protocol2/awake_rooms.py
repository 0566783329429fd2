"""An account's rooms that are awake, as its HTTP requests ask after them."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec

from gameserver.adapters.protocol2 import document
from gameserver.adapters.protocol2.channel import Channel
from gameserver.adapters.protocol2.polls import Polls
from gameserver.adapters.protocol2.visits import Visits
from gameserver.game.refusals import Rejected
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.hub import Hub
from gameserver.rooms.commands import Join


class Sighting(msgspec.Struct, array_like=True):
    """A room in which the caller holds a seat."""

    code: str
    game: str
    phase: str
    your_turn: bool
    document: bytes | None = None
    """If documents were asked for, and it is the caller's turn."""


class Sightings:
    """What one look has seen. It may be shown only after the next commit."""

    def __init__(self, seen: list[tuple[HostedRoom, Sighting]]) -> None:
        self._seen = seen

    def stored(self) -> list[Sighting]:
        """Call it after that commit. It leaves out each room whose part the database has refused."""
        return [sighting for hosted, sighting in self._seen if hosted.failure is None]


class AwakeRooms:
    """It reads rooms and prolongs their visits. It journals nothing but a caller's coming to an arranged lobby."""

    def __init__(self, hub: Hub, polls: Polls, channel_of: Callable[[HostedRoom], Channel]) -> None:
        self._hub = hub
        self._polls = polls
        self._channel_of = channel_of
        hub.listen_to_seats(self._nudge_movers)

    def look(self, account: int, now: float, *, documents: bool) -> Sightings:
        rooms = self._hub.rooms_of(account)
        return Sightings([(hosted, self._sight(hosted, account, now, documents=documents)) for hosted in rooms])

    def come_to_lobbies(self, account: int, now: float) -> None:
        """Whoever asks for their turns is ready for a match that waits for them to come."""
        for hosted in self._hub.rooms_of(account):
            record, number = hosted.room.record, hosted.room.seats.held_by(account)
            if number is None or not record.is_arranged or record.phase != "lobby" or hosted.plugin.realtime:
                continue
            seat = record.seats[number]
            if seat.absence is not None:
                self._hub.enforce(hosted, Join(account, seat.name, seat.profile, lasting=True, visits=True), now)

    def prolong_visits(self, account: int, last_seen_at: float) -> None:
        """This also gives each of the account's rooms the channel that nudges its polls."""
        for visits in self._visits_of(account):
            visits.prolong(account, last_seen_at)

    def restart_visits(self, account: int, now: float) -> None:
        for visits in self._visits_of(account):
            visits.restart(account, now)

    def _sight(self, hosted: HostedRoom, account: int, now: float, *, documents: bool) -> Sighting:
        room = hosted.room
        seat = room.seats.held_by(account)
        sighting = Sighting(hosted.code, hosted.plugin.name, room.record.phase, seat in _seats_awaited(hosted))
        if documents and sighting.your_turn:

            def read() -> bytes:
                return msgspec.json.encode(document.whole(room, seat, now, actions=True))

            # A game that fails must not keep the caller from their other rooms.
            with suppress(Rejected):
                sighting.document = self._hub.inspect(hosted, "view", read, now)
        return sighting

    def _visits_of(self, account: int) -> Iterator[Visits]:
        rooms = self._hub.rooms_of(account)
        return (self._channel_of(hosted).visits for hosted in rooms if not hosted.plugin.realtime)

    def _nudge_movers(self, hosted: HostedRoom) -> None:
        """A room that has just been loaded may wait for a poll that was here before it."""
        if not self._polls.waiting:
            return
        for seat in _seats_awaited(hosted):
            if (account := hosted.room.seats[seat].account) is not None:
                self._polls.nudge(account)


def _seats_awaited(hosted: HostedRoom) -> list[int]:
    record = hosted.room.record
    is_running = hosted.is_open and record.phase == "playing" and record.paused_by is None
    return list(hosted.room.match.engine.acting) if is_running else []
