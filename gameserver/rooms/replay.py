"""Plays a finished turn match again from its journal, and notes what each viewer was shown."""

from collections.abc import Iterable
from typing import Any

import msgspec

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms.journal import JournaledRoom, read_entry
from gameserver.rooms.records import Act
from gameserver.rooms.timing import Timing
from gameserver.rooms.turn_room import TurnRoom
from gameserver.rooms.views import Views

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
    update: dict[str, Any]  # the top-level keys of the view that changed
    action: Any = None  # the viewer's own move, which a rival's may not show


class Replay(Summary):
    """The exported file. It holds views and no state, so it needs no game to be read."""

    views: dict[str, list[Frame]]  # by seat, or "spectator"
    format: int = 1


def viewer_name(seat: int | None) -> str:
    return SPECTATOR if seat is None else str(seat)


def retell(
    plugin: Plugin, summary: Summary, opening: bytes, entries: list[bytes], viewers: Iterable[int | None]
) -> Replay:
    frames: dict[int | None, list[Frame]] = {viewer: [] for viewer in viewers}
    try:
        room, views = JournaledRoom(plugin, Timing(), opening, []).room, Views()
        assert isinstance(room, TurnRoom)
        room.silent, began = True, room.record.now

        def note(move: Act | None) -> None:
            for viewer, told in frames.items():
                acting = [room.record.seats[seat].name for seat in room.progress.acting]
                update = views.changes(viewer, room.game.view(room.state, viewer))
                if update or (move and move.seat == viewer):
                    update["current_turn"] = acting[0] if acting else None
                    action = plugin.actions.decode(move.action) if move and move.seat == viewer else None
                    told.append(Frame(round(room.record.now - began, 1), update, action))

        note(None)
        for now, command in map(read_entry, entries):
            if room.record.phase == "playing":
                room.check(command)
                room.handle(command, now)
                note(command if isinstance(command, Act) else None)
        if room.record.places != [player.place for player in summary.players]:
            raise ValueError("it ends differently")
    except Exception as error:
        raise Rejected("replay_unavailable") from error
    return Replay(
        **msgspec.structs.asdict(summary), views={viewer_name(viewer): told for viewer, told in frames.items()}
    )


def view_at(frames: list[Frame], step: int) -> dict[str, Any]:
    return {key: value for frame in frames[: step + 1] for key, value in frame.update.items()}
