"""Holds an event back while its stake is taken, and the later events of its session behind it."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Protocol

from gameserver.adapters.placing import MAY_TAKE_A_STAKE, SEATING_EVENTS
from gameserver.adapters.session import Session
from gameserver.adapters.stake_terms import StakeTerms, TakenStake
from gameserver.adapters.switchboard import Switchboard
from gameserver.game.refusals import Rejected
from gameserver.hub.batch import HeldSeat
from gameserver.runtime.charges import Charges
from gameserver.runtime.session_queues import Refuser, SessionQueues
from gameserver.runtime.stakes import Stakes
from gameserver.runtime.watchdog import Watchdog

# After an interruption of a game, the event loop gets this long for its turn.
PAUSE_SECONDS = 0.001


class WaitingEvent(NamedTuple):
    session: Session
    ack: int | None
    event: str
    arguments: Sequence[object]
    stored_seats: Sequence[HeldSeat]
    can_pay: bool = False
    """`take_stake` has accepted it."""
    taken: TakenStake | None = None


class Resumer(Refuser, Protocol):
    def resume(self, waiting: WaitingEvent) -> None:
        """Carry out an event whose turn has come."""

    def refuse_stake(self, waiting: WaitingEvent, terms: StakeTerms, refusal: Rejected) -> None: ...


class StakeWaits:
    def __init__(
        self, dispatcher: Resumer, adapter: Switchboard, stakes: Stakes, charges: Charges, watchdog: Watchdog
    ) -> None:
        self._dispatcher = dispatcher
        self._adapter = adapter
        self._stakes = stakes
        self._charges = charges
        self._watchdog = watchdog
        self._queues = SessionQueues(dispatcher)
        self.sessions = self._queues.waiting
        """Those whose events must be given to `add`."""

    def begin(self, session: Session, ack: int | None, event: str, arguments: Sequence[object], now: float) -> bool:
        """Whether the event needs a stake. It then waits, ahead of the session's later events. Raises `Rejected`."""
        if event not in MAY_TAKE_A_STAKE or not self._stakes.are_used:
            return False
        self._charges.check(session, event, arguments)
        terms = self._adapter.stake_terms(session, event, arguments, now)
        if terms is None:
            return False
        self._charges.charge_for_stake(session)
        waiting = WaitingEvent(session, ack, event, arguments, session.stored_seats, can_pay=True)
        session.events_waiting += 1
        self._queues.add_first(session, partial(self._pay, waiting, terms), ack)
        return True

    def add(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        waiting = WaitingEvent(session, ack, event, arguments, session.stored_seats)
        if self._queues.add_event(session, ack, partial(self._resume, waiting)):
            session.events_waiting += 1

    def after_all(self, session: Session, finish: Callable[[], None]) -> None:
        self._queues.after_all(session, finish)

    def cancel(self) -> None:
        """For a server that stops. The next one, or another node, returns the stakes that were on their way."""
        self._queues.cancel()

    async def _pay(self, waiting: WaitingEvent, terms: StakeTerms) -> None:
        session = waiting.session
        try:
            taken = await self._stakes.take(session.account, terms)
        except Rejected as refusal:
            session.events_waiting -= 1
            self._dispatcher.refuse_stake(waiting, terms, refusal)
            return
        try:
            await self._resume(waiting._replace(taken=taken))
        finally:
            if taken is not None:
                self._queues.add_first(session, partial(self._stakes.return_if_unclaimed, taken.stake.id))

    async def _resume(self, waiting: WaitingEvent) -> None:
        session = waiting.session
        while self._watchdog.fired:  # noqa: ASYNC110
            await asyncio.sleep(PAUSE_SECONDS)
        session.events_waiting -= 1
        if session.is_closed and (waiting.event in SEATING_EVENTS or waiting.event == "watch"):
            return
        # The seats may have been read for a later event by now.
        later_seats, session.stored_seats = session.stored_seats, waiting.stored_seats
        self._dispatcher.resume(waiting)
        session.stored_seats = later_seats
        if session.node is not None and waiting.ack is None:
            # It may have moved without being sent anything, and its node must still learn where it is.
            self._adapter.outbox.messages.setdefault(session, [])
