"""Plays a finished turn match again from its journal, and notes what each viewer was shown."""

from collections.abc import Iterable
from typing import Any

import msgspec

from gameserver.adapters.views import Views
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.hosted_room import read_entry
from gameserver.rooms.commands import Act
from gameserver.rooms.room import Room
from gameserver.rooms.snapshots import load_snapshot
from gameserver.rooms.timing import Timing

SPECTATOR = "spectator"


class Finisher(msgspec.Struct):
    name: str
    place: int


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


class Replay(Summary):
    """The exported file. It holds views and no state, so it needs no game to be read."""

    views: dict[str, list[Frame]]
    """By the seat's number, or `spectator`."""
    format: int = 1


def viewer_name(seat: int | None) -> str:
    return SPECTATOR if seat is None else str(seat)


class _Recorder:
    """Notes a frame for each viewer who sees something change."""

    def __init__(self, room: Room, viewers: Iterable[int | None]) -> None:
        self.frames: dict[int | None, list[Frame]] = {viewer: [] for viewer in viewers}
        self._room = room
        self._views = Views()
        self._began = room.record.now

    def note(self, move: Act | None) -> None:
        room, engine = self._room, self._room.match.turns
        for viewer, frames in self.frames.items():
            update = self._views.changes(viewer, engine.game.view(engine.state, viewer))
            action = room.plugin.actions.decode(move.action) if move is not None and move.seat == viewer else None
            if update or action is not None:
                update["current_turn"] = room.seats[engine.acting[0]].name if engine.acting else None
                frames.append(Frame(round(room.record.now - self._began, 1), update, action))


def retell(
    plugin: Plugin, summary: Summary, opening: bytes, entries: list[bytes], viewers: Iterable[int | None]
) -> Replay:
    try:
        room = load_snapshot(plugin, opening, Timing(), emit=lambda event: None)
        recorder = _Recorder(room, viewers)
        recorder.note(None)
        for now, command in map(read_entry, entries):
            if room.record.phase == "playing":
                room.check(command)
                room.handle(command, now)
                recorder.note(command if isinstance(command, Act) else None)
        if room.match.engine.places != [player.place for player in summary.players]:
            raise ValueError("it ends differently")
    except Exception as error:
        raise Rejected("replay_unavailable") from error
    views = {viewer_name(viewer): frames for viewer, frames in recorder.frames.items()}
    return Replay(**msgspec.structs.asdict(summary), views=views)


def view_at(frames: list[Frame], step: int) -> dict[str, Any]:
    return {key: value for frame in frames[: step + 1] for key, value in frame.update.items()}
