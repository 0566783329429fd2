"""Gives the hub its clock and its disk. Nothing is sent to anyone before what caused it is committed."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import cast

from sqlalchemy.exc import SQLAlchemyError

from gameserver.bots.levels import Question
from gameserver.game.refusals import Rejected
from gameserver.rooms.codes import read_code
from gameserver.rooms.directory import Client, Message, Table
from gameserver.rooms.events import READERS, JoinRoom, WatchRoom
from gameserver.rooms.hub import Hub
from gameserver.rooms.journal import Batch
from gameserver.rooms.records import Command
from gameserver.runtime.accounts import Accounts
from gameserver.runtime.bot_workers import BotWorkers, SearchFailed
from gameserver.runtime.limits import Limits
from gameserver.runtime.metrics import Metrics
from gameserver.runtime.sessions import Roster, Session
from gameserver.runtime.writer import Writer
from gameserver.storage import daybook, journal, leases, results
from gameserver.storage.database import Database, cause_of
from gameserver.storage.settling import Settler

MAX_PENDING = 50_000  # events that wait for the next commit
GATHER_SECONDS = 0.008  # from one commit to the next on a busy server: a commit costs as much CPU as several moves
GATHER_FROM = 3  # entries in a commit, from which the server counts as busy
RETRY_SECONDS = 0.5
LEASE_POLL_SECONDS = 0.05
FREEZE_SECONDS = 0.4  # no timer fires during a commit that has taken this long
OUTAGE_SECONDS = 5  # a commit this slow has kept players from moving, so their deadlines start again
_RATIONED = frozenset(["chat", "create_game", "search_game", "join", "watch"])

log = logging.getLogger(__name__)


class Runner:
    def __init__(
        self,
        hub: Hub,
        database: Database,
        accounts: Accounts,
        roster: Roster,
        limits: Limits,
        bot_workers: BotWorkers,
        settler: Settler,
    ) -> None:
        self.hub = hub
        self._bot_workers = bot_workers
        self._settler = settler
        self._thoughts: set[asyncio.Task[None]] = set()
        self.metrics = Metrics(hub, roster)
        self.on_drain: Callable[[dict[Client, list[Message]]], None] = lambda outbox: None
        self._halts: set[str] = set()  # the services that play waits for
        self._lease_until = math.inf
        self._evicted = False
        self._holds: dict[Session, asyncio.TimerHandle] = {}  # of dropped clients that return by themselves
        self._flushes: list[asyncio.Future[None]] = []
        self._database = database
        self._writer = Writer(database, accounts, hub.plugins, settler)
        self._roster = roster
        self._limits = limits
        self._epoch = time.time() - time.monotonic()
        self._wake = asyncio.Event()
        self._alarm: tuple[float, asyncio.TimerHandle] | None = None
        self._committing: tuple[float, Mapping[Client, object]] | None = None  # since when, and who waits for it
        self._pending = 0
        self._stopping = False

    @property
    def sockets(self) -> int:
        return len(self._roster)

    @property
    def stalled(self) -> bool:
        return bool(self._halts) or (self._lease_until < math.inf and self.now() > self._lease_until)

    @property
    def status(self) -> str:
        if self._stopping:
            return "stopping"
        return f"waiting for the {min(self._halts, default='database')}" if self.stalled else "ok"

    def now(self) -> float:
        """Unix time that never jumps, so that setting the machine's clock expires no turn."""
        return self._epoch + time.monotonic()

    async def recover(self) -> None:
        """A node gets its rooms later, as it takes their leases."""
        database, plugins = self._database, self.hub.plugins
        if not database.remote:
            await database.run(daybook.file_all)
        elif not database.shared:
            await database.run(leases.enrol, database.node, None, ())
        await database.run(self._settler.settle_at_start)
        if not database.shared:
            for stored in await database.run(journal.read_open):
                self.hub.restore(stored, self.now())
            self.hub.standing.begin(await database.run(results.last_runs, plugins), self.now())

    async def run(self) -> None:
        """Commit and deliver, until `stop`. What arrives during one commit shares the next. Raises `Evicted`."""
        hub = self.hub
        while True:
            self._wake.clear()
            last = self._stopping
            if last:
                hub.rooms.save()
                for session in self._roster:
                    hub.rooms.send(session, "restarting")
            batch, outbox = hub.rooms.drain()
            self.on_drain(outbox)
            self._pending, flushes, self._flushes = 0, self._flushes, []
            began = self.now()
            if batch:
                self._set_alarm()
                self._committing = began, outbox
                await self._commit(batch)
                self._committing = None
            while self.now() > self._lease_until:  # the rooms may be another node's by now
                if self._evicted:
                    raise leases.Evicted
                await asyncio.sleep(LEASE_POLL_SECONDS)
            _deliver(outbox)
            for flush in flushes:
                if not flush.done():
                    flush.set_result(None)
            self._set_alarm()
            if last:
                return
            if len(batch.entries) >= GATHER_FROM:
                await asyncio.sleep(began + GATHER_SECONDS - self.now())
            await self._wake.wait()

    def stop(self) -> None:
        """Take no more events, and have `run` save the rooms and return."""
        self._stopping = True
        for thought in self._thoughts:
            thought.cancel()
        self._wake.set()

    def wake(self) -> None:
        """The hub has been changed from outside."""
        self._wake.set()

    async def flush(self) -> None:
        """Until all that the hub has done so far is stored and sent."""
        self._flushes.append(flush := asyncio.get_running_loop().create_future())
        self._wake.set()
        await flush

    def halt(self, service: str, cause: str) -> None:
        """Refuse events and stop the timers, until `go_on`."""
        if service not in self._halts:
            log.error("Play is halted until the %s is back: %s", service, cause)
            self._halts.add(service)

    def go_on(self, service: str) -> None:
        if service in self._halts:
            log.warning("The %s is back", service)
            self._halts.remove(service)
            self._restart_deadlines()

    def hold_lease(self, until: float) -> None:
        """Past that time nothing is sent and no timer fires, unless this is called again."""
        lapsed, self._lease_until = self.now() > self._lease_until, -math.inf if self._evicted else until
        if lapsed:
            self._restart_deadlines()

    def evict(self) -> None:
        self._evicted, self._lease_until = True, -math.inf
        self._wake.set()

    def _restart_deadlines(self) -> None:
        if not self.stalled and not self._stopping:
            self.hub.rooms.resume(self.now())
            for session in self._holds:
                self._hold(session)
            self._wake.set()

    def request(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        """Carry out a client's event. Whatever happens, an `ack` is answered."""
        answer: bytes | None
        try:
            self._limits.events.spend(session.peer.id)
            self.check_available()
        except Rejected as refusal:
            self.refuse(session, ack, refusal)
            return
        try:
            if event == "get_udp_ticket":
                answer = session.peer.udp_ticket()
            else:
                if event in _RATIONED:
                    self._ration(session, event, arguments)
                answer = self.hub.request(session, event, arguments, self.now())
        except Rejected as refusal:
            answer = self.word(session, refusal)
        except Exception:
            log.exception("The event %r failed", event[:40])
            answer = self.word(session, Rejected("server_error"))
        if ack is not None:
            self.hub.rooms.send(session, ack, answer)
        if event == "ping":
            _deliver(self.hub.rooms.drain_fleeting(self._committing[1] if self._committing else ()))
        if ack is not None or event not in ("input", "confirm") or not (session.table and session.stream):
            self._pending += 1
            self._wake.set()

    def command(self, table: Table, command: Command) -> None:
        """Run a command that came by a game's route. Raises `Rejected`."""
        self.check_available()
        self._wake.set()
        if not self.hub.rooms.run(table, command, self.now()):
            raise Rejected("game_error")

    def count_guess(self, address: str, account: int | None, typed: str) -> None:
        """Charge a try at a code. A neighbour's guessing keeps nobody from their own seat."""
        table = self.hub.rooms.tables.get(read_code(typed))
        if table is None or account is None or table.room.seat_of(account) is None:
            self._limits.wrong_codes.spend(address)
            if table is not None:
                self._limits.wrong_codes.refund(address)

    def check_available(self) -> None:
        if self._stopping or self._pending >= MAX_PENDING or self.stalled:
            raise Rejected("unavailable")

    def refuse(self, session: Session, ack: int | None, refusal: Rejected) -> None:
        """Answer at once an event that never reached the hub."""
        answer = self.word(session, refusal)
        if ack is not None:
            session.peer.deliver([(ack, answer)])

    def word(self, session: Session, refusal: Rejected) -> bytes:
        self.metrics.note_refusal(refusal.code)
        return self.hub.texts_for(session).refusal(refusal)

    def close_session(self, session: Session) -> None:
        self._roster.remove(session)
        self.let_go(session)

    def let_go(self, session: Session) -> None:
        """Its socket has closed, here or on another node."""
        if session.returns and session.table is not None and session not in session.table.spectators:
            self._hold(session)
        else:
            self._disconnect(session)

    def _hold(self, session: Session) -> None:
        if session in self._holds:
            self._holds[session].cancel()
        self._holds[session] = asyncio.get_running_loop().call_later(self.hub.rooms.timing.hold, self._release, session)

    def _release(self, session: Session) -> None:
        if not self.stalled:  # or it could not have joined, and its hold starts again with play
            del self._holds[session]
            self._disconnect(session)

    def _disconnect(self, session: Session) -> None:
        if not self._stopping:  # a restart is not a player's disconnection
            self.hub.disconnect(session, self.now())
            self._wake.set()

    def _ration(self, session: Session, event: str, arguments: Sequence[object]) -> None:
        limits, address = self._limits, session.peer.address
        if event == "chat":
            limits.chat.spend(session.account)
        elif event in ("create_game", "search_game"):
            limits.rooms.spend(address)
        else:
            code = cast(JoinRoom | WatchRoom, READERS[event].read(arguments)).code
            if read_code(code) not in (session.found, session.charged):
                self.count_guess(address, session.account, code)

    async def _commit(self, batch: Batch) -> None:
        """Memory is ahead of the disk by this batch, so there is no way on but to write it."""
        began = self.now()
        while True:
            try:
                await self._writer.write(batch)
                break
            except (SQLAlchemyError, Rejected) as error:
                if self._evicted:
                    raise leases.Evicted from None
                self.halt("database", cause_of(error))
                await asyncio.sleep(RETRY_SECONDS)
        self.metrics.note_commit(seconds := self.now() - began)
        if seconds > OUTAGE_SECONDS:
            self.halt("database", f"a commit took {seconds:.1f} s")
        self.go_on("database")

    def _set_alarm(self) -> None:
        when = None if self._stopping else self.hub.next_deadline()
        if self._alarm is not None:
            if self._alarm[0] == when:
                return
            self._alarm[1].cancel()
        loop = asyncio.get_running_loop()
        # Event loops round timers to the millisecond, and one that rang early would only be set again.
        self._alarm = None if when is None else (when, loop.call_later(when - self.now() + 0.001, self._ring))

    def _ring(self) -> None:
        """Timers do not wait for the disk, or every sync would make a tick late."""
        self._alarm = None
        since, waiting = self._committing or (self.now(), {})
        if self.stalled or self._stopping or self.now() - since > FREEZE_SECONDS:
            return  # the end of the commit sets the alarm again
        ticks, began = self.hub.rooms.ticks, self.now()
        try:
            self.hub.advance(began)
        except Exception:
            log.exception("A timer failed")
        if self.hub.rooms.ticks != ticks:
            self.metrics.tick_seconds.append(self.now() - began)
        _deliver(self.hub.rooms.drain_fleeting(waiting))
        while self.hub.rooms.questions:
            self._thoughts.add(task := asyncio.create_task(self._think(*self.hub.rooms.questions.pop(0))))
            task.add_done_callback(self._thoughts.discard)
        self._set_alarm()
        self._wake.set()

    async def _think(self, table: Table, question: Question) -> None:
        try:
            action = await self._bot_workers.ask(question)
        except SearchFailed:
            action = None
        self.hub.rooms.answer(table, action, self.now())
        self._wake.set()


def _deliver(outbox: Mapping[Client, list[Message]]) -> None:
    for client, messages in outbox.items():
        cast(Session, client).peer.deliver(messages)
