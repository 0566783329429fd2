"""Players' reports of other players, each with the chat that its reporter had heard."""

from typing import Any, Literal

import msgspec
from sqlalchemy import Connection, Row, insert, select, update

from gameserver.adapters.evidence import Evidence, HeardLine
from gameserver.game.host import Account
from gameserver.game.refusals import Rejected
from gameserver.storage import accounts
from gameserver.storage.moderation_tables import reports
from gameserver.storage.pruning import delete_oldest

MAX_OPEN_BY_REPORTER = 20
KEPT_SECONDS = 180 * 24 * 3600
PRUNED_AT_ONCE = 200

State = Literal["open", "closed"]


class Report(msgspec.Struct):
    """The names are those of that time. `note` is the operator's."""

    id: int
    made_at: float
    reporter: int
    reporter_name: str
    reported: int
    reported_name: str
    room: str
    game: str
    reason: str
    chat: list[HeardLine]
    state: State
    note: str


def add(connection: Connection, reporter: Account, evidence: Evidence, reason: str, now: float) -> None:
    accounts.lock(connection, [reporter.id])
    own = select(reports.c.reported, reports.c.room).where(reports.c.reporter == reporter.id, reports.c.state == "open")
    still_open = [tuple(row) for row in connection.execute(own)]
    if (evidence.account, evidence.room) in still_open:
        raise Rejected("already_reported", player=evidence.name)
    if len(still_open) >= MAX_OPEN_BY_REPORTER:
        raise Rejected("too_many_reports", limit=MAX_OPEN_BY_REPORTER)
    row = insert(reports).values(made_at=now, reporter=reporter.id, reporter_name=reporter.name, reason=reason)
    row = row.values(reported=evidence.account, reported_name=evidence.name, room=evidence.room, game=evidence.game)
    connection.execute(row.values(chat=msgspec.json.encode(evidence.chat).decode(), state="open", note=""))


def read_page(connection: Connection, which: State | int, before: int | None, limit: int) -> list[Report]:
    """Newest first: those in a state, or all that are about an account."""
    page = select(reports).where(reports.c.reported == which if isinstance(which, int) else reports.c.state == which)
    if before is not None:
        page = page.where(reports.c.id < before)
    return [_report(row) for row in connection.execute(page.order_by(reports.c.id.desc()).limit(limit))]


def close(connection: Connection, report: int, note: str) -> None:
    """Closing it again without a note keeps the one that it has."""
    closing = update(reports).where(reports.c.id == report).values(state="closed", note=note or reports.c.note)
    if not connection.execute(closing).rowcount:
        raise Rejected("not_found", "No report has that id")


def prune(connection: Connection, now: float) -> int:
    """Delete a page of old reports, and give how many."""
    return delete_oldest(connection, reports, now - KEPT_SECONDS, PRUNED_AT_ONCE)


def _report(row: Row[Any]) -> Report:
    return Report(**{**row._asdict(), "chat": msgspec.json.decode(row.chat, type=list[HeardLine])})
