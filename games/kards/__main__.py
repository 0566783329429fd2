"""The console: python -m games.kards"""

import secrets
import sys

import click

from games.kards.commands import CommandParser
from games.kards.duel import Duel
from games.kards.engine import BattleEngine
from games.kards.library import Library

_LOOKING = {"show", "list", "info", "kredits", "help"}


@click.command()
@click.option("--bot", is_flag=True, help="Play a whole match with cards against the bot.")
@click.option("--deck", help="With --bot: your deck, such as germany. By default a random one.")
@click.option("--bot-deck", help="With --bot: the bot's.")
@click.option("--seed", type=int, help="With --bot: makes the shuffles repeatable.")
def main(bot: bool, deck: str | None, bot_deck: str | None, seed: int | None) -> None:
    """A KARDS sandbox in which you command both sides, or a match against the bot."""
    if not bot and (deck, bot_deck, seed) != (None, None, None):
        raise click.UsageError("--deck, --bot-deck and --seed go with --bot")
    try:
        Library.from_environment()
        seed = secrets.randbits(64) if seed is None else seed
        parser = Duel((deck, bot_deck), seed) if bot else CommandParser(BattleEngine("Player 1", "Player 2", True))
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"Type help for the commands, and quit to leave.\n{parser.execute('show')['message']}")
    while (line := _ask()) not in ("quit", "exit"):
        if line:
            result = parser.execute(line)
            click.echo(result["message"].strip() if result["success"] else f"Refused: {result['reason']}")
            if result["success"] and result["action"] not in _LOOKING:
                click.echo(parser.execute("show")["message"])


def _ask() -> str:
    click.echo("> ", nl=False)
    return (sys.stdin.readline() or "quit").strip().lower()


if __name__ == "__main__":
    main()
