"""The operator's routes that list the webhooks which are not delivered, and have them sent again."""

from typing import Annotated

import msgspec
from aiohttp import web
from sqlalchemy import Connection

from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body
from gameserver.runtime.core import Core
from gameserver.storage import webhooks
from gameserver.storage.webhooks import Undelivered
from gameserver.transports.operator.guard import guarded

MAX_LISTED = 50


class Webhooks(msgspec.Struct):
    """Each list has the oldest."""

    enabled: bool
    owed_count: int
    given_up_count: int
    owed: list[Undelivered]
    given_up: list[Undelivered]


class WebhookChoice(msgspec.Struct, forbid_unknown_fields=True):
    id: Annotated[str, msgspec.Meta(pattern=r"^\w+$", max_length=64)] | None = None
    """Without it, all that are owed or given up."""


class Resent(msgspec.Struct):
    count: int


class WebhookRoutes:
    def __init__(self, core: Core) -> None:
        self._database, self._clock, self._sender = core.database, core.clock, core.webhook_sender

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/operator/webhooks", guarded(self._list)),
            web.post("/api/operator/webhooks/resend", guarded(self._resend)),
        ]

    async def _list(self, request: web.Request) -> Webhooks:
        def read(connection: Connection) -> Webhooks:
            backlog = webhooks.read_backlog(connection)
            owed = webhooks.read_oldest(connection, given_up=False, limit=MAX_LISTED)
            given_up = webhooks.read_oldest(connection, given_up=True, limit=MAX_LISTED)
            return Webhooks(self._sender is not None, backlog.owed, backlog.given_up, owed, given_up)

        return await self._database.read(read)

    async def _resend(self, request: web.Request) -> Resent:
        chosen = (await read_body(request, WebhookChoice)).id
        if self._sender is None:
            raise Rejected("webhooks_off", "This server has no --webhook-url")
        count = await (self._renew_all() if chosen is None else self._renew([chosen]))
        if chosen is not None and not count:
            raise Rejected("not_owed", "No webhook with that id is owed or given up. It may have been delivered")
        self._sender.wake()
        return Resent(count)

    async def _renew_all(self) -> int:
        """Each page is a transaction of its own, so that the rooms' commits get their turn in between."""
        count, after = 0, ""
        while ids := await self._database.look_up(webhooks.ids_after, after):
            count, after = count + await self._renew(ids), ids[-1]
        return count

    async def _renew(self, ids: list[str]) -> int:
        return await self._database.run(webhooks.renew, ids, self._clock.now())
