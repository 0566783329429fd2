"""The last document of each room that has ended or put a player out, kept until a poll of theirs takes it."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, insert, select

from gameserver.hub.batch import Batch
from gameserver.storage.pruning import delete_oldest
from gameserver.storage.schema import farewells

MAX_PER_ACCOUNT = 64
KEPT_SECONDS = 7 * 24 * 3600
PRUNED_AT_ONCE = 500

_ADD = insert(farewells)
_OF_ACCOUNT = farewells.c.account == bindparam("of")
_IDS = select(farewells.c.id).where(_OF_ACCOUNT)
_NEWEST_SURPLUS = _IDS.order_by(farewells.c.id.desc()).offset(MAX_PER_ACCOUNT).limit(1).correlate(None)
_DELETE_SURPLUS = delete(farewells).where(_OF_ACCOUNT, farewells.c.id <= _NEWEST_SURPLUS.scalar_subquery())
_FRESH_IDS = _IDS.where(farewells.c.made_at >= bindparam("since"))


def write(connection: Connection, batch: Batch) -> None:
    """Call it after the batch's results are rated, since a last document shows the changes of rating."""
    rating_changes = {room: result.rating_changes for room, _, _, result in batch.results}
    rows = [
        {"account": each.account, "made_at": each.at, "document": each.render(rating_changes.get(room, {}))}
        for room, of_room in batch.farewells.items()
        for each in of_room
    ]
    if rows:
        accounts = sorted({each.account for of_room in batch.farewells.values() for each in of_room})
        connection.execute(_ADD, rows)
        connection.execute(_DELETE_SURPLUS, [{"of": account} for account in accounts])


def ids_of(connection: Connection, account: int, now: float) -> list[int]:
    return list(connection.scalars(_FRESH_IDS, {"of": account, "since": now - KEPT_SECONDS}))


def take(connection: Connection, ids: Collection[int]) -> list[bytes]:
    """Delete them, and give their documents, oldest first. Of two polls that ask together, only one gets each."""
    taking = delete(farewells).where(farewells.c.id.in_(ids)).returning(farewells.c.id, farewells.c.document)
    return [row.document for row in sorted(connection.execute(taking), key=lambda row: row.id)]


def prune(connection: Connection, now: float) -> int:
    """Delete a page of those that nobody has taken in time, and give how many."""
    return delete_oldest(connection, farewells, now - KEPT_SECONDS, PRUNED_AT_ONCE)
