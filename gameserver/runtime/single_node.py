"""A server that runs alone: every room is its own, in memory or asleep in the database."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from itertools import islice

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from gameserver.adapters.placing import PLACING, code_in
from gameserver.adapters.session import Session
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.placement import LocalPlacement
from gameserver.runtime.core import Core
from gameserver.runtime.http_play import HttpPlay
from gameserver.runtime.other_nodes import OtherNodes
from gameserver.runtime.party_searches import PartySearches
from gameserver.runtime.session_queues import SessionQueues
from gameserver.runtime.settings import Settings
from gameserver.storage import leases, rooms, standing_rooms, uptime
from gameserver.storage.database import Database, cause_of

# Sleeping rooms are looked through this often for those whose timer has come.
WAKE_POLL_SECONDS = 0.5

log = logging.getLogger(__name__)


class SingleNode:
    """Implements `Cluster`, and is its own `EventSink`."""

    def __init__(self, settings: Settings, plugins: Mapping[str, Plugin], database: Database) -> None:
        placement = LocalPlacement()
        self.core = core = Core(settings, plugins, database, placement)
        self._hub, self._database, self._dispatcher = core.hub, database, core.dispatcher
        self._codes = placement.codes
        self._queues = SessionQueues(core.dispatcher)
        self._waiting = self._queues.waiting
        self._loading = asyncio.Lock()
        self._wanted: dict[str, None] = {}  # The codes of the sleeping rooms that somebody waits for.
        self.http = HttpPlay(core, self, OtherNodes(), self.wake, settings.timing.visit)
        self._parties = PartySearches(core, self)

    @property
    def events(self) -> "SingleNode":
        return self

    def games(self) -> set[str]:
        return set(self.core.plugins)

    def holds_game(self, game: str) -> bool:
        return game in self.core.plugins

    def standing_codes(self) -> dict[str, str]:
        return self._hub.standing_codes()

    async def prepare(self) -> None:
        core, database = self.core, self._database
        if database.remote:
            await database.run(leases.enrol, database.node, None, ())
        unfiled = await core.writer.open()
        stopped_at = await database.run(uptime.begin, core.clock.now())
        self._hub.count_sleeping_rooms(await database.run(self._read_codes))
        awake = {stored.id: stored for stored in await database.run(rooms.read_awake, core.clock.now())}
        for room, _, entry in unfiled:
            awake[room].entries.append(entry)
        for stored in awake.values():
            stored.stopped_at = stopped_at
        await core.runner.restore(awake.values())
        self._hub.begin_standing_rooms(await database.run(standing_rooms.read, core.plugins), core.clock.now())

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        waking = asyncio.create_task(self._wake_on_time())
        try:
            yield
        finally:
            waking.cancel()
            self._parties.cancel()
            self._queues.cancel()

    def _read_codes(self, connection: Connection) -> dict[str, int]:
        """Note the code of every open room, and give how many of each game are asleep."""
        for code in rooms.open_codes(connection):
            self._codes.add(code)
        return rooms.count_sleeping(connection)

    # Events

    def request(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        if session in self._waiting or (event in PLACING and self._needs_storage(session, event, arguments)):
            self._queues.add_event(session, ack, partial(self._request_in_turn, session, ack, event, arguments))
        else:
            self._dispatcher.request(session, ack, event, arguments)

    def close_session(self, session: Session) -> None:
        self._queues.after_all(session, partial(self._dispatcher.disconnect, session))

    def _needs_storage(self, session: Session, event: str, arguments: Sequence[object]) -> bool:
        """Whether the event's answer may depend on a room that is asleep."""
        if not self._hub.has_sleeping_rooms():
            return False
        if event == "leave":
            return session.protocol == 1 and session.channel is None
        if event in ("create_game", "search_game"):
            return self.core.limits.enabled
        try:
            code = code_in(session, event, arguments)
        except Rejected:
            return False
        hub = self._hub
        takes_a_new_seat = event == "join" and hub.is_awake(code) and hub.counts_as_new_room(code, session.account)
        return self._is_asleep(code) or (takes_a_new_seat and self.core.limits.enabled)

    async def _request_in_turn(
        self, session: Session, ack: int | None, event: str, arguments: Sequence[object]
    ) -> None:
        session.stored_seats = ()
        if event in PLACING and self._needs_storage(session, event, arguments):
            # Reads have an allowance of their own, since the dispatcher charges the event only after them.
            self.core.limits.events.spend(session)
            self.core.runner.admit()
            session.stored_seats = await self._database.look_up(rooms.seats_of, session.account)
            for code in self._rooms_to_wake(session, event, arguments):
                await self.wake(code)
        self._dispatcher.request(session, ack, event, arguments)
        session.stored_seats = ()

    def _rooms_to_wake(self, session: Session, event: str, arguments: Sequence[object]) -> list[str]:
        if event == "leave":
            lost_seats = self.core.adapter.protocol1.lost_seats(session)
            return lost_seats if len(lost_seats) == 1 else []
        codes = []
        if event != "watch" and (spare := self._hub.sleeping_room_to_give_up(session.claimant)) is not None:
            codes.append(spare)
        if event in ("join", "watch") and self._is_asleep(code := code_in(session, event, arguments)):
            has_seat = any(seat.code == code for seat in session.stored_seats)
            self.core.charges.count_guess(session.account, session.peer.address, exists=True, expected=has_seat)
            codes.append(code)
        return codes

    # Waking

    def _is_asleep(self, code: str) -> bool:
        return code in self._codes and not self._hub.holds(code)

    async def wake(self, code: str) -> None:
        if self._is_asleep(code):
            self._wanted[code] = None
        while code in self._wanted:
            await self._load_wanted()
        if self._is_asleep(code):
            raise Rejected("unavailable")

    async def _load_wanted(self) -> None:
        """Only this loads rooms, one page at a time. So what it reads after the flush cannot be out of date."""
        core = self.core
        async with self._loading:
            codes = list(islice(self._wanted, rooms.PAGE))
            try:
                if asleep := [code for code in codes if self._is_asleep(code)]:
                    await core.runner.flush()
                    await core.runner.restore(
                        await self._database.look_up(rooms.read_by_code, asleep, core.clock.now())
                    )
            finally:
                for code in codes:
                    del self._wanted[code]

    async def _wake_on_time(self) -> None:
        core = self.core
        while True:
            due: list[str] = []
            try:
                if self._hub.has_sleeping_rooms() and core.availability.can_play:
                    await core.runner.flush()
                    due = await self._database.look_up(rooms.due_codes, core.clock.now())
                    self._wanted |= dict.fromkeys(due)
                    await self._load_wanted()
            except (SQLAlchemyError, Rejected) as error:
                log.warning("Sleeping rooms stay asleep for now: %s", cause_of(error))
                due = []
            await asyncio.sleep(0 if len(due) == rooms.PAGE else WAKE_POLL_SECONDS)
