"""The routes for finished matches: replays and leaderboards."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from aiohttp import web

from gameserver.adapters.replay import Replay, Summary, view_at, viewer_name
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_query
from gameserver.runtime.accounts import Accounts
from gameserver.runtime.limits import Limits
from gameserver.runtime.replays import replay_of
from gameserver.storage import leaderboards, replays
from gameserver.storage.database import Database
from gameserver.transports.bodies import answer
from gameserver.transports.callers import address_of, bearer_of, is_operator

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
GameName = Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9_-]+$")]
Moment = Annotated[float, msgspec.Meta(ge=0, lt=1e12)]


class ListQuery(msgspec.Struct):
    limit: Annotated[int, msgspec.Meta(ge=1, le=200)] = 50


class LeaderboardQuery(ListQuery):
    offset: Count = 0


class Page(ListQuery):
    game: GameName | None = None
    before: Moment | None = None


class ViewQuery(msgspec.Struct):
    seat: Count | None = None
    step: Count = 0


class OwnRatings(msgspec.Struct):
    ratings: list[leaderboards.OwnRating]


class Replays(msgspec.Struct):
    replays: list[Summary]


class ReplayStep(msgspec.Struct):
    """`action` is the viewer's own move that led here, or null."""

    step: int
    steps: int
    action: Any
    view: dict[str, Any]


async def account_of(request: web.Request, accounts: Accounts) -> int | None:
    """The caller's account, or None for the operator and for a caller without a token."""
    token = bearer_of(request)
    if not token or is_operator(request):
        return None
    return (await accounts.holder(token)).account.id


class History:
    def __init__(self, database: Database, accounts: Accounts, plugins: Mapping[str, Plugin], limits: Limits) -> None:
        self._database, self._accounts, self._plugins, self._limits = database, accounts, plugins, limits
        # A game's matches are played again one at a time, so rules that hang hold up only their own replays.
        self._retelling: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/replays", self._list),
            web.get("/api/replays/{id}", self._export),
            web.get("/api/replays/{id}/view", self._view),
            web.get("/api/games/{game}/leaderboard", self._leaderboard),
            web.get("/api/me/ratings", self._own_ratings),
        ]

    async def _leaderboard(self, request: web.Request) -> web.Response:
        game = request.match_info["game"]
        if game not in self._plugins:
            raise Rejected("not_found")
        query = read_query(request, LeaderboardQuery)
        try:
            account = await account_of(request, self._accounts)
        except Rejected as refusal:
            # A leaderboard is public, so a token that no longer works only costs the caller their own row.
            if refusal.code not in ("unauthorized", "banned"):
                raise
            account = None
        if account is not None or query.offset:
            self._limits.ranks.spend(account, address_of(request))
        return answer(await self._database.read(leaderboards.read_page, game, query.offset, query.limit, account))

    async def _own_ratings(self, request: web.Request) -> web.Response:
        account = (await self._accounts.holder(bearer_of(request))).account.id
        self._limits.ranks.spend(account, address_of(request))
        return answer(OwnRatings(await self._database.read(leaderboards.read_own, account, self._plugins.keys())))

    async def _list(self, request: web.Request) -> web.Response:
        page, account = read_query(request, Page), await account_of(request, self._accounts)
        found = await self._database.read(
            replays.listed, page.game, account, everything=is_operator(request), before=page.before, limit=page.limit
        )
        return answer(Replays(found))

    async def _export(self, request: web.Request) -> web.Response:
        return answer(await self._replay(request))

    async def _view(self, request: web.Request) -> web.Response:
        query = read_query(request, ViewQuery)
        replay = await self._replay(request)
        frames = replay.views.get(viewer_name(query.seat))
        if frames is None:
            raise Rejected("not_your_seat")
        if query.step >= len(frames):
            raise Rejected("bad_request", cause=f"the steps are 0 to {len(frames) - 1}")
        return answer(ReplayStep(query.step, len(frames), frames[query.step].action, view_at(frames, query.step)))

    async def _replay(self, request: web.Request) -> Replay:
        """The replay, with every view that the caller may have."""
        account, operator = await account_of(request, self._accounts), is_operator(request)
        self._limits.replays.spend(account, address_of(request))
        match = request.match_info["id"]
        async with self._retelling[await self._database.read(replays.game_of, match)]:
            recording = await self._database.read(replays.read, match)
            seats = [seat for seat, held in enumerate(recording.accounts) if operator or (held and held == account)]
            return await asyncio.to_thread(replay_of, recording, self._plugins, seats)
