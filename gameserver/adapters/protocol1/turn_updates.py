"""The `game_update` messages of a turn game."""

import logging
from collections.abc import Set

from msgspec.json import encode

from gameserver.adapters.protocol1 import shapes
from gameserver.adapters.protocol1.audience import Audience
from gameserver.adapters.protocol1.session import Session
from gameserver.adapters.views import Views
from gameserver.engine.base import Change
from gameserver.engine.turns import TurnEngine
from gameserver.game.context import Line
from gameserver.rooms.room import Room

_OF_THE_TURN: frozenset[Change] = frozenset(["turn_began", "turn_changed"])

log = logging.getLogger(__name__)


class TurnUpdates:
    __slots__ = ("_audience", "_views")

    def __init__(self, audience: Audience) -> None:
        self._audience = audience
        self._views = Views()

    def show_start(self, room: Room, changes: Set[Change], lines: list[Line]) -> None:
        self.show_changes(room, changes, lines)

    def show_changes(self, room: Room, changes: Set[Change], lines: list[Line]) -> None:
        audience, record = self._audience, room.record
        engine = room.match.turns
        for number, session in audience.seated(room):
            if update := self._update(room, engine, number, changes):
                audience.staged.append((session, ("game_update", update)))
        if audience.watchers and (spectators := audience.spectators()):
            try:
                if update := self._update(room, engine, None, changes):
                    audience.send(spectators, "game_update", update)
            except Exception:
                # A spectator must not be able to stop the match.
                log.exception("Room %s: the spectators' view of %s failed", record.code, room.plugin.name)
                audience.send(spectators, "game_cancelled")
                audience.let_go(spectators)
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
            update["current_turn"] = _current_turn(room, engine, viewer)
            update["remaining_turn_secs"] = _seconds_left(room, now)
        return encode(update)

    def first_snapshot(self, room: Room, viewer: int | None, session: Session, now: float) -> None:
        """A turn game has no snapshots."""

    def roll_back(self) -> None:
        self._views.distrust()

    def _update(self, room: Room, engine: TurnEngine, viewer: int | None, changes: Set[Change]) -> bytes | None:
        update = self._views.changes(viewer, engine.game.view(engine.state, viewer))
        if engine.result is not None or not changes <= _OF_THE_TURN:
            update |= shapes.changed_keys(room, viewer, changes)
        if "turn_began" in changes or "turn_changed" in changes:
            update["current_turn"] = _current_turn(room, engine, viewer)
            if "turn_changed" in changes:
                update["remaining_turn_secs"] = _seconds_left(room, room.record.now)
        return encode(update) if update else None


def _current_turn(room: Room, engine: TurnEngine, viewer: int | None) -> str:
    """The viewer's own name, if theirs is one of several seats that may act."""
    acting = engine.turn.acting
    return room.record.seats[viewer if viewer is not None and viewer in acting else acting[0]].name


def _seconds_left(room: Room, now: float) -> float:
    """Rounded, since the arithmetic of clocks leaves noise in the last digits."""
    return round(room.match.turns.seconds_left(now), 6)
