"""The commit loop. Nothing is sent to anyone before what caused it is on disk."""

import asyncio
from collections.abc import Callable, Container, Iterable

from sqlalchemy.exc import SQLAlchemyError

from gameserver.adapters.outbox import Delivery, Messages
from gameserver.adapters.session import Session
from gameserver.adapters.switchboard import Switchboard
from gameserver.game.refusals import Rejected
from gameserver.hub.batch import Batch, RefusedWrite, StoredRoom
from gameserver.hub.hub import Hub
from gameserver.runtime.availability import Availability
from gameserver.runtime.clock import Clock
from gameserver.runtime.courier import Courier
from gameserver.runtime.metrics import Metrics
from gameserver.runtime.roster import Roster
from gameserver.runtime.scheduler import Scheduler
from gameserver.runtime.writer import Writer
from gameserver.storage.database import cause_of
from gameserver.storage.leases import Evicted

# So many requests may wait for the next commit.
MAX_PENDING = 50_000
# A commit costs as much CPU as a move or two. So after one of `GATHER_FROM` entries or more, which shows that the
# server is busy, the next begins no sooner than this after it.
GATHER_SECONDS = 0.002
GATHER_FROM = 3
RETRY_SECONDS = 0.5
LEASE_POLL_SECONDS = 0.05
# A commit this slow has kept players from moving, so it counts as an outage.
SLOW_COMMIT_SECONDS = 5
# While it loads rooms, the runner gives the event loop a turn this often.
RESTORE_SLICE_SECONDS = 0.05


class Runner:
    def __init__(
        self,
        hub: Hub,
        adapter: Switchboard,
        writer: Writer,
        scheduler: Scheduler,
        courier: Courier,
        availability: Availability,
        clock: Clock,
        roster: Roster,
        metrics: Metrics,
        before_commit: Callable[[Messages], None],
    ) -> None:
        """`before_commit` may add to the messages that are about to wait for a commit."""
        self.now = clock.now
        self._hub = hub
        self._adapter = adapter
        self._writer = writer
        self._scheduler = scheduler
        self._courier = courier
        self._availability = availability
        self._roster = roster
        self._metrics = metrics
        self._before_commit = before_commit
        self._flushes: list[asyncio.Future[None]] = []
        self._pending = 0

    def admit(self) -> float:
        """The time for a request to the hub. Raises `Rejected` if the server cannot take one now."""
        now = self.now()
        if now > self._availability.calm_until or self._pending >= MAX_PENDING:
            if self._pending >= MAX_PENDING or not self._availability.can_play:
                raise Rejected("unavailable")
            self._scheduler.catch_up(now)
        return now

    def wake(self) -> None:
        """The hub may have something to store or to send."""
        self._pending += 1
        self._availability.changed.set()

    async def flush(self) -> None:
        """Wait until all that the hub has done so far is stored and sent."""
        flush = asyncio.get_running_loop().create_future()
        self._flushes.append(flush)
        self._availability.changed.set()
        await flush

    async def restore(self, rooms: Iterable[StoredRoom], gifts: Container[str] = ()) -> None:
        """Load rooms into the hub. The gifts are new, so they have lost no connections."""
        self._scheduler.catch_up(self.now())
        yield_at = self.now() + RESTORE_SLICE_SECONDS
        for stored in rooms:
            self._hub.restore(stored, self.now(), restarted=stored.code not in gifts)
            if self.now() > yield_at:
                await asyncio.sleep(0.001)
                self._scheduler.catch_up(self.now())
                yield_at = self.now() + RESTORE_SLICE_SECONDS
        self._availability.changed.set()

    async def run(self) -> None:
        """Commit and deliver until the server stops. What arrives during one commit shares the next.

        Raises `Evicted` if this node loses its rooms.
        """
        changed = self._availability.changed
        while True:
            changed.clear()
            is_last = self._availability.stopping
            if is_last:
                self._say_goodbye()
            batch, delivery = self._hub.take_batch(), self._adapter.outbox.take()
            flushes, self._flushes, self._pending = self._flushes, [], 0
            self._before_commit(delivery.messages)
            self._courier.hold(delivery.messages)
            # Timers do not wait for the disk, or every sync would make a tick late.
            self._scheduler.set_alarm()
            began = self.now()
            if batch and (refused := await self._commit(batch, began)):
                self._withdraw(batch, delivery, refused)
            if batch.results:
                self._hub.note_ratings(batch, self.now())
                changed.set()
            await self._wait_for_lease()
            self._courier.release()
            # The messages are freed now, while they are still in the processor's cache.
            delivery.messages.clear()
            # An idle server would otherwise keep the sockets that have left until its next commit.
            delivery.departures.clear()
            for flush in flushes:
                if not flush.done():
                    flush.set_result(None)
            self._scheduler.renew_alarm()
            if is_last:
                return
            if len(batch.entries) >= GATHER_FROM and (left := began + GATHER_SECONDS - self.now()) > 0:
                await asyncio.sleep(left)
            await changed.wait()

    def _say_goodbye(self) -> None:
        self._hub.save_all(self.now())
        for session in self._roster:
            self._adapter.outbox.send(session, "restarting")

    async def _commit(self, batch: Batch, began: float) -> list[RefusedWrite]:
        """Memory is ahead of the disk by this batch, so there is no way on but to write it."""
        availability = self._availability
        self._scheduler.commit_begins(began)
        while True:
            try:
                refused = await self._writer.write(batch)
                break
            except (SQLAlchemyError, Rejected) as error:
                if availability.evicted:
                    raise Evicted from None
                availability.halt("database", cause_of(error), since=began)
                await asyncio.sleep(RETRY_SECONDS)
        self._scheduler.commit_ends()
        seconds = self.now() - began
        self._metrics.note_commit(seconds)
        if seconds > SLOW_COMMIT_SECONDS and availability.running_until > began:
            availability.halt("database", f"a commit took {seconds:.1f} s", since=began)
        availability.resume("database")
        return refused

    def _withdraw(self, batch: Batch, delivery: Delivery, refused: list[RefusedWrite]) -> None:
        def refusal(session: Session) -> bytes:
            self._metrics.note_refusal("room_set_aside")
            return self._adapter.word(session, Rejected("room_set_aside"))

        self._hub.withdraw(batch, refused, self.now())
        self._adapter.outbox.retract(delivery, {each.room for each in refused}, refusal)
        self._availability.changed.set()

    async def _wait_for_lease(self) -> None:
        while not self._availability.has_lease:
            if self._availability.evicted:
                raise Evicted
            await asyncio.sleep(LEASE_POLL_SECONDS)
