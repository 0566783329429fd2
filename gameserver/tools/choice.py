"""What the commands share: naming a game, and its options."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.game.texts import Texts
from gameserver.runtime.plugins import discover, load_path
from gameserver.runtime.settings import Settings

F = TypeVar("F", bound=Callable[..., object])


def setting(flag: str, *name: str, **how: Any) -> Callable[[F], F]:
    variable = "GAMESERVER_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *name, envvar=variable, show_envvar=True, show_default=True, **how)


def database_setting(command: F) -> F:
    """An empty variable is more likely a mistake than a wish for the default, so unlike click we refuse it."""

    def check(context: click.Context, _option: click.Parameter, url: str) -> str:
        is_default = context.get_parameter_source("database") is click.core.ParameterSource.DEFAULT
        if is_default and os.environ.get("GAMESERVER_DATABASE") == "":
            raise click.BadParameter("GAMESERVER_DATABASE is set, but empty. Give it a URL, or unset it")
        return url

    about = "Where rooms and accounts are kept."
    return setting("--database", default=Settings().database, metavar="URL", callback=check, help=about)(command)


def is_path(source: str) -> bool:
    path = Path(source)
    return path.suffix == ".py" or any((path / name).is_file() for name in ("pyproject.toml", "__init__.py"))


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
