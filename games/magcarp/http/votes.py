"""Takes the votes of banned teams out of the arena's state, where the choice of the next world reads them."""

from contextlib import suppress

from aiohttp import web

from games.magcarp.http.history import History
from games.magcarp.worlds import TICK_SECONDS
from gameserver import Host, LiveRoom, Rejected

LAST_LOOK_SECONDS = 5  # before the end of a run


class Votes:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._history = History(host)
        self._last_looked_at_run: int | None = None

    async def valid(self, request: web.Request) -> dict[int, str]:
        """The arena's own votes, by team. Do not keep them across an `await`."""
        banned = await self._history.banned((await self._host.room(request)).state.votes)
        votes: dict[int, str] = (await self._host.room(request)).state.votes
        for team in banned:
            votes.pop(team, None)
        return votes

    def needs_last_look(self, room: LiveRoom) -> bool:
        """Whether a run with votes is about to end. Nobody need have asked for the votes since a ban."""
        if room.run in (None, self._last_looked_at_run) or (state := room.state) is None:
            return False
        return bool(state.votes and (state.ticks - state.tick) * TICK_SECONDS <= LAST_LOOK_SECONDS)

    async def take_last_look(self, request: web.Request, run: int | None) -> None:
        """It never refuses, since it is part of somebody's move."""
        self._last_looked_at_run = run
        with suppress(Rejected):
            await self.valid(request)
