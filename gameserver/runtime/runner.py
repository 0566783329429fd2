"""Gives the hub its clock and its disk. Nothing is sent to anyone before what caused it is committed."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Mapping, Sequence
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
from gameserver.runtime.limits import Limits
from gameserver.runtime.sessions import Roster, Session
from gameserver.runtime.thinkers import Thinkers
from gameserver.storage import journal, results
from gameserver.storage.database import Database

MAX_PENDING = 50_000  # events that wait for the next commit
TIMES_KEPT = 256
RETRY_SECONDS = 0.5
FREEZE_SECONDS = 0.4  # no timer fires during a commit that has taken this long
OUTAGE_SECONDS = 5  # a commit this slow has kept players from moving, so their deadlines start again

log = logging.getLogger(__name__)


class Runner:
    def __init__(
        self, hub: Hub, database: Database, accounts: Accounts, roster: Roster, limits: Limits, thinkers: Thinkers
    ) -> None:
        self.hub = hub
        self._thinkers = thinkers
        self._thoughts: set[asyncio.Task[None]] = set()
        self.stalled = False  # the database refuses writes
        self.tick_seconds: deque[float] = deque(maxlen=TIMES_KEPT)  # of the ticks that were due together
        self.commit_seconds: deque[float] = deque(maxlen=TIMES_KEPT)
        self._database = database
        self._accounts = accounts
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
        return sum(1 for _ in self._roster)

    def now(self) -> float:
        """Unix time that never jumps, so that setting the machine's clock expires no turn."""
        return self._epoch + time.monotonic()

    async def recover(self) -> None:
        plugins = self.hub.plugins
        await self._database.run(results.settle, plugins)
        for stored in await self._database.run(journal.read_open):
            self.hub.restore(stored, self.now())
        self.hub.standing.begin(await self._database.run(results.last_runs), self.now())

    async def run(self) -> None:
        """Commit and deliver, until `stop`. What arrives during one commit shares the next."""
        hub = self.hub
        while True:
            self._wake.clear()
            last = self._stopping
            if last:
                hub.rooms.save()
                for session in self._roster:
                    hub.rooms.send(session, "restarting")
            batch, outbox = hub.rooms.drain()
            self._pending = 0
            if batch:
                self._set_alarm()
                self._committing = self.now(), outbox
                await self._commit(batch)
                self._committing = None
            _deliver(outbox)
            self._set_alarm()
            if last:
                return
            await self._wake.wait()

    def stop(self) -> None:
        """Take no more events, and have `run` save the rooms and return."""
        self._stopping = True
        for thought in self._thoughts:
            thought.cancel()
        self._wake.set()

    def request(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        """Carry out a client's event. Whatever happens, an `ack` is answered."""
        try:
            self._limits.events.spend(session.peer.id)
            self.check_available()
        except Rejected as refusal:
            self.refuse(session, ack, refusal)
            return
        try:
            answer = self._carry_out(session, event, arguments)
        except Rejected as refusal:
            answer = self.hub.texts_for(session).refusal(refusal)
        except Exception:
            log.exception("The event %r failed", event[:40])
            answer = self.hub.texts_for(session).refusal(Rejected("server_error"))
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
        if self.stalled or self._stopping or self._pending >= MAX_PENDING:
            raise Rejected("unavailable")

    def refuse(self, session: Session, ack: int | None, refusal: Rejected) -> None:
        """Answer at once an event that never reached the hub."""
        if ack is not None:
            session.peer.deliver([(ack, self.hub.texts_for(session).refusal(refusal))])

    def close_session(self, session: Session) -> None:
        self._roster.remove(session)
        if session.returns and session.table is not None and session not in session.table.spectators:
            asyncio.get_running_loop().call_later(self.hub.rooms.timing.hold, self._disconnect, session)
        else:
            self._disconnect(session)

    def _disconnect(self, session: Session) -> None:
        if not self._stopping:  # a restart is not a player's disconnection
            self.hub.disconnect(session, self.now())
            self._wake.set()

    def _carry_out(self, session: Session, event: str, arguments: Sequence[object]) -> bytes | None:
        limits, address = self._limits, session.peer.address
        if event == "get_udp_ticket":
            return session.peer.udp_ticket()
        if event == "chat":
            limits.chat.spend(session.account)
        elif event in ("create_game", "search_game"):
            limits.rooms.spend(address)
        elif event in ("join", "watch"):
            code = cast(JoinRoom | WatchRoom, READERS[event].read(arguments)).code
            if read_code(code) != session.found:
                self.count_guess(address, session.account, code)
        return self.hub.request(session, event, arguments, self.now())

    async def _commit(self, batch: Batch) -> None:
        """Memory is ahead of the disk by this batch, so there is no way on but to write it."""
        began = self.now()
        while True:
            try:
                paid, rated = await self._database.run(journal.write, batch, self.hub.plugins)
                break
            except SQLAlchemyError as error:
                if not self.stalled:
                    log.error("Play is halted until the database takes writes: %s", getattr(error, "orig", error))
                self.stalled = True
                await asyncio.sleep(RETRY_SECONDS)
        self.commit_seconds.append(self.now() - began)
        for account, game, profile in paid:
            self._accounts.note_profile(account, game, profile)
        for account, game, skill in rated:
            self._accounts.note_skill(account, game, skill)
        if self.stalled or self.now() - began > OUTAGE_SECONDS:
            log.warning("Play goes on after %.1f s without the database", self.now() - began)
            self.stalled = False
            self.hub.rooms.resume(self.now())
            self._wake.set()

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
            self.tick_seconds.append(self.now() - began)
        _deliver(self.hub.rooms.drain_fleeting(waiting))
        while self.hub.rooms.questions:
            self._thoughts.add(task := asyncio.create_task(self._think(*self.hub.rooms.questions.pop(0))))
            task.add_done_callback(self._thoughts.discard)
        self._set_alarm()
        self._wake.set()

    async def _think(self, table: Table, question: Question) -> None:
        try:
            action = await self._thinkers.ask(question)
        except Exception:
            log.exception("The search bot failed at %s, and plays at random", question.game)
            action = None
        self.hub.rooms.answer(table, action, self.now())
        self._wake.set()


def _deliver(outbox: Mapping[Client, list[Message]]) -> None:
    for client, messages in outbox.items():
        cast(Session, client).peer.deliver(messages)
