"""Finds the games: installed ones by entry point, and those in the files that the operator names."""

import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from importlib.machinery import SourceFileLoader
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from gameserver.game.base import Game
from gameserver.game.plugin import Plugin, PluginError
from gameserver.rooms.events import RESERVED

GROUP = "gameserver.games"


@dataclass
class Catalogue:
    plugins: dict[str, Plugin] = field(default_factory=dict)
    broken: list[tuple[str, str]] = field(default_factory=list)  # each source that gave no game, and the cause


def discover(files: Iterable[Path], language: str) -> Catalogue:
    """A file's game takes the place of an installed one of its name, so that a changed copy can be tried."""
    installed, given = Catalogue(), Catalogue()
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        _add(installed, f"{point.name} ({point.value})", partial(_from_entry_point, point), language)
    for path in files:
        _add(given, str(path), partial(_from_file, path), language)
    return Catalogue(installed.plugins | given.plugins, installed.broken + given.broken)


def explain(error: BaseException) -> str:
    """One line on what went wrong in a game, and where."""
    if isinstance(error, PluginError):
        return str(error)
    core = str(Path(__file__).parents[1]), str(Path(importlib.__file__).parent), "<"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(core)]
    return f"{type(error).__name__}: {error}" + (f" ({frames[-1].filename}:{frames[-1].lineno})" if frames else "")


def _add(catalogue: Catalogue, source: str, load: Callable[[], list[type[Game]]], language: str) -> None:
    try:
        for kind in load():
            plugin = Plugin(kind, language)
            if taken := RESERVED & plugin.readers.keys():
                raise PluginError(f"the action tag {min(taken)!r} is an event of the core")
            if plugin.name in catalogue.plugins:
                raise PluginError(f"another game is already called {plugin.name}")
            catalogue.plugins[plugin.name] = plugin
    except (Exception, SystemExit) as error:
        catalogue.broken.append((source, explain(error)))


def _from_entry_point(point: EntryPoint) -> list[type[Game]]:
    return [point.load()]


def _from_file(path: Path) -> list[type[Game]]:
    if not path.is_file():
        raise PluginError("there is no such file")
    path = path.resolve()
    loader = SourceFileLoader(f"_game_{len(sys.modules)}_{path.stem.replace('.', '_')}", str(path))
    spec = importlib.util.spec_from_file_location(loader.name, path, loader=loader)
    assert spec is not None
    module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)  # msgspec resolves annotations there
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the modules beside it; last, so that they hide no library
    loader.exec_module(module)
    classes = dict.fromkeys(value for value in vars(module).values() if inspect.isclass(value))
    own = [kind for kind in classes if issubclass(kind, Game) and kind.__module__ == loader.name]
    # A class that only serves as a base for the others has no name of its own.
    if games := [kind for kind in own if "name" in vars(kind) or not kind.__subclasses__()]:
        return games
    raise PluginError("it defines no subclass of TurnGame or RealtimeGame")
