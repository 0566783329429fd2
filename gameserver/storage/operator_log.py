"""The log of what operators have changed, or have tried to."""

from typing import Any

import msgspec
from sqlalchemy import Connection, insert, select, update

from gameserver.storage.moderation_tables import operator_log
from gameserver.storage.pruning import delete_oldest

KEPT_SECONDS = 365 * 24 * 3600
PRUNED_AT_ONCE = 200


class LoggedAction(msgspec.Struct):
    """`outcome` is `done` or a refusal's code. It is null while the action runs, or if the server died meanwhile."""

    id: int
    made_at: float
    address: str
    action: str
    details: dict[str, Any]
    outcome: str | None


def begin(connection: Connection, now: float, address: str, action: str, details: dict[str, Any]) -> int:
    row = {"made_at": now, "address": address, "action": action, "details": msgspec.json.encode(details).decode()}
    entry: int = connection.execute(insert(operator_log).values(row).returning(operator_log.c.id)).scalar_one()
    return entry


def finish(connection: Connection, entry: int, outcome: str) -> None:
    connection.execute(update(operator_log).where(operator_log.c.id == entry).values(outcome=outcome))


def read_page(connection: Connection, before: int | None, limit: int) -> list[LoggedAction]:
    """Newest first."""
    page = select(operator_log).order_by(operator_log.c.id.desc()).limit(limit)
    rows = connection.execute(page if before is None else page.where(operator_log.c.id < before))
    return [LoggedAction(**{**row._asdict(), "details": msgspec.json.decode(row.details)}) for row in rows]


def prune(connection: Connection, now: float) -> int:
    """Delete a page of old entries, and give how many."""
    return delete_oldest(connection, operator_log, now - KEPT_SECONDS, PRUNED_AT_ONCE)
