"""Turns the milestones of a batch into the bodies of webhooks, and stores those in the batch's transaction."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, exists, select

from gameserver.hub.batch import Batch, Closing
from gameserver.hub.milestones import Milestone, milestone_of
from gameserver.hub.unloaded import record_with_latest_seats
from gameserver.rooms.snapshots import read_record
from gameserver.storage import webhooks
from gameserver.storage.schema import accounts, identities, journal, matches, rooms


def has_any(batch: Batch) -> bool:
    """Whether `write` may find an event in the batch."""
    return bool(batch.milestones or batch.closed)


def write(connection: Connection, batch: Batch, now: float) -> None:
    """Call it after the batch's results are rated, since an event shows the changes of rating."""
    for room, milestone in [*batch.milestones, *_cancelled_while_set_aside(connection, batch.closed)]:
        seated = [seat.account for seat in milestone.seats if seat.account is not None]
        if milestone.run is not None and not seated:
            # The runs of a standing room start with nobody in them, and many end so.
            continue
        known = select(accounts.c.id, identities.c.subject).outerjoin_from(accounts, identities)
        subjects = dict(connection.execute(known.where(accounts.c.id.in_(seated))).all())
        event_type = f"match.{milestone.kind}"
        event = {
            "type": event_type,
            "timestamp": datetime.fromtimestamp(milestone.at, UTC),
            "data": _data(room, milestone, subjects),
        }
        # The id follows from the match, so no event can ever have two.
        webhooks.add(connection, f"msg_{room:016x}_{milestone.kind}", event_type, msgspec.json.encode(event), now)


def _data(room: int, milestone: Milestone, subjects: Mapping[int | None, str | None]) -> dict[str, object]:
    """`subjects` has each of its accounts that still exists."""
    seats: list[dict[str, object]] = [
        {"seat": number, "sub": subjects.get(seat.account), **msgspec.structs.asdict(seat)}
        | {"deleted": seat.account is not None and seat.account not in subjects}
        for number, seat in enumerate(milestone.seats)
    ]
    data: dict[str, object] = {
        "match": f"{room:016x}",
        "room": milestone.code,
        "game": milestone.game,
        "options": msgspec.Raw(milestone.options),
        "public": milestone.public,
        "rated": milestone.rated,
        "run": milestone.run,
        "key": milestone.key,
        "seats": seats,
    }
    result = milestone.result
    if milestone.kind == "ended" and result is not None:
        data["seconds"] = round(result.seconds, 3)
        for seat, standing in zip(seats, result.standings, strict=True):
            seat.update(place=standing.place, rewards=standing.rewards)
    if milestone.kind == "cancelled":
        data["reason"] = milestone.reason
    if milestone.kind != "started":
        changes = {} if result is None else result.rating_changes
        for seat, player in zip(seats, milestone.seats, strict=True):
            seat["rating_change"] = None if player.account is None else changes.get(player.account)
    return data


def _cancelled_while_set_aside(connection: Connection, closed: list[Closing]) -> Iterator[tuple[int, Milestone]]:
    """Such a room is not in memory, so what is stored tells whether anybody waits to hear of its match."""
    for closing in closed:
        try:
            milestone = _read_cancellation(connection, closing.room) if closing.was_set_aside else None
        except msgspec.DecodeError:
            # The room is damaged, or is of format 1, whose matches were never announced. It must still close.
            continue
        if milestone is not None:
            yield closing.room, replace(milestone, at=closing.at, reason="set_aside")


def _read_cancellation(connection: Connection, room: int) -> Milestone | None:
    unfinished = select(*rooms.c["game", "snapshot", "snapshot_seq"]).where(~exists().where(matches.c.room == room))
    if (row := connection.execute(unfinished.where(rooms.c.id == room)).first()) is None:
        return None
    record = read_record(row.snapshot)
    if record.started_at is None and not record.is_arranged:
        return None
    tail = select(journal.c.entry).where(journal.c.room == room, journal.c.seq > row.snapshot_seq)
    entries = connection.scalars(tail.order_by(journal.c.seq)).all()
    # A journal that does not fit the snapshot may be the very reason why the room was set aside.
    with suppress(msgspec.DecodeError, IndexError):
        record = record_with_latest_seats(row.snapshot, entries)
    return milestone_of("cancelled", row.game, record)
