"""Tells a game's code from the server's on a stack, and names the game and the method that are running."""

import inspect
import sys
from collections import defaultdict
from collections.abc import Container, Mapping
from pathlib import Path
from types import CodeType, FrameType

from gameserver.game.base import Game
from gameserver.game.plugin import Plugin

# A game that is installed as one file shares these folders with other people's libraries.
_LIBRARY_FOLDERS = "site-packages", "dist-packages"


class GameFrames:
    """A game's code is its methods, inherited ones too, the packages of its classes, and the files beside them."""

    def __init__(self, plugins: Mapping[str, Plugin]) -> None:
        self._method_names: dict[CodeType, str] = {}
        self._games_by_module: defaultdict[str, set[str]] = defaultdict(set)
        self._games_by_folder: defaultdict[Path, set[str]] = defaultdict(set)
        for plugin in plugins.values():
            for ancestor in type(plugin.game).__mro__:
                self._add_class(plugin.name, ancestor)

    def on_stack(self, frame: FrameType | None, stop_at: Container[FrameType] = ()) -> list[FrameType]:
        """The frames of game code among `frame` and its callers, outermost first."""
        found = []
        while frame is not None and frame not in stop_at:
            if frame.f_code in self._method_names or self._games_of(frame):
                found.append(frame)
            frame = frame.f_back
        return found[::-1]

    def describe(self, frames: list[FrameType]) -> str:
        """For example `nim.apply (at nim.py:31)`. `frames` comes from `on_stack`."""
        if not frames:
            return "code outside the game's methods"
        outermost, innermost = frames[0], frames[-1]
        method = self._method_names.get(outermost.f_code, outermost.f_code.co_qualname)
        return f"{self._name_game(frames)}.{method} (at {innermost.f_code.co_filename}:{innermost.f_lineno})"

    def _add_class(self, game: str, ancestor: type) -> None:
        top_package = ancestor.__module__.partition(".")[0]
        in_standard_library = top_package in sys.stdlib_module_names
        # A game class that was made by calling `type` claims to be from the module `abc`.
        if in_standard_library and not issubclass(ancestor, Game):
            return
        for name, member in vars(ancestor).items():
            if inspect.isfunction(member):
                self._method_names[member.__code__] = name
        if in_standard_library or top_package == "gameserver":
            return
        module = sys.modules.get(ancestor.__module__)
        self._games_by_module[ancestor.__module__].add(game)
        if package := getattr(module, "__package__", None):
            self._games_by_module[package].add(game)
        if file := getattr(module, "__file__", None):
            folder = Path(file).parent
            if folder.name not in _LIBRARY_FOLDERS:
                self._games_by_folder[folder].add(game)

    def _games_of(self, frame: FrameType) -> set[str]:
        """The games that this frame's module belongs to. Several may share one."""
        module = str(frame.f_globals.get("__name__", ""))
        while module:
            if module in self._games_by_module:
                return self._games_by_module[module]
            module = module.rpartition(".")[0]
        file = frame.f_globals.get("__file__")
        return self._games_by_folder.get(Path(file).parent, set()) if file else set()

    def _name_game(self, frames: list[FrameType]) -> str:
        # Games can share a method or a module, so the instance that it was called on is the surest sign.
        for frame in frames:
            if frame.f_code.co_argcount:
                receiver = frame.f_locals.get(frame.f_code.co_varnames[0])
                if isinstance(receiver, Game):
                    return receiver.name
        return "|".join(sorted(self._games_of(frames[0]))) or "game"
