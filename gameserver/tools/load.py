"""`gameserver load`: puts many players on a running server, and measures how it answers."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, cast

import aiohttp
import click
import msgspec
from prometheus_client.parser import text_string_to_metric_families
from rich.console import Console
from rich.progress import Progress

from gameserver.game.refusals import Rejected
from gameserver.runtime.plugins import is_path
from gameserver.tools.choice import one_game_of, read_object
from gameserver.tools.collector import short_collections
from gameserver.tools.load_players import ANSWER_SECONDS, Plan, PlayerGroup, Tally, unless_refused
from gameserver.tools.process import allow_files, calm_collector, run

USUAL_SEATS = 4
# This many rooms are filled at a time, and this many players leave at a time.
PARALLEL_JOBS = 25
# If the generator uses more of a core than this, the figures measure the generator and not the server.
BUSY_SHARE = 0.9
# Without a terminal for the progress bar, a line is printed this often.
LINE_SECONDS = 5
_CPU_METRIC = "process_cpu_seconds_total"
_MEMORY_METRIC = "process_resident_memory_bytes"
_HINTS = {
    "rate_limited": ". Start the server with --no-rate-limits",
    "server_full": ". Try fewer --players or more --seats",
}


class _Done(Exception):
    """Raised inside the task group to cancel the players' tasks."""


@dataclass(frozen=True)
class Report:
    tally: Tally
    seconds: float
    busy: float  # the generator's share of a core
    cpu_seconds: float | None  # of the server, if it shows its metrics
    megabytes: float | None


class Crowd:
    def __init__(self, plan: Plan, tasks: asyncio.TaskGroup, rooms: int) -> None:
        self.plan, self._tasks = plan, tasks
        self.groups = [PlayerGroup(plan) for _ in range(rooms)]
        # It is renewed every second, so that a measurement that is cut short still has figures.
        self.latest_report: Report | None = None

    async def gather(self, seated: Callable[[], object] = lambda: None) -> None:
        await _run_in_parallel((group.gather(self._tasks) for group in self.groups), seated)

    def start(self) -> None:
        for group in self.groups:
            self._tasks.create_task(group.play())

    async def measure(self, seconds: float, show: Callable[[Tally, float], object] = lambda *_: None) -> Report:
        before = await self._metrics()
        tally = self.plan.tally = Tally()
        began = time.monotonic()
        own_cpu_before = time.process_time()
        elapsed = busy = 0.0
        while elapsed < seconds:
            await asyncio.sleep(min(1, seconds - elapsed))
            elapsed = time.monotonic() - began
            busy = (time.process_time() - own_cpu_before) / elapsed
            self.latest_report = Report(tally, elapsed, busy, None, None)
            show(tally, elapsed)
        # The players go on while the metrics are fetched, and those moves must not be counted.
        self.plan.tally = Tally()
        after = await self._metrics()
        if _CPU_METRIC not in before or _CPU_METRIC not in after:
            return Report(tally, elapsed, busy, None, None)
        return Report(tally, elapsed, busy, after[_CPU_METRIC] - before[_CPU_METRIC], after[_MEMORY_METRIC] / 2**20)

    async def _metrics(self) -> dict[str, float]:
        async with self.plan.http.get(f"{self.plan.url}/metrics") as reply:
            families = text_string_to_metric_families(await reply.text() if reply.ok else "")
            return {sample.name: sample.value for family in families for sample in family.samples}


