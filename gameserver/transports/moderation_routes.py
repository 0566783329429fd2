"""The routes by which a player reports another, and reads what the operator has to tell them."""

import time

import msgspec
from aiohttp import web

from gameserver.adapters.evidence import Witness
from gameserver.adapters.notices import Notice
from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body
from gameserver.hub.codes import read_code
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.http_session import refusal_code
from gameserver.runtime.limits import Allowance, Rate
from gameserver.runtime.player_notices import worded
from gameserver.storage import reports
from gameserver.transports.bodies import answer
from gameserver.transports.callers import address_of, bearer_of, relayed_for
from gameserver.transports.moderation_bodies import Words, read_words
from gameserver.transports.play_bodies import Done
from gameserver.transports.relay import Relay

_NOT_FOUND_HERE = "unknown_room", "unknown_player"


class NewReport(msgspec.Struct, forbid_unknown_fields=True):
    """`name` is the player's, as the room's seats or its chat have it."""

    room: str
    name: str
    reason: Words = ""


class Notices(msgspec.Struct):
    notices: list[Notice]


class ModerationRoutes:
    def __init__(self, cluster: Cluster, relay: Relay | None) -> None:
        self._core = cluster.core
        self._cluster = cluster
        self._relay = relay
        self._witness = Witness(self._core.hub)
        # Refused reports count too, since each may wake a room or try a code.
        self._allowance = Allowance(Rate(10, 1 / 60), Rate(60, 1 / 30))

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/api/reports", self._report), web.get("/api/notices", self._notices)]

    async def _notices(self, request: web.Request) -> web.Response:
        accounts, token = self._core.accounts, bearer_of(request)
        mute = (await accounts.holder(token)).mute if token else None
        texts = self._core.adapter.default_texts
        return answer(Notices([worded(notice, texts) for notice in accounts.notices_for(mute)]))

    async def _report(self, request: web.Request) -> web.Response:
        core = self._core
        reporter = (await core.accounts.holder(bearer_of(request))).account
        form = await read_body(request, NewReport)
        code, reason = read_code(form.room), read_words("reason", form.reason)
        if relayed_for(request) is None:
            if core.limits.enabled:
                self._allowance.spend(reporter.id, address_of(request))
            await self._cluster.wake(code)
        try:
            evidence = self._witness.evidence(code, reporter.id, form.name, core.runner.admit())
        except Rejected as refusal:
            if refusal.code not in _NOT_FOUND_HERE or (theirs := await self._ask_other_nodes(request)) is None:
                raise
            return theirs
        await core.database.run(reports.add, reporter, evidence, reason, time.time())
        return answer(Done())

    async def _ask_other_nodes(self, request: web.Request) -> web.Response | None:
        """The answer of the node that knows the room, if there is one."""
        others = [] if self._relay is None else await self._relay.to_others(request)
        knowing = [other for other in others if other is not None and refusal_code(other.body) != "unknown_room"]
        if knowing:
            best = min(knowing, key=lambda other: other.status)
            return answer(msgspec.Raw(best.body), best.status)
        if None in others:
            raise Rejected("unavailable")
        return None
