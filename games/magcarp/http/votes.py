"""The routes by which teams vote for the next world. The votes are in the arena's state."""

from collections import Counter

import msgspec
from aiohttp import web

from games.magcarp.http.answers import Answer, answering, token_of
from games.magcarp.http.arena import Arena
from gameserver import Rejected, read_body


class Vote(msgspec.Struct):
    world_id: str | int
    token: str | None = None


class Votes:
    def __init__(self, arena: Arena, pinned: str | None) -> None:
        self._arena, self._host, self._pinned = arena, arena.host, pinned

    def table(self) -> list[web.RouteDef]:
        return [web.get("/api/votes", answering(self._list)), web.post("/api/votes", answering(self._vote))]

    async def _list(self, request: web.Request) -> Answer:
        voter = await self._voter(request)
        votes: dict[int | None, str] = (await self._host.room(request)).state.votes
        counts = Counter(votes.values())
        worlds = [
            {"world_id": key, "name": world.name, "description": world.description, "votes": counts[key]}
            for key, world in self._arena.public_worlds().items()
        ]
        is_open = self._pinned is None and self._arena.contest is None
        return {"total_votes": len(votes), "worlds": worlds, "open": is_open, "your_vote": votes.get(voter)}

    async def _voter(self, request: web.Request) -> int | None:
        """The list is public, so a token that is no good only goes without its vote."""
        try:
            return (await self._host.caller(request, token)).id if (token := token_of(request)) else None
        except Rejected:
            return None

    async def _vote(self, request: web.Request) -> Answer:
        form = await read_body(request, Vote)
        team = await self._host.caller(request, token_of(request) or (form.token and form.token.strip()))
        if self._arena.contest is not None:
            raise Rejected("no_votes", "In a contest the organiser chooses the worlds")
        world = self._arena.world_named(str(form.world_id))
        if self._pinned is not None:
            raise Rejected("world_pinned", f"The operator has pinned the arena to {self._pinned}")
        room = await self._host.room(request)
        if room.has_removed(team.id):
            raise Rejected("removed_by_operator")
        votes: dict[int, str] = room.state.votes
        votes[team.id] = world
        return {"world_id": world, "votes": list(votes.values()).count(world), "total_votes": len(votes)}
