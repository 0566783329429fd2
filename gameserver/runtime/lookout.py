"""Serves the polls and looks of HTTP callers from this node's rooms, whichever node has the request."""

from gameserver.adapters.protocol2.awake_rooms import AwakeRooms, Sighting
from gameserver.adapters.session import Session
from gameserver.runtime.core import Core


class Lookout:
    def __init__(self, core: Core) -> None:
        adapter = core.adapter.protocol2
        self._runner = core.runner
        self._polls = adapter.polls
        self._rooms = AwakeRooms(core.hub, adapter.polls, adapter.channel_of)
        self._open: dict[int, set[Session]] = {}  # The polls of all nodes, by account.

    def count_polls(self, account: int) -> int:
        return len(self._open.get(account, ()))

    def arm(self, poll: Session, seconds: float) -> None:
        """Have the poll nudged once, when a room here has something for it. It may wait for that long."""
        self._open.setdefault(poll.account, set()).add(poll)
        self._polls.add(poll)
        self._rooms.prolong_visits(poll.account, self._runner.now() + seconds)

    def end(self, poll: Session) -> None:
        self._polls.remove(poll)
        polls = self._open.get(poll.account)
        if polls is None:
            return
        polls.discard(poll)
        if not polls:
            del self._open[poll.account]
            self._rooms.restart_visits(poll.account, self._runner.now())
            self._runner.wake()

    async def look(self, account: int, *, documents: bool) -> list[Sighting]:
        """The account's rooms that are awake here, once all that they show is stored. Raises `Rejected`."""
        now = self._runner.admit()
        self._rooms.prolong_visits(account, now)
        if documents:
            self._rooms.come_to_lobbies(account, now)
        sightings = self._rooms.look(account, now, documents=documents)
        await self._runner.flush()
        return sightings.stored()
