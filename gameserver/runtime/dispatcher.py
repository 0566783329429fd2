"""Carries out the events of sessions whose room is on this server. Whatever happens, an event is answered."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from gameserver.adapters.protocol1.adapter import SEATING_EVENTS, Adapter
from gameserver.adapters.protocol1.session import Session
from gameserver.adapters.stake_terms import StakeTerms, TakenStake
from gameserver.game.refusals import Rejected
from gameserver.hub.batch import HeldSeat
from gameserver.runtime.availability import Availability
from gameserver.runtime.busy_time import SLOW_EVENT_SECONDS, BusyTime
from gameserver.runtime.charges import CHARGED_EVENTS, Charges
from gameserver.runtime.courier import Courier
from gameserver.runtime.limits import Limits
from gameserver.runtime.metrics import Metrics
from gameserver.runtime.runner import MAX_PENDING, Runner
from gameserver.runtime.session_queues import SessionQueues
from gameserver.runtime.stakes import Stakes
from gameserver.runtime.watchdog import Watchdog

# Sent without an acknowledgement, these leave nothing to store or to send.
_SILENT_EVENTS = frozenset(["input", "confirm"])
# After an interruption, the event loop gets this long for its turn.
_PAUSE_SECONDS = 0.001

log = logging.getLogger(__name__)


class _Waiting(NamedTuple):
    """An event that waits for its stake, or behind one that does."""

    session: Session
    ack: int | None
    event: str
    arguments: Sequence[object]
    stored_seats: Sequence[HeldSeat]
    can_pay: bool = False
    """`take_stake` has accepted it."""
    taken: TakenStake | None = None


class Dispatcher:
    def __init__(
        self,
        adapter: Adapter,
        runner: Runner,
        courier: Courier,
        availability: Availability,
        limits: Limits,
        charges: Charges,
        busy_time: BusyTime,
        watchdog: Watchdog,
        metrics: Metrics,
        stakes: Stakes,
    ) -> None:
        self._adapter = adapter
        self._runner = runner
        self._courier = courier
        self._availability = availability
        self._limits = limits
        self._charges = charges
        self._busy_time = busy_time
        self._watchdog = watchdog
        self._metrics = metrics
        self._stakes = stakes
        self._queues = SessionQueues(self)
        self._waiting = self._queues.waiting
        # After the watchdog has interrupted a game, the event loop gets a turn before the next call of any game.
        self._deferred: list[Callable[[], None]] = []

    def request(
        self, session: Session, ack: int | None, event: str, arguments: Sequence[object], waited: _Waiting | None = None
    ) -> None:
        """Only the dispatcher itself gives `waited`, for an event whose turn has come."""
        if (self._deferred or self._watchdog.fired or session in self._waiting) and waited is None:
            self._hold_back(session, ack, event, arguments)
            return
        runner = self._runner
        try:
            self._limits.events.spend(session.peer.id)
            now = runner.admit()
            if session.account in self._busy_time.accounts:
                self._busy_time.check(session.account, session.peer.address)
        except Rejected as refusal:
            self.refuse(session, ack, refusal)
            return
        answer: bytes | None
        try:
            if event in CHARGED_EVENTS:
                if (waited is None or not waited.can_pay) and self._awaits_stake(session, ack, event, arguments, now):
                    # It is answered once the stake has been taken.
                    ack = answer = None
                else:
                    answer = self._meter(session, event, arguments, now, None if waited is None else waited.taken)
            elif event == "get_udp_ticket":
                answer = session.peer.udp_ticket()
            else:
                answer = self._adapter.request(session, event, arguments, now)
        except Rejected as refusal:
            answer = self._word(session, refusal)
        except BaseException:
            log.exception("The event %r failed", event[:40])
            answer = self._word(session, Rejected("server_error"))
        if (seconds := runner.now() - now) > SLOW_EVENT_SECONDS:
            self._busy_time.charge(session.account, session.peer.address, seconds)
        if ack is not None:
            self._adapter.outbox.send(session, ack, answer)
        elif event in _SILENT_EVENTS and session.stream is not None:
            return
        if event == "ping":
            self._courier.send_droppable()
        runner.wake()

    def refuse(self, session: Session, ack: int | None, refusal: Rejected) -> None:
        """Answer at once an event that never reached the hub."""
        answer = self._word(session, refusal)
        if ack is not None:
            session.peer.deliver([(ack, answer)])

    def disconnect(self, session: Session) -> None:
        """Its socket has closed, here or on another node."""
        session.is_closed = True
        if self._deferred or self._watchdog.fired:
            self._defer(partial(self.disconnect, session))
        elif session.events_waiting:
            self._queues.after_all(session, partial(self.disconnect, session))
        # When the server stops, it is not the players who go.
        elif not self._availability.stopping:
            self._adapter.disconnect(session, self._runner.now())
            self._runner.wake()

    def cancel_waiting(self) -> None:
        """For a server that stops. The next one returns the stakes that were on their way to a room."""
        self._queues.cancel()

    def _meter(
        self, session: Session, event: str, arguments: Sequence[object], now: float, taken: TakenStake | None
    ) -> bytes | None:
        if taken is None:
            carry_out = partial(self._adapter.request, session, event, arguments, now)
        else:
            carry_out = partial(self._adapter.request_with_stake, session, event, arguments, now, taken)
        return self._charges.meter(session, event, arguments, carry_out)

    def _word(self, session: Session, refusal: Rejected) -> bytes:
        self._metrics.note_refusal(refusal.code)
        return self._adapter.texts_for(session).refusal(refusal)

    # Events that wait for a stake

    def _awaits_stake(
        self, session: Session, ack: int | None, event: str, arguments: Sequence[object], now: float
    ) -> bool:
        """If the event needs a stake, have that taken, ahead of the session's later events. Raises `Rejected`."""
        if event not in SEATING_EVENTS or not self._stakes.are_used:
            return False
        self._charges.check(session, event, arguments)
        terms = self._adapter.stake_terms(session, event, arguments, now)
        if terms is None:
            return False
        self._charges.charge_for_stake(session)
        waiting = _Waiting(session, ack, event, arguments, session.stored_seats, can_pay=True)
        session.events_waiting += 1
        self._queues.add_first(session, partial(self._pay_and_resume, waiting, terms), ack)
        return True

    async def _pay_and_resume(self, waiting: _Waiting, terms: StakeTerms) -> None:
        session = waiting.session
        is_resumed = False

        async def resume(taken: TakenStake | None) -> None:
            nonlocal is_resumed
            is_resumed = True
            await self._resume(waiting._replace(taken=taken))

        try:
            if terms.is_dry_run:
                await self._stakes.check_can_pay(session.account, terms)
                await resume(None)
            else:
                await self._stakes.bring(session.account, terms, resume)
        except Rejected as refusal:
            self._metrics.note_refusal(refusal.code)
            if waiting.ack is not None:
                # The player is in none of this game's rooms yet, but it is this game that refuses.
                self._adapter.outbox.send(session, waiting.ack, terms.plugin.texts.refusal(refusal))
                self._runner.wake()
        finally:
            if not is_resumed:
                session.events_waiting -= 1

    async def _resume(self, waiting: _Waiting) -> None:
        session = waiting.session
        while self._watchdog.fired:  # noqa: ASYNC110
            await asyncio.sleep(_PAUSE_SECONDS)
        session.events_waiting -= 1
        if session.is_closed and (waiting.event in SEATING_EVENTS or waiting.event == "watch"):
            return
        # The seats may have been read for a later event by now.
        later_seats, session.stored_seats = session.stored_seats, waiting.stored_seats
        self.request(session, waiting.ack, waiting.event, waiting.arguments, waiting)
        session.stored_seats = later_seats
        if session.node is not None and waiting.ack is None:
            # It may have moved without being sent anything, and its node must still learn where it is.
            self._adapter.outbox.messages.setdefault(session, [])

    def _hold_back(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        if not self._deferred and not self._watchdog.fired:
            waiting = _Waiting(session, ack, event, arguments, session.stored_seats)
            if self._queues.add_event(session, ack, partial(self._resume, waiting)):
                session.events_waiting += 1
        elif len(self._deferred) < MAX_PENDING:
            self._defer(partial(self.request, session, ack, event, arguments))
        else:
            self.refuse(session, ack, Rejected("unavailable"))

    # Events that wait after an interruption

    def _defer(self, work: Callable[[], None]) -> None:
        if not self._deferred:
            asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._run_deferred)
        self._deferred.append(work)

    def _run_deferred(self) -> None:
        """After another interruption, the rest defer themselves again, in their order."""
        deferred, self._deferred = self._deferred, []
        for work in deferred:
            work()
