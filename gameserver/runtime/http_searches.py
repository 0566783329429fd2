"""The searches of HTTP callers. Each stays on the node that took it, for as long as its caller keeps calling any."""

import asyncio
import logging
import math
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gameserver.game.refusals import Rejected
from gameserver.runtime.cluster import EventSink
from gameserver.runtime.core import Core
from gameserver.runtime.http_session import Caller, SearchSession, refusal_code
from gameserver.runtime.other_nodes import OtherNodes

log = logging.getLogger(__name__)


class HttpSearches:
    def __init__(self, core: Core, events: EventSink, others: OtherNodes, visit_seconds: float) -> None:
        self._core = core
        self._events = events
        self._others = others
        self._visit_seconds = visit_seconds
        self._searches: dict[int, SearchSession] = {}  # By account, as are the next two.
        self._open_requests: Counter[int] = Counter()
        self._last_request_at: OrderedDict[int, float] = OrderedDict()  # Oldest first.
        self._tasks: set[asyncio.Task[None]] = set()

    @contextmanager
    def attending(self, account: int) -> Iterator[None]:
        """Every request of HTTP play runs inside this block."""
        self._open_requests[account] += 1
        try:
            yield
        finally:
            self._open_requests[account] -= 1
            if not self._open_requests[account]:
                del self._open_requests[account]
            last, now = self._last_request_at, self._core.clock.now()
            last[account] = now
            last.move_to_end(account)
            while next(iter(last.values())) < now - self._visit_seconds:
                last.popitem(last=False)

    async def start(self, caller: Caller, choice: object) -> bytes:
        """Gives the acknowledgement of `search_game`. Raises `Rejected`."""
        if self.has_here(caller.account):
            raise Rejected("already_searching")
        # It is listed before the others are asked, so that two nodes cannot both begin one.
        search = self._searches[caller.account] = SearchSession(caller, self._core.roster, self._events)
        is_queued = False
        try:
            if await self._others.has_search(caller.account):
                raise Rejected("already_searching")
            answer = await search.send("search_game", choice)
            is_queued = refusal_code(answer) is None
        finally:
            if not is_queued:
                self._end(search)
        if is_queued:
            self._tasks.add(task := asyncio.create_task(self._follow(search)))
            task.add_done_callback(self._tasks.discard)
        return answer

    async def stop(self, account: int) -> None:
        """Raises `Rejected`."""
        if not await self.stop_here(account) and not await self._others.stop_search(account):
            raise Rejected("not_searching")

    async def is_queued(self, account: int) -> bool:
        """A caller who has been matched counts as queued until they are seated. Raises `Rejected`."""
        return self.has_here(account) or await self._others.has_search(account)

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    # Other nodes ask these too.

    def has_here(self, account: int) -> bool:
        return account in self._searches and not self._searches[account].is_closed

    async def stop_here(self, account: int) -> bool:
        search = self._searches.get(account)
        if search is None or search.left_queue.is_set():
            return False
        code = refusal_code(await search.send("stop_searching", {}))
        if code is None:
            self._end(search)
        elif code != "not_searching":
            raise Rejected(code)
        return code is None

    def idle_seconds_here(self, account: int) -> float:
        if account in self._open_requests:
            return 0
        return self._core.clock.now() - self._last_request_at.get(account, -math.inf)

    async def _follow(self, search: SearchSession) -> None:
        try:
            await self._wait_in_queue(search)
            if search.found is not None:
                await self._take_seat(search, search.found)
        finally:
            self._end(search)

    async def _wait_in_queue(self, search: SearchSession) -> None:
        """The other nodes are asked only when the search is about to lapse, so a request costs them nothing."""
        account, left = search.session.account, self._visit_seconds
        while left > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(search.left_queue.wait(), left)
                return
            elsewhere = await self._others.idle_seconds(account)
            left = self._visit_seconds - min(elsewhere, self.idle_seconds_here(account))

    async def _take_seat(self, search: SearchSession, code: str) -> None:
        account = search.session.account
        try:
            refusal = refusal_code(await search.send("join", {"room": code}))
        except Rejected as error:
            refusal = error.code
        self._end(search)
        if refusal is None:
            self._core.seatings.announce(account, code)
        else:
            log.info("Room %s: account %d was matched by HTTP, and could not sit down: %s", code, account, refusal)

    def _end(self, search: SearchSession) -> None:
        search.close()
        if self._searches.get(search.session.account) is search:
            del self._searches[search.session.account]
