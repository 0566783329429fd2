"""What the commands share: naming a game, and its options."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import msgspec

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.game.texts import Texts
from gameserver.runtime.plugins import CHOICE, GameSource, discover, is_path, load_path
from gameserver.runtime.settings import Settings
from gameserver.server.flags import F, setting


def database_setting(command: F) -> F:
    """An empty variable is more likely a mistake than a wish for the default, so unlike click we refuse it."""

    def check(context: click.Context, _option: click.Parameter, url: str) -> str:
        is_default = context.get_parameter_source("database") is click.core.ParameterSource.DEFAULT
        if is_default and os.environ.get("GAMESERVER_DATABASE") == "":
            raise click.BadParameter("GAMESERVER_DATABASE is set, but empty. Give it a URL, or unset it")
        return url

    about = "Where rooms and accounts are kept."
    return setting("--database", default=Settings().database, metavar="URL", callback=check, help=about)(command)


class GamePath(click.Path):
    """The type of `--game`: a file or a folder, which may end in `:Class`."""

    def __init__(self) -> None:
        super().__init__(path_type=Path)

    def split_envvar_value(self, rv: str) -> Sequence[str]:
        """Outside Windows a colon also parts the paths of a variable. There, a word that is no path is a class."""
        sources: list[str] = []
        for part in super().split_envvar_value(rv):
            follows_a_path = bool(sources) and os.pathsep == ":" and ":" not in sources[-1]
            if follows_a_path and CHOICE.fullmatch(part) and not is_path(part):
                sources[-1] += f":{part}"
            else:
                sources.append(part)
        return sources


def games_of(source: str) -> list[Plugin]:
    """The games in a file or a folder, or the installed one of that name."""
    local, name = is_path(source), source.strip().lower()
    catalogue = load_path(Path(source)) if local else discover([], "en")
    for where, cause in catalogue.broken:
        if local or where.startswith(f"{name} ("):
            raise click.ClickException(f"{source} cannot be loaded: {cause}")
    if not local and name not in catalogue.plugins:
        raise click.ClickException(f"There is no file or game {source}. Installed: {', '.join(catalogue.plugins)}")
    return list(catalogue.plugins.values()) if local else [catalogue.plugins[name]]


def one_game_of(source: str) -> Plugin:
    """For a command that cannot take several."""
    games = games_of(source)
    if len(games) == 1:
        return games[0]
    classes = [type(plugin.game).__name__ for plugin in games]
    # Two modules of a project may each have a class of the same name.
    choices = classes if len(set(classes)) == len(games) else [plugin.name for plugin in games]
    path = GameSource.read(source).path
    listed = "".join(f"\n  {path}:{choice}" for choice in choices)
    raise click.ClickException(f"{source} has {len(games)} games. Choose one:{listed}")


def read_object(typed: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(typed, type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise click.BadParameter(f"it must be a JSON object: {error}", param_hint="--options") from None


def read_options(plugin: Plugin, typed: str) -> bytes:
    try:
        return plugin.read_options(read_object(typed))
    except Rejected as refusal:
        raise refused(refusal, plugin.texts) from None


def refused(refusal: Rejected, texts: Texts | None = None) -> click.ClickException:
    return click.ClickException((texts or Texts({}, "en")).render(refusal.code, refusal.fields, refusal.text))
