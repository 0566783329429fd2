"""Finds the games: installed ones by entry point, and those in the files that the operator names."""

import importlib.util
import inspect
import re
import sys
import tomllib
import traceback
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.machinery import SourceFileLoader
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import NamedTuple

from gameserver.adapters.protocol1.requests import RESERVED
from gameserver.game.base import Game
from gameserver.game.faults import PluginError
from gameserver.game.plugin import Plugin
from gameserver.game.schemas import describe

GROUP = "gameserver.games"
DEFAULT_GROUP = "gameserver.default_game"

CHOICE = re.compile(r"[\w-]+")
"""What may follow the colon of `file.py:Class`: the name of a class, or that of its game."""

NamedGame = str | type[Game] | EntryPoint
"""A game's name, its class, or where to import that."""


class GameSource(NamedTuple):
    """A file or a folder, and the one game that is wanted of it, if not all are."""

    path: Path
    choice: str | None = None

    @classmethod
    def read(cls, given: str | Path) -> "GameSource":
        """From `PATH` or `PATH:Class`. A path may hold colons itself, so one that exists is never split."""
        before, colon, choice = str(given).rpartition(":")
        if colon and CHOICE.fullmatch(choice) and not Path(given).exists():
            return cls(Path(before), choice)
        return cls(Path(given))


@dataclass
class Catalogue:
    plugins: dict[str, Plugin] = field(default_factory=dict)
    broken: list[tuple[str, str]] = field(default_factory=list)
    """Each source that gave no game, and the cause."""
    left_out: list[str] = field(default_factory=list)
    """The names of the games that there are, but that the operator has not chosen."""


def discover(files: Iterable[Path], language: str, only: Sequence[NamedGame] | None = None) -> Catalogue:
    """A file's game takes the place of an installed one of its name, so that a changed copy can be tried.

    Each of `files` may end in `:Class`, and then gives that game alone. With `only`, the catalogue has those games in
    that order, and no other installed game is imported.
    """
    installed, given = Catalogue(), Catalogue()
    if only is None:
        for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
            _add_entry_point(installed, point, language)
    for path in files:
        _add(given, str(path), partial(_from_source, path), language)
    if only is not None:
        return _choose(only, given, language)
    return Catalogue(installed.plugins | given.plugins, installed.broken + given.broken)


def _choose(only: Sequence[NamedGame], given: Catalogue, language: str) -> Catalogue:
    chosen = Catalogue(broken=given.broken)
    installed = {point.name.lower(): point for point in entry_points(group=GROUP)}
    for game in dict.fromkeys(only):
        if isinstance(game, EntryPoint):
            _add_entry_point(chosen, game, language)
        elif not isinstance(game, str):
            _add(chosen, getattr(game, "__name__", repr(game)), partial(list, [game]), language)
        elif game in given.plugins:
            chosen.plugins[game] = given.plugins[game]
        elif game in installed:
            _add_entry_point(chosen, installed[game], language)
        else:
            known = ", ".join(sorted({*installed, *given.plugins})) or "none"
            chosen.broken.append((game, f"no game has that name. There are: {known}"))
    chosen.left_out = sorted({*installed, *given.plugins} - {*chosen.plugins, *only})
    return chosen


def for_another_process(only: Sequence[NamedGame] | None) -> list[NamedGame] | None:
    """Each class becomes the way to import it, so that one which cannot be imported spoils no other."""
    if only is None:
        return None
    return [
        EntryPoint(game.__name__, f"{game.__module__}:{game.__qualname__}", GROUP) if isinstance(game, type) else game
        for game in only
    ]


def default_game(games: Collection[str], are_chosen: bool = False) -> str:
    """For clients that name none, unless the operator chooses: the game that a package declares, or else the first."""
    declared = [] if are_chosen else sorted(point.name for point in entry_points(group=DEFAULT_GROUP))
    return next(iter([*declared, *games]), "")


def is_path(source: str) -> bool:
    path = GameSource.read(source).path
    return path.suffix == ".py" or any((path / name).is_file() for name in ("pyproject.toml", "__init__.py"))


def load_path(path: Path) -> Catalogue:
    catalogue = Catalogue()
    _add(catalogue, str(path), partial(_from_source, path), "en")
    return catalogue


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
            input_fields = getattr(plugin.move_type, "__struct_encode_fields__", ()) if plugin.realtime else ()
            if taken := {"seq", "seen"} & set(input_fields):
                raise PluginError(f"the input field {min(taken)!r} belongs to the core")
            # One type with no JSON Schema would break the list of games for all, so it must fail here.
            describe(plugin)
            if plugin.name in catalogue.plugins:
                raise PluginError(f"another game is already called {plugin.name}")
            catalogue.plugins[plugin.name] = plugin
    except (Exception, SystemExit) as error:
        catalogue.broken.append((source, explain(error)))


def _add_entry_point(catalogue: Catalogue, point: EntryPoint, language: str) -> None:
    _add(catalogue, f"{point.name} ({point.value})", lambda: [point.load()], language)


def _from_source(given: Path) -> list[type[Game]]:
    path, choice = GameSource.read(given)
    games = _from_path(path)
    if choice is None:
        return games
    by_class = [kind for kind in games if kind.__name__ == choice]
    chosen = by_class or [kind for kind in games if getattr(kind, "name", None) == choice]
    if not chosen:
        raise PluginError(f"it has no game {choice}, only {', '.join(kind.__name__ for kind in games)}")
    return chosen


def _from_path(path: Path) -> list[type[Game]]:
    """A file, a package, or a project with entry points."""
    if (project := path / "pyproject.toml").is_file():
        points = tomllib.loads(project.read_text("utf-8-sig")).get("project", {}).get("entry-points", {}).get(GROUP)
        if not points:
            raise PluginError(f"its pyproject.toml has no entry point in {GROUP}")
        sys.path[:0] = [str(folder.resolve()) for folder in (path, path / "src")]
        for module in {EntryPoint(name, value, GROUP).module.partition(".")[0] for name, value in points.items()}:
            # An installed copy must not stand in for the one that is being edited.
            for loaded in [key for key in sys.modules if key.partition(".")[0] == module]:
                del sys.modules[loaded]
        return [EntryPoint(name, value, GROUP).load() for name, value in points.items()]
    return _from_file(path / "__init__.py" if path.is_dir() else path)


def _from_file(path: Path) -> list[type[Game]]:
    if not path.is_file():
        raise PluginError("there is no such file, nor a folder with a pyproject.toml or an __init__.py")
    path = path.resolve()
    loader = SourceFileLoader(f"_game_{len(sys.modules)}_{path.stem.replace('.', '_')}", str(path))
    spec = importlib.util.spec_from_file_location(loader.name, path, loader=loader)
    assert spec is not None
    # msgspec looks the module up in `sys.modules` to resolve its annotations.
    module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
    beside = path.parent.parent if path.name == "__init__.py" else path.parent
    if str(beside) not in sys.path:
        # The game may import the modules beside it. They come last, so that they hide no library.
        sys.path.append(str(beside))
    loader.exec_module(module)
    classes = dict.fromkeys(value for value in vars(module).values() if inspect.isclass(value))
    homes = (loader.name, path.parent.name) if path.name == "__init__.py" else (loader.name,)
    own = [kind for kind in classes if issubclass(kind, Game) and kind.__module__.partition(".")[0] in homes]
    # A class that only serves as a base for the others has no name of its own.
    if games := [kind for kind in own if "name" in vars(kind) or not kind.__subclasses__()]:
        return games
    raise PluginError("it defines no subclass of TurnGame or RealtimeGame")
