"""`python -m games.magcarp practice`: its options and what it prints."""

import asyncio
import json
import math
import os
import secrets
import sys
import textwrap
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import BinaryIO, get_args

import click

from games.magcarp.entities import all_entities
from games.magcarp.game import Magcarp
from games.magcarp.offline import MOST_SECONDS, MOST_TEAMS, OfflineRun, choose_world
from games.magcarp.practice.process import with_arguments
from games.magcarp.practice.session import Bot, Patience, Session
from games.magcarp.scores import Format
from games.magcarp.state import State
from games.magcarp.worlds import TICK_SECONDS, World
from gameserver import RecordingFile

MOST_BOTS = 100

_FILE = click.Path(dir_okay=False, path_type=Path)
_WAIT = click.FloatRange(0, MOST_SECONDS)


@click.command(context_settings={"show_default": True})
@click.option("--bot", "commands", multiple=True, required=True, metavar="COMMAND", help="Once for each bot.")
@click.option("--world", "world_id", metavar="ID", help="By default the first.")
@click.option("--worlds", type=_FILE, help="A worlds file of your own.")
@click.option("--seed", type=click.IntRange(0), help="By default a random one, which is printed.")
@click.option("--seconds", type=click.IntRange(1, MOST_SECONDS), help="The run's length, by default the world's.")
@click.option("--pilots", default=0, type=click.IntRange(0, MOST_TEAMS - MOST_BOTS), help="Built-in rivals.")
@click.option(
    "--format",
    "formats",
    multiple=True,
    type=click.Choice(get_args(Format), case_sensitive=False),
    help="Once for all bots, or once for each. By default contest under the contest's rules, else spec.",
)
@click.option("--timeout", default=5, type=_WAIT, help="Seconds for each move. 0 waits for ever.")
@click.option("--start-timeout", default=30, type=_WAIT, help="The same for a bot's first move.")
@click.option("--logs", type=click.Path(file_okay=False, path_type=Path), help="A folder for what the bots print.")
@click.option("--record", type=_FILE, help="Save the run, to be watched on a server's page.")
@click.option("--json", "as_json", is_flag=True, help="Print the standings as JSON.")
def practice(
    commands: tuple[str, ...],
    world_id: str | None,
    worlds: Path | None,
    seed: int | None,
    seconds: int | None,
    pilots: int,
    formats: tuple[Format, ...],
    timeout: float,
    start_timeout: float,
    logs: Path | None,
    record: Path | None,
    as_json: bool,
) -> None:
    """Run bots against each other, as fast as they answer, and print the standings.

    The shell runs each COMMAND, with {url}, {token} and {seed} filled in. One that has neither {url} nor {token} gets
    both as its last arguments. Each request of a bot to the move route is one tick.
    """
    _check(commands, formats)
    if math.isnan(timeout + start_timeout):
        raise click.UsageError("A timeout must be a number of seconds")
    try:
        world = choose_world(world_id, worlds)
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    # The settings of somebody's real server, such as its contest, are not for this one.
    for name in [name for name in os.environ if name.startswith("GAMESERVER_MAGCARP_")]:
        del os.environ[name]
    seed = secrets.randbelow(1_000_000) if seed is None else seed
    names = [f"bot-{number + 1}" for number in range(len(commands))]
    run = OfflineRun(world, seed, names, pilots, seconds)
    try:
        with ExitStack() as stack:
            log_files = [_open_log(logs, name, stack) for name in names]
            bots = list(map(Bot, commands, _format_of_each(formats, len(names), world), log_files))
            session = Session(run, bots, seed, Patience(start_timeout or None, timeout or None))
            _play(session, run.state, record)
    except OSError as error:
        raise click.ClickException(str(error)) from None
    _report(session, dict(zip(names, bots, strict=True)), run.state, seed, as_json)


