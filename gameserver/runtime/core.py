"""Puts together the parts that every server has, alone or in a cluster."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from random import SystemRandom

from gameserver.adapters.outbox import Messages
from gameserver.adapters.switchboard import Switchboard
from gameserver.game.plugin import Plugin
from gameserver.hub.hub import Hub
from gameserver.hub.placement import Placement
from gameserver.runtime.accounts import Accounts
from gameserver.runtime.availability import Availability
from gameserver.runtime.bot_workers import BotWorkers
from gameserver.runtime.busy_time import BusyTime
from gameserver.runtime.charges import Charges
from gameserver.runtime.clock import Clock
from gameserver.runtime.courier import Courier
from gameserver.runtime.dispatcher import Dispatcher
from gameserver.runtime.housekeeping import Housekeeping
from gameserver.runtime.limits import Limits
from gameserver.runtime.metrics import Metrics
from gameserver.runtime.plugins import default_game
from gameserver.runtime.recording_pruner import RecordingPruner
from gameserver.runtime.roster import Roster
from gameserver.runtime.runner import Runner
from gameserver.runtime.scheduler import Scheduler
from gameserver.runtime.seatings import Seatings
from gameserver.runtime.settings import Settings
from gameserver.runtime.settlements import Settlements
from gameserver.runtime.stakes import Stakes
from gameserver.runtime.watchdog import Watchdog
from gameserver.runtime.webhook_endpoint import WebhookEndpoint
from gameserver.runtime.webhook_sender import WebhookSender
from gameserver.runtime.writer import Writer
from gameserver.storage.cashier import Cashier
from gameserver.storage.database import Database
from gameserver.storage.settling import Settler

# A server that stops waits this long for its last commit.
LAST_COMMIT_SECONDS = 4
_DAY = 24 * 3600

log = logging.getLogger(__name__)


async def _nobody_to_tell() -> None:
    pass


class Core:
    def __init__(
        self,
        settings: Settings,
        plugins: Mapping[str, Plugin],
        database: Database,
        placement: Placement,
        *,
        announce_account_change: Callable[[], Awaitable[None]] = _nobody_to_tell,
        announce_seating: Callable[[int, str], None] = lambda account, code: None,
        before_commit: Callable[[Messages], None] = lambda messages: None,
    ) -> None:
        endpoint = WebhookEndpoint.of(settings)
        self.plugins = plugins
        self.database = database
        self.clock = clock = Clock()
        self.availability = availability = Availability(clock, needs_lease=database.shared)
        self.limits = limits = Limits(settings.rate_limits)
        self.metrics = metrics = Metrics()
        self.watchdog = watchdog = Watchdog(plugins)
        self.roster = roster = Roster(limits.sockets_per_account)
        self.accounts = accounts = Accounts(database, roster, limits, settings, announce_account_change)
        busy_time = BusyTime(limits.busy_seconds)
        self.hub = hub = Hub(
            plugins,
            settings.timing,
            SystemRandom(),
            placement,
            max_rooms=settings.max_rooms,
            limit_shares=settings.rate_limits,
            on_tick=metrics.note_tick_lateness,
            on_hang=lambda player: busy_time.charge(player.account, player.address),
        )
        self.default_game = settings.default_game or default_game(plugins, settings.only is not None)
        self.adapter = adapter = Switchboard(hub, plugins, self.default_game, settings.timing)
        self.seatings = Seatings(announce_seating)
        self.charges = Charges(limits, hub, adapter.outbox)
        courier, settler, cashier = Courier(adapter.outbox), Settler(plugins), Cashier(plugins, database.node)
        self.bot_workers = BotWorkers(settings.game_files, settings.thinkers, settings.only)
        self.scheduler = Scheduler(hub, clock, availability, courier, watchdog, self.bot_workers, metrics)
        self.webhook_sender = sender = None if endpoint is None else WebhookSender(endpoint, database, clock, metrics)
        on_webhooks = None if sender is None else sender.wake
        self.writer = Writer(database, accounts, plugins, settler, cashier, clock, on_webhooks)
        self.runner = Runner(
            hub, adapter, self.writer, self.scheduler, courier, availability, clock, roster, metrics, before_commit
        )
        self.stakes = stakes = Stakes(database, accounts, cashier, clock, self.runner.flush)
        self.dispatcher = Dispatcher(
            adapter, self.runner, courier, availability, limits, self.charges, busy_time, watchdog, metrics, stakes
        )
        self._settlements = Settlements(database, accounts, settler)
        self._housekeeping = Housekeeping(database, accounts, availability, clock, settings.replay_days * _DAY)
        recording_bytes = settings.recording_megabytes * 1_000_000
        self.recording_pruner = RecordingPruner(database, clock, recording_bytes, settings.replay_days * _DAY)
        if recording_bytes:
            hub.record_matches()
        metrics.add_hub(hub.statistics)
        metrics.add_gauge("connections", "Signed-in sockets", lambda: len(roster))

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """The database is open while the block lasts."""
        try:
            await self.database.open()
            yield
        finally:
            self.bot_workers.close()
            self.accounts.passwords.close()
            await self.database.close()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[asyncio.Task[None]]:
        """Play while the block lasts. The task that it gives ends early if the server fails or is evicted."""
        housekeeping = self._housekeeping
        committing = asyncio.create_task(self.runner.run())
        chores = (
            self.scheduler.run(),
            self._settlements.run(),
            self.stakes.run(),
            housekeeping.give_signs_of_life(),
            housekeeping.purge_regularly(),
            self.recording_pruner.run(),
        )
        tasks = [asyncio.create_task(chore) for chore in chores]
        if self.webhook_sender is not None:
            tasks.append(asyncio.create_task(self.webhook_sender.run()))
        try:
            yield committing
        finally:
            self.availability.stop()
            self.dispatcher.cancel_waiting()
            for task in tasks:
                task.cancel()
            try:
                await asyncio.wait_for(committing, LAST_COMMIT_SECONDS)
            except TimeoutError:
                log.error("Stopping without a last commit. Every move that was acknowledged is stored")
