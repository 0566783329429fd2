"""Finds lines in a game's own source files."""

import inspect
import linecache
import re
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path as FilePath

import gameserver
from gameserver.game.plugin import Plugin
from gameserver.game.stored_fields import Path
from gameserver.tools.check.faults import Place

_CORE = FilePath(gameserver.__file__).parent


class Source:
    def __init__(self, plugin: Plugin) -> None:
        self._classes = [kind for kind in type(plugin.game).__mro__ if kind not in plugin.contract.__mro__]
        members = [member for kind in self._classes for member in vars(kind).values()]
        functions = [inspect.unwrap(member) for member in members if inspect.isfunction(member)]
        files = {each.__code__.co_filename for each in functions if inspect.isfunction(each)}
        self._folders = {FilePath(file).parent for file in files}
        self._known: dict[str, bool] = dict.fromkeys(files, True)

    def has(self, file: str) -> bool:
        """Whether the file is the game's, and not the server's or a library's."""
        if file not in self._known:
            path = FilePath(file)
            inside = [path.relative_to(folder) for folder in self._folders if path.is_relative_to(folder)]
            is_library = all("site-packages" in each.parts for each in inside)
            self._known[file] = path.suffix == ".py" and not is_library and not path.is_relative_to(_CORE)
        return self._known[file]

    def raised_at(self, error: BaseException | None) -> Place | None:
        """The innermost line of the game through which the error, or else its cause, has passed."""
        # A game may raise an error from itself, or from one that it has caused.
        seen: set[int] = set()
        while error is not None and id(error) not in seen:
            seen.add(id(error))
            for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
                if self.has(frame.f_code.co_filename):
                    return Place(frame.f_code.co_filename, line)
            error = error.__cause__
        return None

    def defined_at(self, member: str, key: Path = ()) -> Place | None:
        """The member's line that names the key, or else its first. If the game has no such member, its class's."""
        holder = next((kind for kind in self._classes if member in vars(kind)), self._classes[0])
        with suppress(OSError, TypeError):
            lines = _lines_of(vars(holder).get(member))
            return line_naming(key, lines) or lines[0]
        with suppress(OSError, TypeError):
            lines = _lines_of(holder)
            assignment = re.compile(rf"\s*(self\.)?{re.escape(member)}\s*[:=]")
            return next((line for line in lines if assignment.match(text_of(line))), lines[0])
        return None


def text_of(place: Place) -> str:
    return linecache.getline(place.file, place.line)


def line_naming(key: Path, lines: Sequence[Place]) -> Place | None:
    """The last of the lines that has the key's innermost name as a text or as a keyword argument."""
    for name in reversed([re.escape(part) for part in key if isinstance(part, str)]):
        pattern = re.compile(rf"""["']{name}["']|\b{name}=(?!=)""")
        for line in reversed(lines):
            if pattern.search(text_of(line)):
                return line
    return None


def _lines_of(value: object) -> list[Place]:
    """Raises `TypeError` or `OSError` for a value that has no source."""
    if not callable(value):
        raise TypeError(value)
    defined = inspect.unwrap(value)
    lines, first = inspect.getsourcelines(defined)
    return [Place(inspect.getfile(defined), first + offset) for offset in range(len(lines))]
