"""The operator's routes for players' reports, the announcement and the log."""

import time
from typing import Annotated

import msgspec
from aiohttp import web

from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body, read_query
from gameserver.runtime.core import Core
from gameserver.storage import announcement, operator_log, reports
from gameserver.storage.announcement import Announcement
from gameserver.transports.moderation_bodies import Id, Words, read_words
from gameserver.transports.operator.guard import guarded

REPORTS_PER_PAGE = 20
ACTIONS_PER_PAGE = 50
MAX_ANNOUNCEMENT_SECONDS = 30 * 24 * 3600


class ReportsQuery(msgspec.Struct):
    """With `account`, it lists all reports about that account, in any state. `before` is a report's id."""

    state: reports.State = "open"
    account: Id | None = None
    before: Id | None = None


class Reports(msgspec.Struct):
    reports: list[reports.Report]
    more: bool


class ReportClosing(msgspec.Struct, forbid_unknown_fields=True):
    report: Id
    note: Words = ""


class NewAnnouncement(msgspec.Struct, forbid_unknown_fields=True):
    """Whoever connects within `seconds` is told too."""

    text: Words
    seconds: Annotated[float, msgspec.Meta(ge=1, le=MAX_ANNOUNCEMENT_SECONDS)] = 600


class CurrentAnnouncement(msgspec.Struct):
    announcement: Announcement | None


class LogQuery(msgspec.Struct):
    """`before` is an entry's id."""

    before: Id | None = None


class OperatorLog(msgspec.Struct):
    actions: list[operator_log.LoggedAction]
    more: bool


class ModeratorRoutes:
    def __init__(self, core: Core) -> None:
        self._database, self._accounts = core.database, core.accounts

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/operator/reports", guarded(self._reports)),
            web.post("/api/operator/reports/close", guarded(self._close_report)),
            web.get("/api/operator/announcement", guarded(self._announcement)),
            web.post("/api/operator/announcement", guarded(self._announce)),
            web.post("/api/operator/announcement/withdraw", guarded(self._withdraw)),
            web.get("/api/operator/log", guarded(self._log)),
        ]

    async def _reports(self, request: web.Request) -> Reports:
        query = read_query(request, ReportsQuery)
        which = query.state if query.account is None else query.account
        found = await self._database.read(reports.read_page, which, query.before, REPORTS_PER_PAGE + 1)
        return Reports(found[:REPORTS_PER_PAGE], len(found) > REPORTS_PER_PAGE)

    async def _close_report(self, request: web.Request) -> None:
        form = await read_body(request, ReportClosing)
        await self._database.run(reports.close, form.report, read_words("note", form.note))

    async def _announcement(self, request: web.Request) -> CurrentAnnouncement:
        return CurrentAnnouncement(await self._database.look_up(announcement.read, time.time()))

    async def _announce(self, request: web.Request) -> None:
        form, now = await read_body(request, NewAnnouncement), time.time()
        if not (text := read_words("text", form.text)):
            raise Rejected("bad_request", cause="`text` is empty")
        await self._accounts.tell_everybody(Announcement(text, now, now + form.seconds))

    async def _withdraw(self, request: web.Request) -> None:
        await self._accounts.tell_everybody(None)

    async def _log(self, request: web.Request) -> OperatorLog:
        before = read_query(request, LogQuery).before
        found = await self._database.read(operator_log.read_page, before, ACTIONS_PER_PAGE + 1)
        return OperatorLog(found[:ACTIONS_PER_PAGE], len(found) > ACTIONS_PER_PAGE)
