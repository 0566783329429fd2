"""Plays a finished turn match again from its journal, and notes what each viewer was shown."""

from collections.abc import Iterable
from typing import Any

import msgspec

from gameserver.adapters.views import Views, seat_on_turn
from gameserver.game.announcements import GameEvent, is_for
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.hosted_room import read_entry
from gameserver.rooms.commands import Act
from gameserver.rooms.events import Event
from gameserver.rooms.results import rank_last
from gameserver.rooms.room import Room
from gameserver.rooms.snapshots import load_snapshot
from gameserver.rooms.timing import Timing

SPECTATOR = "spectator"


class Finisher(msgspec.Struct, omit_defaults=True):
    name: str
    place: int
    quit: bool = False


class Summary(msgspec.Struct):
    id: str
    game: str
    public: bool
    ended_at: float
    seconds: float
    players: list[Finisher]


class Frame(msgspec.Struct, omit_defaults=True):
    seconds: float
    update: dict[str, Any]
    """The top-level keys of the view that changed."""
    action: Any = None
    """The viewer's own move. A rival's could give a secret away."""
    events: list[dict[str, Any]] = []
    """The `name` and `data` of each event that the game emitted to this viewer."""


class Replay(Summary):
    """The exported file. It holds views and no state, so it needs no game to be read."""

    views: dict[str, list[Frame]]
    """By the seat's number, or `spectator`."""
    format: int = 1


def viewer_name(seat: int | None) -> str:
    return SPECTATOR if seat is None else str(seat)


class _Recorder:
    """Notes a frame for each viewer who sees something change."""

    def __init__(self, viewers: Iterable[int | None]) -> None:
        self.frames: dict[int | None, list[Frame]] = {viewer: [] for viewer in viewers}
        self._views = Views()
        self._events: list[GameEvent] = []  # Since the last frame.
        self._began: float | None = None

    def notify(self, event: Event) -> None:
        self._events += [each for each in getattr(event, "announcements", ()) if isinstance(each, GameEvent)]

    def note(self, room: Room, move: Act | None) -> None:
        engine, emitted, self._events = room.match.turns, self._events, []
        if self._began is None:
            self._began, emitted = room.record.now, room.record.opening_events
        for viewer, frames in self.frames.items():
            # At an open table, a seat sees nothing before it has come, nor while it is gone.
            if viewer is not None and room.record.policy.open_table and not _is_taken(room, viewer):
                continue
            update = self._views.changes(viewer, engine.game.view(engine.state, viewer))
            action = room.plugin.actions.decode(move.action) if move is not None and move.seat == viewer else None
            events = [
                {"name": each.name, "data": msgspec.Raw(each.data)} for each in emitted if is_for(each.to, viewer)
            ]
            if update or action is not None or events:
                seat = seat_on_turn(room, viewer if room.record.policy.secret_turns else None)
                update["current_turn"] = None if seat is None else room.seats[seat].name
                frames.append(Frame(round(room.record.now - self._began, 1), update, action, events))


def _is_taken(room: Room, number: int) -> bool:
    return number < len(room.seats) and room.seats[number].holder != "nobody"


def _ends_alike(room: Room, summary: Summary) -> bool:
    """A result that was stored before quitters were ranked last may have one ahead."""
    quitters = [number for number, seat in enumerate(room.seats) if seat.quit]
    places = [place for place in room.match.engine.places if place is not None]
    stored = [player.place for player in summary.players]
    return room.record.phase == "finished" and rank_last(places, quitters) == rank_last(stored, quitters)


def retell(
    plugin: Plugin, summary: Summary, opening: bytes, entries: list[bytes], viewers: Iterable[int | None]
) -> Replay:
    try:
        recorder = _Recorder(viewers)
        room = load_snapshot(plugin, opening, Timing(), recorder.notify)
        recorder.note(room, None)
        for now, command in map(read_entry, entries):
            if room.record.phase == "playing":
                room.replay(command, now)
                recorder.note(room, command if isinstance(command, Act) else None)
        if not _ends_alike(room, summary):
            raise ValueError("it ends differently")
    except Exception as error:
        raise Rejected("replay_unavailable") from error
    views = {viewer_name(viewer): frames for viewer, frames in recorder.frames.items()}
    return Replay(**msgspec.structs.asdict(summary), views=views)


def view_at(frames: list[Frame], step: int) -> dict[str, Any]:
    return {key: value for frame in frames[: step + 1] for key, value in frame.update.items()}