def _play(session: Session, state: State, record: Path | None) -> None:
    progress = click.progressbar(range(state.ticks), file=sys.stderr, hidden=not sys.stderr.isatty())
    with progress, ExitStack() as stack:

        @cache
        def recording(path: Path) -> RecordingFile:
            """It is opened at the first tick, so that a run which never starts does not wipe out an earlier one."""
            return stack.enter_context(RecordingFile(path, Magcarp()))

        def after_tick() -> None:
            progress.update(1)
            if record is not None:
                recording(record).add(state.tick, all_entities(state))

        asyncio.run(session.play(after_tick))


def _check(commands: tuple[str, ...], formats: tuple[Format, ...]) -> None:
    if os.name != "posix":
        raise click.ClickException("Practice needs Linux, macOS or WSL")
    if len(commands) > MOST_BOTS:
        raise click.UsageError(f"At most {MOST_BOTS} bots can play")
    if not all(command.strip() for command in commands):
        raise click.UsageError("A --bot has an empty command")
    if len(formats) not in (0, 1, len(commands)):
        raise click.UsageError("Give --format once, or once for each --bot")


def _format_of_each(formats: tuple[Format, ...], bots: int, world: World) -> tuple[Format, ...]:
    if not formats:
        formats = ("contest",) if world.config.rules == "contest" else ("spec",)
    return formats * bots if len(formats) == 1 else formats


def _open_log(folder: Path | None, name: str, stack: ExitStack) -> BinaryIO | None:
    if folder is None:
        return None
    folder.mkdir(parents=True, exist_ok=True)
    return stack.enter_context((folder / f"{name}.log").open("wb", buffering=0))


def _report(session: Session, bots: dict[str, Bot], state: State, seed: int, as_json: bool) -> None:
    """Only what the seed and the commands decide goes to the standard output."""
    for name, bot in bots.items():
        if bot.failure is not None:
            click.echo(f"{name} {bot.failure}, after {bot.moves} moves: {with_arguments(bot.command)}", err=True)
            click.echo(textwrap.indent(bot.last_output.rstrip() or "It printed nothing.", "    "), err=True)
    played = state.tick * TICK_SECONDS
    if state.tick:
        teams = _teams(session, bots)
        heading = {"world": state.world.id, "seed": seed, "ticks": state.tick, "finished": state.tick == state.ticks}
        title = f"World {state.world.id}, seed {seed}, {played:g} of {state.ticks * TICK_SECONDS:g} s"
        click.echo(json.dumps(heading | {"teams": teams}) if as_json else f"{title}\n{_table(teams)}")
        click.echo(f"It took {session.seconds:.1f} s: {played / session.seconds:.1f} times real time.", err=True)
    if session.interrupted_by is not None:
        click.echo("Interrupted.", err=True)
        sys.exit(128 + session.interrupted_by)
    if not state.tick:
        raise click.ClickException("No bot made a move. Each must send its token to URL/play/magcarp/player/move")
    if any(bot.failure for bot in bots.values()):
        sys.exit(1)


def _teams(session: Session, bots: dict[str, Bot]) -> list[dict[str, object]]:
    teams: list[dict[str, object]] = []
    for line in sorted(session.standings(), key=lambda line: line.place):
        bot = bots.get(line.name)
        about = {"moves": bot and bot.moves, "failure": bot and bot.failure, "command": bot and bot.command}
        teams.append({"rank": line.place, "name": line.name, **line.rewards, **about})
    return teams


def _table(teams: list[dict[str, object]]) -> str:
    row = "{rank:>4}  {name:<9} {gold:>10} {gold_collected:>10} {carpets_lost:>5}  {about}"
    lines = [
        row.format(rank="Rank", name="Team", gold="Gold", gold_collected="Collected", carpets_lost="Lost", about="")
    ]
    for team in teams:
        failure = f" ({team['failure']})" if team["failure"] else ""
        lines.append(row.format(**team, about=f"{team['command'] or 'built in'}{failure}"))
    return "\n".join(line.rstrip() for line in lines)