@asynccontextmanager
async def crowd_at(
    url: str, name: str, players: int, seats: int | None, think: float, options: dict[str, Any]
) -> AsyncIterator[Crowd]:
    """Whatever fails for one player ends the block, in an exception group."""
    timeout = aiohttp.ClientTimeout(ANSWER_SECONDS)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), timeout=timeout) as http:
        async with http.get(f"{url}/api/games") as reply:
            games = {game["name"]: game for game in unless_refused(await reply.json())["games"]}
        game = games.get(name)
        if game is None:
            raise click.ClickException(f"The server has no game {name}. It has: {', '.join(games)}")
        fewest, most = game["min_players"], game["max_players"]
        # Rooms grow beyond the usual size if the game allows too few of them for all the players.
        usual = max(USUAL_SEATS, math.ceil(players / (game["max_rooms"] or players)))
        seats = seats or max(fewest, min(usual, most, players))
        if not fewest <= seats <= min(most, players):
            raise click.ClickException(f"A room of {name} takes {fewest} to {most} players, not {min(seats, players)}")
        groups: list[PlayerGroup] = []
        try:
            async with asyncio.TaskGroup() as tasks:
                crowd = Crowd(Plan(url, http, game, options, seats, think), tasks, players // seats)
                groups = crowd.groups
                # A long collection in this process would be timed as the server's.
                with short_collections(lambda: sum(len(group.players) for group in groups)):
                    yield crowd
                raise _Done
        except* _Done:
            pass
        finally:
            with suppress(aiohttp.ClientError, OSError):
                await _run_in_parallel(player.leave() for group in groups for player in group.players)


async def _run_in_parallel(
    jobs: Iterable[Coroutine[Any, Any, None]], done: Callable[[], object] = lambda: None
) -> None:
    async def work() -> None:
        for job in pending:
            await job
            done()

    pending = iter(jobs)
    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(PARALLEL_JOBS):
                workers.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


@click.command()
@click.argument("game")
@click.option("--players", default=100, type=click.IntRange(1, 50_000), show_default=True)
@click.option("--url", default="http://127.0.0.1:8080", show_default=True, help="A server of your own.")
@click.option("--seconds", default=30, type=click.IntRange(1, 86_400), show_default=True)
@click.option("--seats", type=click.IntRange(1), help=f"In each room.  [default: {USUAL_SEATS}, if the game allows]")
@click.option("--think", default=2.0, type=click.FloatRange(0, 3600), show_default=True, help="Between a room's moves.")
@click.option("--options", default="{}", metavar="JSON", help="The game's options.")
def load(game: str, players: int, url: str, seconds: int, seats: int | None, think: float, options: str) -> None:
    """Fill a running server with guests who play GAME at random, and report how it answers.

    GAME is a name on that server, a path, or PATH:Class.
    For more than 300 players, start the server with --no-rate-limits.
    """
    name = one_game_of(game).name if is_path(game) else game.strip().lower()
    url, chosen = url.strip().rstrip("/"), read_object(options)
    if not url.lower().startswith(("http://", "https://")):
        raise click.ClickException(f"--url must start with http:// or https://, and {url} does not")
    if math.isnan(think):
        raise click.ClickException("--think must be a number")
    allow_files(players)
    calm_collector()

    async def run_load() -> None:
        async with crowd_at(url, name, players, seats, think, chosen) as crowd:
            try:
                await _play(crowd, seconds)
            finally:
                if crowd.latest_report is not None:
                    _summarise(crowd, crowd.latest_report)

    try:
        run(run_load())
    except* Rejected as refusals:
        refusal = cast(Rejected, refusals.exceptions[0])
        hint = _HINTS.get(refusal.code, "")
        raise click.ClickException(f"The server refused: {refusal.text} ({refusal.code}){hint}") from None
    except* (aiohttp.ClientError, OSError, msgspec.DecodeError) as errors:
        cause = str(errors.exceptions[0]) or f"no answer in {ANSWER_SECONDS} s"
        raise click.ClickException(f"Cannot play on {url}: {cause}") from None


async def _play(crowd: Crowd, seconds: int) -> None:
    def show(tally: Tally, gone: float) -> None:
        bars.update(playing, completed=gone, description=_pace(tally, gone))
        if bars.disable and round(gone) % LINE_SECONDS == 0:
            click.echo(f"After {gone:.0f} s: {_pace(tally, gone)}", err=True)

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:
        seating = bars.add_task("Seating", total=len(crowd.groups))
        await crowd.gather(lambda: bars.advance(seating))
        crowd.start()
        playing = bars.add_task("Playing", total=seconds)
        crowd.latest_report = await crowd.measure(seconds, show)


def _pace(tally: Tally, seconds: float) -> str:
    if not tally.moves:
        return "nothing to time"
    return f"{tally.moves / seconds:,.0f} a second, p50 {tally.wait(0.5):g} ms, p99 {tally.wait(0.99):g} ms"


def _summarise(crowd: Crowd, report: Report) -> None:
    plan, tally, seconds = crowd.plan, report.tally, report.seconds
    players, turns = len(crowd.groups) * plan.seats, plan.game["kind"] == "turns"
    rooms = "1 room" if len(crowd.groups) == 1 else f"{len(crowd.groups):,} rooms"
    lines = {
        "Players": f"{players:,} in {rooms} of {plan.game['name']}, for {seconds:.0f} s",
        "Moves" if turns else "Inputs timed": f"{tally.moves:,}: {_pace(tally, seconds)}",
        "Matches ended": f"{tally.matches:,}",
        "Received": f"{tally.received / seconds / players:,.0f} bytes a second for each player",
    }
    lines["Refusals"] = ", ".join(f"{count:,} {code}" for code, count in tally.refusals.most_common()) or "none"
    if report.cpu_seconds is not None:
        each = f", {1e6 * report.cpu_seconds / tally.moves:,.0f} µs a move" if turns and tally.moves else ""
        lines["Server"] = f"{report.cpu_seconds / seconds:.0%} of a core{each}, {report.megabytes:.0f} MB"
    lines["This generator"] = f"{report.busy:.0%} of a core{', so it is the limit' if report.busy > BUSY_SHARE else ''}"
    for name, line in lines.items():
        click.echo(f"{name:<16}{line}")
