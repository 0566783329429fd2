"""Finds the members of a game that the server will never use, though their author must have meant it to."""

import difflib
import dis
import inspect
import sys
from collections.abc import Collection, Iterator
from functools import cached_property
from types import CodeType, ModuleType
from typing import NamedTuple

from gameserver.game.hooks import hook_names, signature_problem
from gameserver.game.plugin import Plugin
from gameserver.game.realtime import RealtimeGame
from gameserver.game.turns import TurnGame

# From 0 to 1, how alike two names must be for one to pass as a misspelling of the other.
ALIKE = 0.8

# The server drops what these return, so one that is a generator would never run.
_ANSWER_IS_DROPPED = frozenset(
    [
        *("apply", "step", "validate", "on_alarm", "on_join", "on_leave", "on_rename"),
        *("check_options", "check_loadout", "settle", "return_stake"),
    ]
)


class Advice(NamedTuple):
    member: str
    text: str
    """It begins with the member's name."""
    is_fault: bool = False
    """The server does call this member, and its body never runs."""


def advise(plugin: Plugin) -> list[Advice]:
    """All that there is to warn of as a game is loaded."""
    own = _OwnCode(plugin)
    found = [Advice(text.partition(" ")[0], text) for text in plugin.warnings]
    found += _hooks_that_cannot_run(plugin)
    unused = [*_hooks_without_occasion(plugin), *_strangers(plugin, own)]
    # What the game's code uses itself is a helper, whatever its name.
    return found + [advice for advice in unused if advice.member not in own.used_names]


def _hooks_that_cannot_run(plugin: Plugin) -> Iterator[Advice]:
    for name in sorted(plugin.hooks):
        method = getattr(plugin.game, name)
        if inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method):
            yield Advice(name, f"{name} is async, and the server never awaits a hook. Use a plain def", is_fault=True)
        elif name in _ANSWER_IS_DROPPED and inspect.isgeneratorfunction(method):
            yield Advice(name, f"{name} has a yield, so calling it runs none of its code", is_fault=True)
        elif (wanted := signature_problem(plugin.game, plugin.contract, name)) is not None:
            yield Advice(name, f"{name} can never be called, since the server calls it as {wanted}")


def _hooks_without_occasion(plugin: Plugin) -> Iterator[Advice]:
    game = plugin.game
    lacks = {
        "stake_value": (not plugin.takes_stakes, "the game has no take_stake"),
        "migrate_state": (game.version <= 1, "version is still 1"),
        "migrate_profile": (game.profile_version == 1, "profile_version is still 1"),
        "check_loadout": (not game.loadout_type.__struct_fields__, "the game has no loadout_type"),
        "on_join": (
            not plugin.realtime and not plugin.overrides("room_policy"),
            "only an open table does that. Give open_table=True in room_policy",
        ),
    }
    for name, (is_lacking, reason) in lacks.items():
        if is_lacking and plugin.overrides(name):
            yield Advice(name, f"{name} is never called, since {reason}")


def _strangers(plugin: Plugin, own: "_OwnCode") -> Iterator[Advice]:
    """The members that are not the contract's, and look as if they were meant to be."""
    contract, other = plugin.contract, TurnGame if plugin.realtime else RealtimeGame
    hooks = set(hook_names(contract))
    for name, value in own.members.items():
        if name.startswith("_") or hasattr(contract, name) or name in ("name", "min_players", "max_players"):
            continue
        is_method = inspect.isroutine(value)
        never = "never called" if is_method else "never read"
        missing = {
            _spelling(member): member
            for member in dir(contract)
            if not member.startswith("_") and member not in own.beside(name) and (member in hooks) == is_method
        }
        if meant := difflib.get_close_matches(_spelling(name), missing, 1, ALIKE):
            yield Advice(name, f"{name} is {never}: did you mean {missing[meant[0]]}?")
        elif hasattr(other, name):
            yield Advice(name, f"{name} is {never}, since only a {other.__name__} has it")
        # A game that uses getattr may well find its own handlers by a name that it puts together.
        elif is_method and name.startswith("on_") and "getattr" not in own.used_names:
            handlers = ", ".join(sorted(hook for hook in hooks if hook.startswith("on_")))
            yield Advice(name, f"{name} is never called, since it is no hook: did you mean one of {handlers}?")


def _spelling(name: str) -> str:
    return name.replace("_", "").lower()


class _OwnCode:
    """What a game has beside the contract."""

    def __init__(self, plugin: Plugin) -> None:
        self._classes = [kind for kind in type(plugin.game).__mro__ if kind not in plugin.contract.__mro__]
        self.members: dict[str, object] = {}
        for holder in (*reversed(self._classes), plugin.game):
            self.members |= vars(holder)

    def beside(self, name: str) -> Collection[str]:
        """The members of the class that has this one. A subclass may well mean to override its base's."""
        return next((vars(kind) for kind in self._classes if name in vars(kind)), self.members)

    @cached_property
    def used_names(self) -> set[str]:
        """Each name that the functions of the game's package read. Few games need this, and it takes a while."""
        names: set[str] = set()
        for value in self.members.values():
            # A table of handlers is built in the body of the class, whose code is gone by now.
            if isinstance(value, dict | list | tuple):
                entries = value.values() if isinstance(value, dict) else value
                names.update(entry.__name__ for entry in entries if inspect.isfunction(entry))
        pending = list(self._code())
        while pending:
            code = pending.pop()
            pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
            for instruction in dis.get_instructions(code):
                if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "LOAD_GLOBAL"):
                    names.add(instruction.argval)
        return names

    def _code(self) -> Iterator[CodeType]:
        modules = self._modules()
        homes = {module.__name__ for module in modules}
        values = [value for module in modules for value in vars(module).values()]
        classes = {*self._classes, *(value for value in values if inspect.isclass(value) and value.__module__ in homes)}
        functions = [value for value in values if inspect.isfunction(value) and value.__module__ in homes]
        for value in (*functions, *(member for kind in classes for member in vars(kind).values())):
            if isinstance(value, property):
                value = value.fget
            elif isinstance(value, cached_property):
                value = value.func
            elif isinstance(value, classmethod | staticmethod):
                value = value.__func__
            while inspect.isfunction(value):
                yield value.__code__
                # A decorator keeps the function that it wraps here.
                value = getattr(value, "__wrapped__", None)

    def _modules(self) -> list[ModuleType]:
        homes = [sys.modules[kind.__module__] for kind in self._classes if kind.__module__ in sys.modules]
        packages = tuple(f"{module.__package__}." for module in homes if module.__package__)
        return homes + [module for name, module in list(sys.modules.items()) if f"{name}.".startswith(packages)]
