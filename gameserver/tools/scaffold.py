"""`gameserver new` and `gameserver games`."""

import keyword
import re
from importlib.util import find_spec
from pathlib import Path
from string import Template

import click

from gameserver.runtime.plugins import discover

_TEMPLATES = Path(__file__).with_name("templates")


@click.command()
@click.argument("name")
@click.option("--realtime", is_flag=True, help="A game with a fixed tick, in place of turns.")
def new(name: str, realtime: bool) -> None:
    """Write a small working game, with a test and a README, in the folder NAME."""
    folder, name = Path(name), Path(name).name.lower()
    if not re.fullmatch(r"[a-z]([a-z0-9_-]{0,30}[a-z0-9])?", name):
        raise click.ClickException("A name starts with a letter, and has up to 32 letters, digits, _ and -")
    if name in discover([], "en").plugins:
        raise click.ClickException(f"A game called {name} is installed already")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise click.ClickException(f"{folder} exists, and is not an empty folder")
    module = name.replace("-", "_")
    if keyword.iskeyword(module) or keyword.iskeyword(module.title()) or find_spec(module):
        module += "_game"
    class_name = module.title().replace("_", "").removesuffix("Game") + "Game"
    words = {"name": name, "module": module, "Game": class_name}
    kind = _TEMPLATES / ("realtime" if realtime else "turns")
    files = {
        "pyproject.toml": _TEMPLATES / "pyproject.txt",
        "README.md": _TEMPLATES / "readme.txt",
        f"{module}/__init__.py": kind / "game.txt",
        f"test_{module}.py": kind / "test.txt",
    }
    try:
        (folder / module).mkdir(parents=True)
        for target, template in files.items():
            (folder / target).write_text(Template(template.read_text()).substitute(words))
    except OSError as error:
        raise click.ClickException(f"Cannot write {folder}: {error}") from None
    click.echo(f"The rules are in {folder / module / '__init__.py'}. Next:")
    click.echo(f"  gameserver check {folder}\n  gameserver serve --game {folder} --reload")


@click.command()
def games() -> None:
    """List the installed games."""
    catalogue = discover([], "en")
    for name, plugin in catalogue.plugins.items():
        game, kind = plugin.game, "realtime" if plugin.realtime else "turns"
        players = f"{game.min_players} to {game.max_players} players"
        click.echo(f"{name:<16}{kind:<10}{players:<20}{type(game).__module__}")
    for source, cause in catalogue.broken:
        click.echo(f"{source} is not loaded: {cause}", err=True)
