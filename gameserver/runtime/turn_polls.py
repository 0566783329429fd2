"""The requests that wait until one of their account's rooms needs it."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from gameserver.adapters.protocol2.polls import NUDGE
from gameserver.game.refusals import Rejected
from gameserver.runtime.cluster import EventSink
from gameserver.runtime.core import Core
from gameserver.runtime.http_session import Caller, HttpSession
from gameserver.runtime.lookout import Lookout
from gameserver.runtime.other_nodes import OtherNodes
from gameserver.runtime.own_rooms import OwnRooms
from gameserver.storage import farewells

# While one of its rooms cannot be reached, a poll looks again this often.
RETRY_SECONDS = 1


class Poll(HttpSession):
    def __init__(self, caller: Caller, core: Core, events: EventSink) -> None:
        super().__init__(caller, core.roster, events)
        self.nudged = asyncio.Event()
        """There is a reason to look at the rooms again."""
        self.is_hurried = False
        """It is to be answered after one more look, even with nothing."""
        self.is_abandoned = False
        """It is to end with no more looks, and must take no farewell."""
        self.is_revoked = False

    def hurry(self) -> None:
        self.is_hurried = True
        self.nudged.set()

    def abandon(self) -> None:
        self.is_abandoned = True
        self.nudged.set()

    def hear(self, name: str, data: bytes | None) -> None:
        if name == NUDGE:
            self.nudged.set()
        elif name == "restarting":
            self.abandon()

    def dismiss(self) -> None:
        self.is_revoked = True
        self.abandon()


class TurnPolls:
    def __init__(
        self, core: Core, events: EventSink, lookout: Lookout, others: OtherNodes, own_rooms: OwnRooms
    ) -> None:
        self._core = core
        self._events = events
        self._lookout = lookout
        self._others = others
        self._own_rooms = own_rooms
        self._open: dict[str, Poll] = {}  # By id.
        core.seatings.listen(self._hurry)
        core.metrics.add_gauge("polls", "Open requests for /api/me/turns", lambda: len(self._open))

    @contextmanager
    def opened(self, caller: Caller) -> Iterator[Poll]:
        """Raises `Rejected`."""
        limits = self._core.limits
        if self._lookout.count_polls(caller.account) >= limits.polls_per_account:
            raise Rejected("too_many_polls", limit=limits.polls_per_account)
        limits.answer_bytes.check(caller.account, caller.address)
        with closing(Poll(caller, self._core, self._events)) as poll:
            self._open[poll.id] = poll
            try:
                yield poll
            finally:
                del self._open[poll.id]
                self._lookout.end(poll.session)
                self._others.end_poll(poll.session)

    async def wait(self, poll: Poll, seconds: float) -> list[bytes]:
        """The documents that are due to the caller, as soon as there are any. Raises `Rejected`."""
        deadline = time.monotonic() + seconds
        documents: list[bytes] = []
        while not poll.is_abandoned:
            is_last = poll.is_hurried
            documents, is_complete = await self._look(poll, max(0, deadline - time.monotonic()))
            left = deadline - time.monotonic()
            if documents or is_last or left <= 0:
                break
            with suppress(TimeoutError):
                async with asyncio.timeout(left if is_complete else min(left, RETRY_SECONDS)):
                    await poll.nudged.wait()
            if is_complete and not poll.nudged.is_set():
                break
        if poll.is_revoked:
            raise Rejected("unauthorized")
        self._core.limits.answer_bytes.charge(poll.session.account, poll.address, sum(map(len, documents)))
        return documents

    def nudge(self, poll_id: str) -> None:
        """A room on another node has something for it."""
        if (poll := self._open.get(poll_id)) is not None:
            poll.nudged.set()

    def nudge_all(self) -> None:
        for poll in self._open.values():
            poll.nudged.set()

    async def _look(self, poll: Poll, seconds: float) -> tuple[list[bytes], bool]:
        """Gives the documents, and whether every room was reached."""
        account = poll.session.account
        # It is armed before it looks, so that nothing can happen unnoticed in between.
        poll.nudged.clear()
        self._lookout.arm(poll.session, seconds)
        self._others.arm_poll(poll.session, seconds)
        survey = await self._own_rooms.survey(account, documents=True)
        documents = []
        if farewell_ids := survey.farewells:
            # A room may have ended after it was seen, and its last turn must not be sent along with its end.
            survey = await self._own_rooms.survey(account, documents=True)
            if not poll.is_abandoned:
                documents = await self._core.database.run(farewells.take, farewell_ids)
        return documents + [room.document for room in survey.rooms if room.document is not None], survey.is_complete

    def _hurry(self, account: int) -> None:
        for session in self._core.roster.of(account):
            if isinstance(session.peer, Poll):
                session.peer.hurry()
