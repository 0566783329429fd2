"""`gameserver load`: many players on a running server, and how it bears them."""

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
from gameserver.tools.choice import games_of, is_path, read_object
from gameserver.tools.load_players import ANSWER_SECONDS, Plan, Table, Tally, checked
from gameserver.tools.process import allow_files, calm_collector, run

USUAL_SEATS = 4
AT_ONCE = 25  # tables that are being seated, or leaving
BUSY = 0.9  # of a core, from which the generator is what is measured
LINE_SECONDS = 5  # between lines of progress, where there is no terminal for a bar
_HINTS = {
    "rate_limited": ". Start the server with --no-rate-limits",
    "server_full": ". Try fewer --players or more --seats",
}


class _Done(Exception):
    pass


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
        self.tables = [Table(plan) for _ in range(rooms)]
        self.so_far: Report | None = None  # of a measurement that is under way, or was cut short

    async def gather(self, seated: Callable[[], object] = lambda: None) -> None:
        await _in_turns((table.gather(self._tasks) for table in self.tables), seated)

    def start(self) -> None:
        for table in self.tables:
            self._tasks.create_task(table.play())

    async def measure(self, seconds: float, show: Callable[[Tally, float], object] = lambda *_: None) -> Report:
        before = await self._metrics()
        self.plan.tally, began, used = (tally := Tally()), time.monotonic(), time.process_time()
        while (left := began + seconds - time.monotonic()) > 0:
            await asyncio.sleep(min(1, left))
            gone = time.monotonic() - began
            self.so_far = Report(tally, gone, (time.process_time() - used) / gone, None, None)
            show(tally, gone)
        self.plan.tally, seconds, used = Tally(), time.monotonic() - began, time.process_time() - used
        after, cpu = await self._metrics(), "process_cpu_seconds_total"
        if cpu not in before or cpu not in after:
            return Report(tally, seconds, used / seconds, None, None)
        return Report(
            tally, seconds, used / seconds, after[cpu] - before[cpu], after["process_resident_memory_bytes"] / 2**20
        )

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
            games = {game["name"]: game for game in checked(await reply.json())["games"]}
        if (game := games.get(name)) is None:
            raise click.ClickException(f"The server has no game {name}. It has: {', '.join(games)}")
        fewest, most = game["min_players"], game["max_players"]
        usual = max(USUAL_SEATS, math.ceil(players / (game["max_rooms"] or players)))
        seats = seats or max(fewest, min(usual, most, players))
        if not fewest <= seats <= min(most, players):
            raise click.ClickException(f"A room of {name} takes {fewest} to {most} players, not {min(seats, players)}")
        tables: list[Table] = []
        try:
            async with asyncio.TaskGroup() as tasks:
                crowd = Crowd(Plan(url, http, game, options, seats, think), tasks, players // seats)
                tables = crowd.tables
                yield crowd
                raise _Done
        except* _Done:
            pass
        finally:
            with suppress(aiohttp.ClientError, OSError):
                await _in_turns(player.leave() for table in tables for player in table.players)


async def _in_turns(jobs: Iterable[Coroutine[Any, Any, None]], done: Callable[[], object] = lambda: None) -> None:
    async def work() -> None:
        for job in pending:
            await job
            done()

    pending = iter(jobs)
    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(AT_ONCE):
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

    GAME is a name on that server, or a path. For more than 300 players, start the server with --no-rate-limits.
    """
    name = games_of(game)[0].name if is_path(game) else game.strip().lower()
    url, chosen = url.strip().rstrip("/"), read_object(options)
    if not url.lower().startswith(("http://", "https://")):
        raise click.ClickException(f"--url must start with http:// or https://, and {url} does not")
    if math.isnan(think):
        raise click.ClickException("--think must be a number")
    allow_files(players)
    calm_collector()

    async def bear() -> None:
        async with crowd_at(url, name, players, seats, think, chosen) as crowd:
            try:
                await _play(crowd, seconds)
            finally:
                if crowd.so_far is not None:
                    _summarise(crowd, crowd.so_far)

    try:
        run(bear())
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
        seating = bars.add_task("Seating", total=len(crowd.tables))
        await crowd.gather(lambda: bars.advance(seating))
        crowd.start()
        playing = bars.add_task("Playing", total=seconds)
        crowd.so_far = await crowd.measure(seconds, show)


def _pace(tally: Tally, seconds: float) -> str:
    if not tally.moves:
        return "nothing to time"
    return f"{tally.moves / seconds:,.0f} a second, p50 {tally.wait(0.5):g} ms, p99 {tally.wait(0.99):g} ms"


def _summarise(crowd: Crowd, report: Report) -> None:
    plan, tally, seconds = crowd.plan, report.tally, report.seconds
    players, turns = len(crowd.tables) * plan.seats, plan.game["kind"] == "turns"
    rooms = "1 room" if len(crowd.tables) == 1 else f"{len(crowd.tables):,} rooms"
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
    lines["This generator"] = f"{report.busy:.0%} of a core{', so it is the limit' if report.busy > BUSY else ''}"
    for name, line in lines.items():
        click.echo(f"{name:<16}{line}")
