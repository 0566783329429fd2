"""`gameserver duel`: bots against each other."""

import math
from collections import Counter
from collections.abc import Sequence

import click
from rich.console import Console
from rich.progress import track

from gameserver.bots.levels import LEVELS
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.game.turns import TurnGame
from gameserver.rooms.untimed_match import NoSeat
from gameserver.runtime.plugins import explain
from gameserver.tools.choice import one_game_of, read_options
from gameserver.tools.duel_match import CannotDuel, Duelist, DuelMatch

# The normal quantile for a 95% interval.
_Z = 1.96


def wilson(wins: int, games: int) -> tuple[float, float]:
    """The Wilson score interval of the win rate."""
    centre = (wins + _Z**2 / 2) / (games + _Z**2)
    spread = _Z * math.sqrt(wins * (games - wins) / games + _Z**2 / 4) / (games + _Z**2)
    return max(0, centre - spread), min(1, centre + spread)


@click.command()
@click.argument("game")
@click.argument("bots", nargs=-1, type=click.Choice(["own", *LEVELS], case_sensitive=False), metavar="[BOTS]...")
@click.option("--games", default=100, type=click.IntRange(1, 10**6), show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--options", default="{}", metavar="JSON", help="The game's options.")
@click.option(
    "--moves",
    default=200,
    type=click.IntRange(1, 10_000),
    show_default=True,
    help="At an open table, after so many the bots are ranked by their stakes.",
)
@click.option("--untimed", is_flag=True, help="Let searches finish, so that the result is the same on any machine.")
def duel(game: str, bots: tuple[str, ...], games: int, seed: int, options: str, moves: int, untimed: bool) -> None:
    """Play bots against each other, rotating the seats.

    GAME is a name, a path, or PATH:Class. BOTS, one for each seat, are own (the game's), random, easy, medium or hard.
    By default the game's own bot, or else medium, meets random ones.
    """
    plugin = one_game_of(game)
    rules, stored = plugin.game, read_options(plugin, options)
    if not isinstance(rules, TurnGame):
        raise click.ClickException(f"{plugin.name} is a realtime game, and duels are for turn games")
    first = "own" if plugin.overrides("bot") else "medium"
    bots = bots or (first, *["random"] * (min(max(2, rules.min_players), rules.max_players) - 1))
    if not rules.min_players <= len(bots) <= rules.max_players:
        raise click.ClickException(f"{plugin.name} needs {rules.min_players} to {rules.max_players} bots")
    duelists, cancelled = [Duelist(bot) for bot in bots], 0
    for number in track(range(games), plugin.name, console=Console(stderr=True), transient=True):
        seated = [duelists[(seat + number) % len(bots)] for seat in range(len(bots))]
        try:
            match = DuelMatch(plugin, seated, stored, seed + number, timed=not untimed)
            places = match.play(moves)
        except (CannotDuel, NoSeat) as error:
            raise click.ClickException(f"{plugin.name} cannot be duelled: {error}") from None
        except Exception as error:
            cause = _explain(plugin, error)
            raise click.ClickException(f"Game {number + 1} failed: {cause}. Try gameserver check") from None
        if places is None:
            cancelled += 1
        else:
            _count_result(seated, places, match.teams)
    if cancelled < games:
        _print_table(duelists, games - cancelled)
    _print_fallbacks(duelists)
    if cancelled == games:
        raise click.ClickException("The rules cancelled every game, so there is nothing to count")
    if cancelled:
        click.echo(f"The rules cancelled {cancelled:,} of the {games:,} games, which are not counted.", err=True)


def _explain(plugin: Plugin, error: Exception) -> str:
    if isinstance(error, Rejected):
        return f"a bot's move was refused: {plugin.texts.render(error.code, error.fields, error.text)}"
    return explain(error)


def _count_result(seated: Sequence[Duelist], places: Sequence[int], teams: Sequence[int]) -> None:
    """As in the ratings, a team has the best place of its seats, and it is a draw only if no team is behind."""
    winners = {team for team, place in zip(teams, places, strict=True) if place == 1}
    is_draw = len(winners) > 1 and winners == set(teams)
    for duelist, team in zip(seated, teams, strict=True):
        if is_draw:
            duelist.drawn += 1
        elif team in winners:
            duelist.won += 1


def _print_table(duelists: Sequence[Duelist], games: int) -> None:
    click.echo(f"{'bot':<8}{'won':>7}{'drawn':>7}{'lost':>7}  win rate (95% interval)")
    for duelist in duelists:
        won, drawn = duelist.won, duelist.drawn
        low, high = wilson(won, games)
        rate = f"{won / games:.1%} ({low:.1%} to {high:.1%})"
        click.echo(f"{duelist.bot:<8}{won:>7}{drawn:>7}{games - won - drawn:>7}  {rate}")


def _print_fallbacks(duelists: Sequence[Duelist]) -> None:
    for level in dict.fromkeys(duelist.bot for duelist in duelists):
        same = [duelist for duelist in duelists if duelist.bot == level]
        moves = sum(duelist.moves for duelist in same)
        for cause, count in sum((duelist.random_moves for duelist in same), Counter[str]()).most_common():
            click.echo(f"{level} played {count:,} of its {moves:,} moves at random: {cause}.", err=True)
