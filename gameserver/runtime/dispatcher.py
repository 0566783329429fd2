"""Carries out the events of sessions whose room is on this server. Whatever happens, an event is answered."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from functools import partial

from gameserver.adapters.protocol1.adapter import Adapter
from gameserver.adapters.protocol1.session import Session
from gameserver.game.refusals import Rejected
from gameserver.runtime.availability import Availability
from gameserver.runtime.busy_time import SLOW_EVENT_SECONDS, BusyTime
from gameserver.runtime.charges import CHARGED_EVENTS, Charges
from gameserver.runtime.courier import Courier
from gameserver.runtime.limits import Limits
from gameserver.runtime.metrics import Metrics
from gameserver.runtime.runner import MAX_PENDING, Runner
from gameserver.runtime.watchdog import Watchdog

# Sent without an acknowledgement, these leave nothing to store or to send.
_SILENT_EVENTS = frozenset(["input", "confirm"])

log = logging.getLogger(__name__)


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
        # After the watchdog has interrupted a game, the event loop gets a turn before the next call of any game.
        self._deferred: list[Callable[[], None]] = []

    def request(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        if self._deferred or self._watchdog.fired:
            self._defer_request(session, ack, event, arguments)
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
                carry_out = partial(self._adapter.request, session, event, arguments, now)
                answer = self._charges.meter(session, event, arguments, carry_out)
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
        if self._deferred or self._watchdog.fired:
            self._defer(partial(self.disconnect, session))
        # When the server stops, it is not the players who go.
        elif not self._availability.stopping:
            self._adapter.disconnect(session, self._runner.now())
            self._runner.wake()

    def _word(self, session: Session, refusal: Rejected) -> bytes:
        self._metrics.note_refusal(refusal.code)
        return self._adapter.texts_for(session).refusal(refusal)

    def _defer_request(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        if len(self._deferred) < MAX_PENDING:
            self._defer(partial(self.request, session, ack, event, arguments))
        else:
            self.refuse(session, ack, Rejected("unavailable"))

    def _defer(self, work: Callable[[], None]) -> None:
        if not self._deferred:
            asyncio.get_running_loop().call_later(0.001, self._run_deferred)
        self._deferred.append(work)

    def _run_deferred(self) -> None:
        """After another interruption, the rest defer themselves again, in their order."""
        deferred, self._deferred = self._deferred, []
        for work in deferred:
            work()
