"""The `game_update` messages of a realtime game."""

from collections.abc import Set

from msgspec.json import encode

from gameserver.adapters.protocol1 import shapes
from gameserver.adapters.protocol1.audience import Audience
from gameserver.adapters.session import Session
from gameserver.engine.base import Change
from gameserver.game.announcements import Announcement
from gameserver.rooms.room import Room


class TickUpdates:
    __slots__ = ("_audience",)

    def __init__(self, audience: Audience) -> None:
        self._audience = audience

    def show_start(self, room: Room, changes: Set[Change], announcements: list[Announcement]) -> None:
        audience, now = self._audience, room.record.now
        audience.announce(room, announcements)
        for number, session in audience.seated(room):
            audience.send([session], "game_update", self.whole(room, number, now))
        if spectators := audience.spectators():
            audience.send(spectators, "game_update", self.whole(room, None, now))

    def show_changes(self, room: Room, changes: Set[Change], announcements: list[Announcement]) -> None:
        audience = self._audience
        audience.announce(room, announcements)
        if not changes and room.record.phase != "finished":
            return
        seated, shared = audience.seated(room), audience.spectators()
        if room.plugin.overrides("player_info"):
            for number, session in seated:
                audience.send([session], "game_update", encode(shapes.changed_keys(room, number, changes)))
        else:
            shared += [session for _, session in seated]
        if shared:
            audience.send(shared, "game_update", encode(shapes.changed_keys(room, None, changes)))

    def show_last_changes(self, room: Room, changes: Set[Change], announcements: list[Announcement]) -> None:
        self.show_changes(room, changes, announcements)

    def whole(self, room: Room, viewer: int | None, now: float) -> bytes:
        about = {"seat": viewer, "tick_seconds": room.match.ticks.game.tick_seconds}
        return encode(about | shapes.all_keys(room, viewer))

    def roll_back(self) -> None:
        """Each snapshot is based on one that its client has confirmed, so one that was never sent does no harm."""

    def viewers_of_tick(self, room: Room) -> list[tuple[int | None, Session]]:
        audience = self._audience
        viewers: list[tuple[int | None, Session]] = [*audience.seated(room)]
        if audience.watchers or audience.leaving:
            # A player who has lost their seat to a bot in this tick still gets its snapshot.
            viewers += [(room.seats.number_of(session.account), session) for session in audience.leaving_players(room)]
            # After `on_leave` the rules may know nothing of a seat, so they cannot be asked what it sees.
            viewers = [(seat, each) for seat, each in viewers if seat is None or room.seats[seat].holder != "nobody"]
            viewers += [(None, session) for session in audience.watchers]
        return viewers
