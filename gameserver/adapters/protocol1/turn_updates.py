"""The `game_update` messages of a turn game."""

import logging
from collections.abc import Sequence, Set
from typing import NamedTuple

import msgspec

from gameserver.adapters.protocol1 import shapes
from gameserver.adapters.protocol1.audience import Audience
from gameserver.adapters.session import Session
from gameserver.adapters.views import Views, seat_on_turn
from gameserver.engine.base import Change
from gameserver.engine.turn import SeatTurn
from gameserver.game.announcements import Announcement
from gameserver.rooms.room import Room

_OF_THE_TURN: frozenset[Change] = frozenset(["turn_began", "turn_changed", "clock"])

_encode = msgspec.json.Encoder().encode
log = logging.getLogger(__name__)


class _ShownTurn(NamedTuple):
    """The turn that a viewer is told of. All is None if there is nobody to name."""

    name: str | None
    turn: SeatTurn | None


class TurnUpdates:
    __slots__ = ("_audience", "_shown_turns", "_views")

    def __init__(self, audience: Audience) -> None:
        self._audience = audience
        self._views = Views()
        # Where the match has a timetable: for each viewer, the turn that it was last told of.
        self._shown_turns: dict[int | None, _ShownTurn] = {}

    def show_start(self, room: Room, changes: Set[Change], announcements: list[Announcement]) -> None:
        self.show_changes(room, changes, announcements)

    def show_changes(self, room: Room, changes: Set[Change], announcements: list[Announcement]) -> None:
        audience = self._audience
        self._show(room, audience.seated(room), changes)
        if audience.watchers and (spectators := audience.spectators()):
            self._show_spectators(room, spectators, changes)
        if announcements:
            audience.announce(room, announcements)

    def show_last_changes(self, room: Room, changes: Set[Change], announcements: list[Announcement]) -> None:
        """Before a cancellation. A player who was idle learns only from this that a bot has the seat."""
        if room.record.policy.max_timeouts is not None:
            self.show_changes(room, changes, announcements)

    def whole(self, room: Room, viewer: int | None, now: float) -> bytes:
        self._views.forget(viewer)
        engine = room.match.turns
        update = self._views.changes(viewer, engine.game.view(engine.state, viewer)) | shapes.all_keys(room, viewer)
        if room.record.phase != "finished":
            shown = self._shown_turns[viewer] = _turn_to_show(room, viewer)
            update |= _turn_keys(room, shown, now)
        return _encode(update)

    def roll_back(self) -> None:
        self._views.distrust()
        self._shown_turns.clear()

    def _show(self, room: Room, viewers: Sequence[tuple[int | None, Session]], changes: Set[Change]) -> None:
        """This runs for every move, so all that is the same for each viewer is worked out before the loop."""
        engine, seats, staged = room.match.turns, room.record.seats, self._audience.staged
        view, state, acting, changes_of = engine.game.view, engine.state, engine.turn.acting, self._views.changes
        tells_of_the_room = engine.result is not None or not changes <= _OF_THE_TURN
        shares_turn = engine.timetable is None and bool(acting)
        tells_whose_turn = not changes.isdisjoint(_OF_THE_TURN)
        seconds_left = _seconds_left(room, engine.turn.deadline, room.record.now) if "turn_changed" in changes else None
        for viewer, session in viewers:
            update = changes_of(viewer, view(state, viewer))
            if tells_of_the_room:
                update |= shapes.changed_keys(room, viewer, changes)
            if not shares_turn:
                update |= self._changed_turn_keys(room, viewer, changes)
            elif tells_whose_turn:
                update["current_turn"] = seats[viewer if viewer in acting else acting[0]].name
                if seconds_left is not None:
                    update["remaining_turn_secs"] = seconds_left
            if update:
                staged.append((session, ("game_update", _encode(update))))

    def _changed_turn_keys(self, room: Room, viewer: int | None, changes: Set[Change]) -> dict[str, object]:
        engine = room.match.turns
        if engine.is_over:
            return {}
        shown = _turn_to_show(room, viewer)
        if engine.timetable is None:
            is_news = not changes.isdisjoint(_OF_THE_TURN)
        else:
            # Only the viewer's own last message decides this, so no message can tell of a secret turn.
            is_news = shown != self._shown_turns.get(viewer) or ("clock" in changes and shown.turn is not None)
        self._shown_turns[viewer] = shown
        return _turn_keys(room, shown, room.record.now) if is_news else {}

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


def _turn_to_show(room: Room, viewer: int | None) -> _ShownTurn:
    seat = seat_on_turn(room, viewer)
    return _ShownTurn(None, None) if seat is None else _ShownTurn(room.seats[seat].name, room.match.turns.turn_of(seat))


def _turn_keys(room: Room, shown: _ShownTurn, now: float) -> dict[str, object]:
    deadline = None if shown.turn is None else shown.turn.deadline
    seconds_left = None if deadline is None else _seconds_left(room, deadline, now)
    return {"current_turn": shown.name, "remaining_turn_secs": seconds_left}


def _seconds_left(room: Room, deadline: float, now: float) -> float:
    """Rounded, since the arithmetic of clocks leaves noise in the last digits."""
    return round(max(0.0, deadline - room.record.clock.time(now)), 6)
