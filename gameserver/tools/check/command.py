"""The command: reads what to check, and prints what has been found."""

from functools import partial

import click
import msgspec
from rich.console import Console
from rich.progress import Progress, TaskID

from gameserver.game.plugin import Plugin
from gameserver.tools.check.report import report
from gameserver.tools.check.search import search, timed_games
from gameserver.tools.check.subject import Subject
from gameserver.tools.choice import games_of, read_options

# So many numbers of players are each tried. Above them, only powers of two and the game's largest are.
EVERY_COUNT_UP_TO = 16
# The rest of the time is for playing some games again in other processes.
SHARE_OF_TRIALS = 0.85


@click.command()
@click.argument("game")
@click.option("--seconds", default=10.0, type=click.FloatRange(0, 86_400), show_default=True, help="About how long.")
@click.option("--seed", default=0, show_default=True, help="Of the first game.")
@click.option("--players", type=int, help="Only this many. By default every count.")
@click.option("--options", default="{}", metavar="JSON", help="The game's options.")
@click.option("--profile", metavar="JSON", help="What each player comes with. By default a new account's.")
def check(game: str, seconds: float, seed: int, players: int | None, options: str, profile: str | None) -> None:
    """Play seeded games of GAME, a name or a path, and exit with 1 on a fault."""
    failed = False
    for plugin in games_of(game):
        counts = _player_counts(plugin, players)
        subject = Subject(plugin, read_options(plugin, options), _read_profile(plugin, profile))
        with Progress(console=Console(stderr=True), transient=True) as progress:
            bar = progress.add_task(plugin.name, total=seconds)
            games = timed_games(seed, counts, SHARE_OF_TRIALS * seconds, partial(_show_progress, progress, bar))
            findings = search(subject, games, seconds / len(counts) / 2, game)
        for line in report(subject, findings, counts):
            click.echo(line)
        failed |= findings.fault is not None
    raise SystemExit(int(failed))


def _show_progress(progress: Progress, bar: TaskID, seconds: float) -> None:
    progress.update(bar, completed=seconds)


def _player_counts(plugin: Plugin, players: int | None) -> list[int]:
    least, most = plugin.game.min_players, plugin.game.max_players
    if players is None:
        return [n for n in range(least, most + 1) if n - least < EVERY_COUNT_UP_TO or n == most or n.bit_count() == 1]
    if not least <= players <= most:
        raise click.BadParameter(f"{plugin.name} takes {least} to {most}", param_hint="--players")
    return [players]


def _read_profile(plugin: Plugin, typed: str | None) -> bytes | None:
    if typed is None:
        return None
    kind = plugin.game.profile_type
    try:
        if unknown := msgspec.json.decode(typed, type=dict[str, object]).keys() - set(kind.__struct_encode_fields__):
            raise click.BadParameter(f"{plugin.name}'s profile has no field {min(unknown)!r}", param_hint="--profile")
        return plugin.profiles.write(msgspec.json.decode(typed, type=kind), None)
    except msgspec.DecodeError as error:
        raise click.BadParameter(f"it must be a JSON object that fits: {error}", param_hint="--profile") from None
