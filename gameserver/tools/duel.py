"""`gameserver duel`: bots against each other."""

import math
import time
from collections.abc import Sequence
from random import Random

import click
from msgspec.msgpack import encode
from rich.console import Console
from rich.progress import track

from gameserver.bots.levels import LEVELS, Question, answer
from gameserver.engine.turns import TurnEngine
from gameserver.game.context import Context
from gameserver.game.plugin import Plugin
from gameserver.game.policy import Policy
from gameserver.game.turns import TurnGame
from gameserver.runtime.plugins import explain
from gameserver.tools.choice import games_of, read_options

MAX_ACTIONS = 20_000
# The normal quantile for a 95% interval.
_Z = 1.96


def play(plugin: Plugin, bots: Sequence[str], options: bytes, seed: int, *, timed: bool) -> Sequence[int]:
    """Each seat's place."""
    names, random = [f"Bot {seat + 1}" for seat in range(len(bots))], Random(f"bots {seed}")
    engine = TurnEngine.untimed(plugin, Policy(), Context(names, plugin.options(options), seed))
    engine.start(len(bots), now=0)
    for _ in range(MAX_ACTIONS):
        if engine.result is not None:
            return engine.result
        seat = random.choice(engine.acting)
        if bots[seat] == "own":
            action = engine.bot_action(seat, random)
        else:
            state = encode(engine.state)
            question = Question(plugin.name, bots[seat], state, seat, names, options, random.getrandbits(64))
            deadline = time.monotonic() + LEVELS[bots[seat]].seconds if timed else math.inf
            action = answer(plugin, question, lambda: time.monotonic() < deadline)  # noqa: B023
        engine.check(seat, action)
        engine.play(seat, action, now=0)
    raise RuntimeError(f"it has not ended after {MAX_ACTIONS:,} actions")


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
@click.option("--untimed", is_flag=True, help="Let searches finish, so that the result is the same on any machine.")
def duel(game: str, bots: tuple[str, ...], games: int, seed: int, options: str, untimed: bool) -> None:
    """Play bots against each other, rotating the seats.

    GAME is a name or a path. BOTS, one for each seat, are own (the game's), random, easy, medium or hard. By default
    the game's own bot, or else medium, meets random ones.
    """
    plugin = games_of(game)[0]
    rules, stored = plugin.game, read_options(plugin, options)
    if not isinstance(rules, TurnGame):
        raise click.ClickException(f"{plugin.name} is a realtime game, and duels are for turn games")
    first = "own" if plugin.overrides("bot") else "medium"
    bots = bots or (first, *["random"] * (min(max(2, rules.min_players), rules.max_players) - 1))
    if not rules.min_players <= len(bots) <= rules.max_players:
        raise click.ClickException(f"{plugin.name} needs {rules.min_players} to {rules.max_players} bots")
    wins, draws = [0] * len(bots), [0] * len(bots)
    for number in track(range(games), plugin.name, console=Console(stderr=True), transient=True):
        seating = [(seat + number) % len(bots) for seat in range(len(bots))]
        try:
            places = play(plugin, [bots[bot] for bot in seating], stored, seed + number, timed=not untimed)
        except Exception as error:
            raise click.ClickException(f"Game {number + 1} failed: {explain(error)}. Try gameserver check") from None
        winners = [bot for bot, place in zip(seating, places, strict=True) if place == 1]
        for bot in winners:
            (wins if len(winners) == 1 else draws)[bot] += 1
    click.echo(f"{'bot':<8}{'won':>7}{'drawn':>7}{'lost':>7}  win rate (95% interval)")
    for name, won, drawn in zip(bots, wins, draws, strict=True):
        low, high = wilson(won, games)
        click.echo(f"{name:<8}{won:>7}{drawn:>7}{games - won - drawn:>7}  {won / games:.1%} ({low:.1%} to {high:.1%})")
