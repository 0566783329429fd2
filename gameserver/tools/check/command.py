"""The command: runs trials for a while, and reports the first fault in its shortest form."""

import time
from itertools import count, cycle

import click
from rich.console import Console
from rich.progress import Progress

from gameserver.game.plugin import Plugin
from gameserver.tools.check.faults import Trial
from gameserver.tools.check.other_processes import first_that_differs
from gameserver.tools.check.realtime import realtime_trial
from gameserver.tools.check.turns import TurnTrial
from gameserver.tools.choice import games_of, read_options

# So many numbers of players are each tried. Above them, only powers of two and the game's largest are.
EVERY_COUNT_UP_TO = 16
# So many trials are played again in other processes.
REPLAYED = 12
SHRINK_SECONDS = 2
MAX_SHOWN = 30


@click.command()
@click.argument("game")
@click.option("--seconds", default=10.0, type=click.FloatRange(0, 86_400), show_default=True, help="About how long.")
@click.option("--seed", default=0, show_default=True, help="Of the first game.")
@click.option("--players", type=int, help="Only this many. By default every count.")
@click.option("--options", default="{}", metavar="JSON", help="The game's options.")
def check(game: str, seconds: float, seed: int, players: int | None, options: str) -> None:
    """Play seeded games of GAME, a name or a path, and exit with 1 on a fault."""
    failed = False
    for plugin in games_of(game):
        least, most = plugin.game.min_players, plugin.game.max_players
        if players is not None and not least <= players <= most:
            raise click.BadParameter(f"{plugin.name} takes {least} to {most}", param_hint="--players")
        counts = [n for n in range(least, most + 1) if n - least < EVERY_COUNT_UP_TO or n == most or n.bit_count() == 1]
        counts = counts if players is None else [players]
        played, faulty = _search(game, plugin, read_options(plugin, options), counts, seed, seconds)
        if faulty is None:
            click.echo(f"{plugin.name}: no fault in {played} games with {counts[0]} to {counts[-1]} players")
            if not plugin.realtime and not plugin.overrides("resample"):
                click.echo("It has no resample, so leaks were not looked for. Write one if the game has secrets.")
        else:
            _report(plugin, faulty)
            failed = True
    raise SystemExit(int(failed))


def _search(
    source: str, plugin: Plugin, options: bytes, counts: list[int], seed: int, seconds: float
) -> tuple[int, Trial | None]:
    began, kept = time.monotonic(), list[Trial]()
    with Progress(console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task(plugin.name, total=seconds)
        for played, players in zip(count(1), cycle(counts)):
            if plugin.realtime:
                trial = realtime_trial(plugin, options, seed + played - 1, players, seconds / len(counts) / 2)
            else:
                trial = TurnTrial(plugin, options, seed + played - 1, players).run()
            if trial.fault is not None:
                return played, trial if plugin.realtime else _shrink(plugin, options, trial)
            if len(kept) < REPLAYED:
                kept.append(trial)
            spent = time.monotonic() - began
            progress.update(bar, completed=spent)
            if played >= len(counts) and spent >= 0.85 * seconds:
                break
        return played, None if plugin.realtime else first_that_differs(source, plugin, options, kept)


def _shrink(plugin: Plugin, options: bytes, trial: Trial) -> Trial:
    """Leave out runs of actions, from long to short, as long as the same kind of fault remains."""
    assert trial.fault is not None
    kind, size, end = trial.fault.kind, len(trial.moves), time.monotonic() + SHRINK_SECONDS
    while size and kind != "never ends":
        start = 0
        while start < len(trial.moves) and time.monotonic() < end:
            script = trial.moves[:start] + trial.moves[start + size :]
            shorter = TurnTrial(plugin, options, trial.seed, trial.players).run(script)
            if shorter.fault is not None and shorter.fault.kind == kind:
                trial = shorter
            else:
                start += size
        size //= 2
    return trial


def _report(plugin: Plugin, trial: Trial) -> None:
    assert trial.fault is not None
    click.echo(f"{plugin.name}: {trial.fault.kind}: {trial.fault.cause}")
    click.echo(f"To meet it again, add --seed {trial.seed} --players {trial.players}")
    if plugin.realtime:
        click.echo("The last inputs:")
    else:
        loadouts = trial.loadouts(plugin)
        brought = f", loadouts={loadouts}" if any(loadout is not None for loadout in loadouts) else ""
        context = f"Context({trial.names}, seed={trial.seed}{brought})"
        click.echo(f"From setup with {context}, it takes {len(trial.moves)} actions")
    for seat, move in trial.moves[:MAX_SHOWN]:
        click.echo(f"  seat {seat}: {move!r:.200}")
    if len(trial.moves) > MAX_SHOWN:
        click.echo(f"  and {len(trial.moves) - MAX_SHOWN} more")
