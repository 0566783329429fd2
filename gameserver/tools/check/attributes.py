"""Finds state that a game keeps on `self` or on its class, where all its rooms would share it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, islice
from random import Random
from typing import Any

import msgspec

from gameserver.game.hooks import hook_names
from gameserver.game.plugin import Plugin
from gameserver.game.stored_fields import Path
from gameserver.tools.check.faults import Fault

# An attribute may be a whole library of cards, so only this much of it is looked at.
MAX_DEPTH, MAX_ITEMS, MAX_PARTS = 5, 64, 500
# Each test of a cache has the game fill it again. After this much processor time, it is taken for one.
CACHE_TEST_SECONDS = 0.5

_ABSENT = object()


class _Growing(int):
    """The size of a dict or a set. In a cache it changes too."""


Outline = dict[Path, object]


class Attributes:
    """An attribute that is only ever filled in may be a cache. It is one if the game answers the same without it."""

    def __init__(self, plugin: Plugin) -> None:
        self._game = plugin.game
        self._classes = [kind for kind in type(plugin.game).__mro__ if kind not in plugin.contract.__mro__]
        self._hooks = tuple(plugin.hooks)
        self._ignored = {*hook_names(plugin.contract), "texts", "_abc_impl"}
        self._class_names = [
            name
            for kind in self._classes
            for name, value in vars(kind).items()
            if not name.startswith("__") and not hasattr(type(value), "__get__") and not callable(value)
        ]
        self._class_sizes = [len(vars(kind)) for kind in self._classes]
        self._loaded = self._save()
        self._outlines = {name: _outline(self._read(name)) for name in self._names()}
        self._seconds_left = CACHE_TEST_SECONDS
        self.filled: Path | None = None
        """The last part that was filled in."""

    def check(self, ask: Callable[[], object] | None) -> None:
        """`ask` gives the game's answers about the present position, if there is one."""
        filled = None
        for name in self._names():
            before, after = self._outlines.get(name, {}), _outline(self._read(name))
            self._outlines[name] = after
            for path, value in after.items() if after != before else ():
                old = before.get(path)
                if old != value and old and type(old) is not _Growing:
                    raise self.fault((name, *path))
                if old != value:
                    filled = self.filled = (name,)
        if filled is not None and ask is not None and self._seconds_left > 0:
            began, answers = time.thread_time(), ask()
            with self._as_loaded():
                try:
                    is_cache = ask() == answers
                except (AttributeError, LookupError, TypeError):
                    is_cache = False
            self._seconds_left -= time.thread_time() - began
            if not is_cache:
                raise self.fault(filled)

    def fault(self, key: Path) -> Fault:
        cause = f"{{method}} changes self.{key[0]}, which all rooms share and no restart keeps. Put it in the state"

        def measure(_state: object) -> Outline:
            return _outline(self._read(str(key[0])))

        return Fault("state on self", cause, *sorted(self._hooks), key=key, measure=measure, since=0)

    def reset(self) -> None:
        """Undo what earlier trials have done to the game, so that a fault can be met again."""
        self._restore(self._loaded)
        self._outlines = {name: _outline(self._read(name)) for name in self._names()}
        self.filled = None

    def _names(self) -> list[str]:
        added = [
            name for kind, size in zip(self._classes, self._class_sizes, strict=True) for name in [*vars(kind)][size:]
        ]
        names = (*vars(self._game), *self._class_names, *added)
        return [name for name in names if name not in self._ignored and not name.startswith("__")]

    def _read(self, name: str) -> Any:
        holders = (self._game, *self._classes)
        return next((vars(holder)[name] for holder in holders if name in vars(holder)), None)

    def _save(self) -> dict[str, tuple[object, Any, Any]]:
        """For each name: what the instance has, what the game reads, and a copy of that if it is a container."""
        saved = {}
        for name in self._names():
            value = self._read(name)
            contents = value.copy() if isinstance(value, dict | list | set) else None
            saved[name] = vars(self._game).get(name, _ABSENT), value, contents
        return saved

    def _restore(self, saved: dict[str, tuple[object, Any, Any]]) -> None:
        attributes = vars(self._game)
        for name in self._names():
            attributes.pop(name, None)
        for name, (own, value, contents) in saved.items():
            if own is not _ABSENT:
                attributes[name] = own
            if isinstance(value, list):
                value[:] = contents
            elif contents is not None:
                value.clear()
                value.update(contents)

    @contextmanager
    def _as_loaded(self) -> Iterator[None]:
        present = self._save()
        self._restore(self._loaded)
        try:
            yield
        finally:
            self._restore(present)


def _outline(value: object) -> Outline:
    """The plain values inside a value, by their paths, the shallowest first."""
    outline: Outline = {}
    pending: list[tuple[Path, Any]] = [((), value)]
    for path, part in islice(pending, MAX_PARTS):
        children: Any = ()
        if part is None or isinstance(part, str | bytes | int | float):
            # NaN would differ from itself.
            outline[path] = part if part == part else "nan"
        elif isinstance(part, dict | set | frozenset):
            outline[path] = _Growing(len(part))
            children = part.items() if isinstance(part, dict) else ()
        elif isinstance(part, list | tuple):
            outline[path], children = len(part), enumerate(part)
        elif isinstance(part, msgspec.Struct):
            children = msgspec.structs.asdict(part).items()
        elif type(part) is Random:
            outline[path] = hash(part.getstate()[1])
        elif isinstance(part, count):
            outline[path] = repr(part)
        elif not callable(part) and type(part).__module__ not in ("builtins", "logging"):
            children = getattr(part, "__dict__", {}).items()
        if len(path) < MAX_DEPTH and len(pending) < MAX_PARTS:
            pending += [((*path, key), child) for key, child in islice(children, MAX_ITEMS)]
    return outline
