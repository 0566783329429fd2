"""Stores, finds and prunes recordings. One can be read only when its match is over, or it would show a live world."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, delete, false, func, insert, select, update

from gameserver.game.refusals import Rejected
from gameserver.hub.recorded import Ending, Piece, Recorded
from gameserver.storage.gzip_pieces import deflate
from gameserver.storage.recording_tables import recording_lists, recording_pieces, recordings
from gameserver.storage.replays import OPERATOR, PUBLIC, room_of

_RUN_ID = re.compile(r"([a-z][a-z0-9_-]*)-([0-9]{1,9})")
_FIRST_TICK = select(func.min(recording_pieces.c.part)).where(recording_pieces.c.room == recordings.c.room)
_RECORDINGS = select(recordings, _FIRST_TICK.scalar_subquery().label("first_tick"))


class Recording(msgspec.Struct):
    """Of a realtime match that is over."""

    id: str
    """The `match` of the room's document."""
    game: str
    run: int | None
    public: bool
    ended_at: float
    seconds: float
    bytes: int
    players: list[str]
    """By seat."""


class RecordingWithParts(Recording):
    tick_seconds: float
    last_tick: int
    parts: list[int]
    """The tick of each whole frame."""


def write(connection: Connection, recorded: Mapping[int, list[Recorded]]) -> None:
    for room, items in recorded.items():
        for each in items:
            if each.piece is not None:
                _add_piece(connection, room, each, each.piece)
            if each.ending is not None:
                _end(connection, room, each, each.ending)


def _add_piece(connection: Connection, room: int, recorded: Recorded, piece: Piece) -> None:
    frames = deflate(b"".join(piece.lines))
    latest = {"last_tick": piece.last_tick, "written_at": recorded.at}
    grow = update(recordings).where(recordings.c.room == room).values(size=recordings.c.size + len(frames))
    if not connection.execute(grow, latest).rowcount:
        about = {name: getattr(recorded, name) for name in ("game", "run", "public", "tick_seconds")}
        connection.execute(insert(recordings), {"room": room, "size": len(frames), **about, **latest})
    row = {"room": room, "part": piece.part, "tick": piece.first_tick, "frames": frames}
    connection.execute(insert(recording_pieces), row)


def _end(connection: Connection, room: int, recorded: Recorded, ending: Ending) -> None:
    ended = {"players": msgspec.json.encode(ending.names).decode(), "written_at": recorded.at}
    if connection.execute(update(recordings).where(recordings.c.room == room), ended).rowcount:
        viewers = [*ending.accounts, OPERATOR, *([PUBLIC] if recorded.public else [])]
        rows = [{"viewer": viewer, "game": recorded.game, "ended_at": recorded.at, "room": room} for viewer in viewers]
        connection.execute(insert(recording_lists), rows)


def listed(connection: Connection, viewer: int, game: str, before: float | None, limit: int) -> list[Recording]:
    """Newest first. The viewer is an account, `PUBLIC` or `OPERATOR`."""
    lists = recording_lists.c
    page = select(lists.room).where(lists.viewer == viewer, lists.game == game)
    if before is not None:
        page = page.where(lists.ended_at < before)
    newest = connection.scalars(page.order_by(lists.ended_at.desc()).limit(limit)).all()
    rows = connection.execute(_RECORDINGS.where(recordings.c.room.in_(newest)))
    return sorted(map(_recording, rows), key=lambda recording: -recording.ended_at)


def read(connection: Connection, recording_id: str) -> RecordingWithParts:
    """By its id, or by a game and the number of a run, as in `race-12`."""
    # A run that was cancelled may have left its number to the next.
    row = connection.execute(_RECORDINGS.where(_named(recording_id)).order_by(recordings.c.written_at.desc())).first()
    if row is not None and row.players is None:
        raise Rejected("not_found", "A recording can be seen once its match is over")
    pieces = recording_pieces.c
    whole = select(pieces.part).where(pieces.room == row.room if row else false(), pieces.tick == pieces.part)
    parts = list(connection.scalars(whole.order_by(pieces.part)))
    if row is None or not parts:
        raise Rejected("not_found", "No recording has that id. Old ones are deleted")
    about = msgspec.structs.asdict(_recording(row))
    return RecordingWithParts(**about, tick_seconds=row.tick_seconds, last_tick=row.last_tick, parts=parts)


def read_part(connection: Connection, recording: Recording, part: int) -> bytes:
    """Its pieces, joined. Nothing if it has been pruned."""
    pieces = recording_pieces.c
    frames = select(pieces.frames).where(pieces.room == room_of(recording.id), pieces.part == part)
    return b"".join(connection.scalars(frames.order_by(pieces.tick)))


def _named(recording_id: str) -> ColumnElement[bool]:
    if run := _RUN_ID.fullmatch(recording_id):
        return (recordings.c.game == run[1]) & (recordings.c.run == int(run[2]))
    return recordings.c.room == room_of(recording_id)


def _recording(row: Row[Any]) -> Recording:
    seconds = round((row.last_tick - row.first_tick) * row.tick_seconds, 3)
    players = msgspec.json.decode(row.players)
    return Recording(f"{row.room:016x}", row.game, row.run, row.public, row.written_at, seconds, row.size, players)


def sizes(connection: Connection) -> dict[bool, int]:
    """The bytes of the public recordings, and those of the private ones."""
    rows = connection.execute(select(recordings.c.public, func.sum(recordings.c.size)).group_by(recordings.c.public))
    return {True: 0, False: 0} | {public: int(size) for public, size in rows}


def delete_oldest_part(connection: Connection, public: bool, written_before: float | None = None) -> int | None:
    """Gives how many bytes that has freed, or None if there is no such recording. One goes with its last part."""
    oldest = select(recordings.c.room).where(recordings.c.public == public).order_by(recordings.c.written_at).limit(1)
    if written_before is not None:
        oldest = oldest.where(recordings.c.written_at < written_before)
    # The lock keeps out the room's own writes, and another node that prunes.
    if (room := connection.scalar(oldest.with_for_update())) is None:
        return None
    pieces = recording_pieces.c
    first_part = select(func.min(pieces.part)).where(pieces.room == room)
    in_part: Sequence[ColumnElement[bool]] = pieces.room == room, pieces.part == connection.scalar(first_part)
    freed = int(connection.scalar(select(func.sum(func.length(pieces.frames))).where(*in_part)) or 0)
    connection.execute(delete(recording_pieces).where(*in_part))
    if connection.scalar(first_part) is None:
        connection.execute(delete(recordings).where(recordings.c.room == room))
    else:
        connection.execute(update(recordings).where(recordings.c.room == room).values(size=recordings.c.size - freed))
    return freed
