"""Carries out the events of sessions whose room is on this server. Whatever happens, an event is answered."""

import asyncio
import logging
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from gameserver.adapters.protocol2.adapter import DONE
from gameserver.adapters.session import Session
from gameserver.adapters.stake_terms import StakeTerms, TakenStake
from gameserver.adapters.switchboard import Switchboard
from gameserver.adapters.usual_events import read_usual
from gameserver.game.refusals import Rejected
from gameserver.runtime.availability import Availability
from gameserver.runtime.busy_time import SLOW_EVENT_SECONDS, BusyTime
from gameserver.runtime.charges import CHARGED_EVENTS, Charges
from gameserver.runtime.courier import Courier
from gameserver.runtime.limits import Limits
from gameserver.runtime.metrics import Metrics
from gameserver.runtime.runner import MAX_PENDING, Runner
from gameserver.runtime.stake_waits import PAUSE_SECONDS, StakeWaits, WaitingEvent
from gameserver.runtime.stakes import Stakes
from gameserver.runtime.watchdog import Watchdog

# Sent without an acknowledgement, these leave nothing to store or to send.
_SILENT_EVENTS = frozenset(["input", "confirm"])

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(
        self,
        adapter: Switchboard,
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
        self._stake_waits = StakeWaits(self, adapter, stakes, charges, watchdog)
        self._waiting = self._stake_waits.sessions
        # After the watchdog has interrupted a game, the event loop gets a turn before the next call of any game.
        self._deferred: list[Callable[[], None]] = []

    def request(
        self,
        session: Session,
        ack: int | None,
        event: str,
        arguments: Sequence[object],
        waited: WaitingEvent | None = None,
    ) -> None:
        """Only `resume` gives `waited`."""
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
            if event in CHARGED_EVENTS[session.protocol]:
                can_pay = waited is not None and waited.can_pay
                if not can_pay and self._stake_waits.begin(session, ack, event, arguments, now):
                    # It is answered once the stake has been taken.
                    ack = answer = None
                else:
                    answer = self._meter(session, event, arguments, now, None if waited is None else waited.taken)
            elif event == "get_udp_ticket":
                answer = session.peer.udp_ticket(session)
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
        elif event in _SILENT_EVENTS and session.stream is not None and (answer is None or answer is DONE):
            return
        if event == "ping":
            self._courier.send_droppable()
            if not self._courier.has_messages():
                return
        runner.wake()

    def take_usual(self, session: Session, packet: bytes, socket_key: Hashable | None) -> bool:
        """The short way for an input or a confirmation that needs no answer. False if it must go to `request`.

        `socket_key` names the allowance of a socket that has one beside its session's.
        """
        if self._deferred or self._watchdog.fired or session.account in self._busy_time.accounts:
            return False
        if session.events_waiting or (usual := read_usual(session, packet)) is None:
            return False
        rate = self._limits.events
        try:
            if self._limits.enabled:
                if socket_key is not None:
                    rate.spend(socket_key)
                rate.spend(session.peer.id)
        except Rejected:
            return False
        try:
            self._adapter.take_usual(session, usual, self._runner.admit())
        except Rejected:
            # `request` words the refusal, and charges for the event again.
            rate.refund(session.peer.id)
            rate.refund(socket_key)
            return False
        return True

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
            self._stake_waits.after_all(session, partial(self.disconnect, session))
        # When the server stops, it is not the players who go.
        elif not self._availability.stopping:
            self._adapter.disconnect(session, self._runner.now())
            self._runner.wake()

    def resume(self, waiting: WaitingEvent) -> None:
        self.request(waiting.session, waiting.ack, waiting.event, waiting.arguments, waiting)

    def refuse_stake(self, waiting: WaitingEvent, terms: StakeTerms, refusal: Rejected) -> None:
        """The player is in none of that game's rooms yet, but it is that game's texts that word the refusal."""
        self._metrics.note_refusal(refusal.code)
        if waiting.ack is not None:
            self._adapter.outbox.send(
                waiting.session, waiting.ack, self._adapter.word(waiting.session, refusal, terms.plugin.texts)
            )
            self._runner.wake()

    def cancel_waiting(self) -> None:
        self._stake_waits.cancel()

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
        return self._adapter.word(session, refusal)

    def _hold_back(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        if not self._deferred and not self._watchdog.fired:
            self._stake_waits.add(session, ack, event, arguments)
        elif len(self._deferred) < MAX_PENDING:
            self._defer(partial(self.request, session, ack, event, arguments))
        else:
            self.refuse(session, ack, Rejected("unavailable"))

    def _defer(self, work: Callable[[], None]) -> None:
        if not self._deferred:
            asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._run_deferred)
        self._deferred.append(work)

    def _run_deferred(self) -> None:
        """After another interruption, the rest defer themselves again, in their order."""
        deferred, self._deferred = self._deferred, []
        for work in deferred:
            work()
