"""Turns the milestones of a batch into the bodies of webhooks, and stores those in the batch's transaction."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, exists, select

from gameserver.hub.batch import Batch, Closing
from gameserver.hub.milestones import Milestone, milestone_of
from gameserver.rooms.snapshots import read_record
from gameserver.storage import webhooks
from gameserver.storage.schema import identities, matches, rooms


def has_any(batch: Batch) -> bool:
    """Whether `write` may find an event in the batch."""
    return bool(batch.milestones or batch.closed)


def write(connection: Connection, batch: Batch, now: float) -> None:
    """Call it after the batch's results are rated, since an event shows the changes of rating."""
    for room, milestone in [*batch.milestones, *_cancelled_while_set_aside(connection, batch.closed)]:
        accounts = [seat.account for seat in milestone.seats if seat.account is not None]
        if milestone.run is not None and not accounts:
            # The runs of a standing room start with nobody in them, and many end so.
            continue
        known = select(identities.c.account, identities.c.subject).where(identities.c.account.in_(accounts))
        subjects = dict(connection.execute(known).all())
        event_type = f"match.{milestone.kind}"
        event = {
            "type": event_type,
            "timestamp": datetime.fromtimestamp(milestone.at, UTC),
            "data": _data(room, milestone, subjects),
        }
        # The id follows from the match, so no event can ever have two.
        webhooks.add(connection, f"msg_{room:016x}_{milestone.kind}", event_type, msgspec.json.encode(event), now)


def _data(room: int, milestone: Milestone, subjects: Mapping[int | None, str]) -> dict[str, object]:
    seats: list[dict[str, object]] = [
        {"seat": number, "sub": subjects.get(seat.account), **msgspec.structs.asdict(seat)}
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
    if (result := milestone.result) is not None:
        data["seconds"] = round(result.seconds, 3)
        for seat, standing in zip(seats, result.standings, strict=True):
            change = None if standing.account is None else result.rating_changes.get(standing.account)
            seat.update(place=standing.place, rewards=standing.rewards, rating_change=change)
    if milestone.kind == "cancelled":
        data["reason"] = milestone.reason
    return data


def _cancelled_while_set_aside(connection: Connection, closed: list[Closing]) -> Iterator[tuple[int, Milestone]]:
    """Such a room is not in memory, so its last snapshot tells whether anybody waits to hear of its match."""
    unfinished = select(rooms.c.game, rooms.c.snapshot).where(~exists().where(matches.c.room == rooms.c.id))
    for closing in closed:
        row = (
            connection.execute(unfinished.where(rooms.c.id == closing.room)).first() if closing.was_set_aside else None
        )
        if row is None:
            continue
        try:
            record = read_record(row.snapshot)
        except msgspec.DecodeError:
            # The snapshot is damaged, or is of format 1, whose matches were never announced. The room must still close.
            continue
        if record.started_at is not None or record.is_arranged:
            yield closing.room, replace(milestone_of("cancelled", row.game, record), at=closing.at, reason="set_aside")
