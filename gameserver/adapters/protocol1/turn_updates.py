"""The `game_update` messages of a turn game."""

import logging
from collections.abc import Sequence, Set

import msgspec

from gameserver.adapters.protocol1 import shapes
from gameserver.adapters.protocol1.audience import Audience
from gameserver.adapters.protocol1.session import Session
from gameserver.adapters.views import Views
from gameserver.engine.base import Change
from gameserver.game.context import Line
from gameserver.rooms.room import Room

_OF_THE_TURN: frozenset[Change] = frozenset(["turn_began", "turn_changed"])

_encode = msgspec.json.Encoder().encode
log = logging.getLogger(__name__)


class TurnUpdates:
    __slots__ = ("_audience", "_views")

    def __init__(self, audience: Audience) -> None:
        self._audience = audience
        self._views = Views()

    def show_start(self, room: Room, changes: Set[Change], lines: list[Line]) -> None:
        self.show_changes(room, changes, lines)

    def show_changes(self, room: Room, changes: Set[Change], lines: list[Line]) -> None:
        audience = self._audience
        self._show(room, audience.seated(room), changes)
        if audience.watchers and (spectators := audience.spectators()):
            self._show_spectators(room, spectators, changes)
        for code, fields in lines:
            audience.broadcast(room, "chat", shapes.system_line(room, code, fields))

    def show_last_changes(self, room: Room, changes: Set[Change], lines: list[Line]) -> None:
        """Before a cancellation. A player who was idle learns only from this that a bot has the seat."""
        if room.record.policy.max_timeouts is not None:
            self.show_changes(room, changes, lines)

    def whole(self, room: Room, viewer: int | None, now: float) -> bytes:
        self._views.forget(viewer)
        engine = room.match.turns
        update = self._views.changes(viewer, engine.game.view(engine.state, viewer)) | shapes.all_keys(room, viewer)
        if room.record.phase != "finished":
            update["current_turn"] = room.seats[_seat_to_name(engine.turn.acting, viewer)].name
            update["remaining_turn_secs"] = _seconds_left(room, now)
        return _encode(update)

    def first_snapshot(self, room: Room, viewer: int | None, session: Session, now: float) -> None:
        """A turn game has no snapshots."""

    def roll_back(self) -> None:
        self._views.distrust()

    def _show(self, room: Room, viewers: Sequence[tuple[int | None, Session]], changes: Set[Change]) -> None:
        """This runs for every move, so all that is the same for each viewer is worked out before the loop."""
        engine, seats, staged = room.match.turns, room.record.seats, self._audience.staged
        view, state, acting, changes_of = engine.game.view, engine.state, engine.turn.acting, self._views.changes
        tells_of_the_room = engine.result is not None or not changes <= _OF_THE_TURN
        tells_whose_turn = not changes.isdisjoint(_OF_THE_TURN)
        seconds_left = _seconds_left(room, room.record.now) if "turn_changed" in changes else None
        for viewer, session in viewers:
            update = changes_of(viewer, view(state, viewer))
            if tells_of_the_room:
                update |= shapes.changed_keys(room, viewer, changes)
            if tells_whose_turn:
                update["current_turn"] = seats[_seat_to_name(acting, viewer)].name
                if seconds_left is not None:
                    update["remaining_turn_secs"] = seconds_left
            if update:
                staged.append((session, ("game_update", _encode(update))))

    def _show_spectators(self, room: Room, spectators: list[Session], changes: Set[Change]) -> None:
        """They all get the first one's message."""
        audience, staged = self._audience, len(self._audience.staged)
        try:
            self._show(room, [(None, spectators[0])], changes)
        except Exception:
            # A spectator must not be able to stop the match.
            log.exception("Room %s: the spectators' view of %s failed", room.record.code, room.plugin.name)
            audience.send(spectators, "game_cancelled")
            audience.let_go(spectators)
        else:
            for _, message in audience.staged[staged:]:
                audience.staged += [(session, message) for session in spectators[1:]]


def _seat_to_name(acting: list[int], viewer: int | None) -> int:
    """The viewer's own, if it is one of several seats that may act."""
    return viewer if viewer in acting else acting[0]


def _seconds_left(room: Room, now: float) -> float:
    """Rounded, since the arithmetic of clocks leaves noise in the last digits."""
    return round(room.match.turns.seconds_left(now), 6)
