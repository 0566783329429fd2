"""Stands between the engine and a game's hooks, to know which one ran last and what it gave."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CoroutineType
from typing import Any

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.tools.check.faults import Fault
from gameserver.tools.check.trees import first_difference, plain, plain_state

WRITERS = ("apply", "step", "on_alarm", "on_join", "on_leave", "on_rename")
"""The hooks that change the state, which is their first argument."""

_PROFILE_WRITERS = ("settle", "return_stake")
_REFUSERS = ("validate", "check_options", "check_loadout")

RunHook = Callable[[str, Callable[[], Any], object], Any]
"""Is given a hook's name, the call to make and its first argument."""


class Watch:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._is_in_hook = False
        self.step = 0
        """How many steps or ticks the present trial has begun."""
        self.last = "setup"
        self.last_writer = "setup"
        self.raised: BaseException | None = None
        """The last error to come out of a hook."""
        self.answers: dict[str, object] = {}
        """The last of each hook."""
        self.run_hook: RunHook | None = None

    def begin_trial(self) -> None:
        self.step, self.last, self.last_writer, self.raised, self.answers = 0, "setup", "setup", None, {}

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Each hook is hidden by an attribute of the game's instance."""
        plugin, attributes = self._plugin, vars(self._plugin.game)
        hidden, dump = {name: attributes[name] for name in plugin.hooks & attributes.keys()}, plugin.dump
        attributes |= {name: self._watched(name, getattr(plugin.game, name)) for name in plugin.hooks}
        if plugin.has_own_format:
            plugin.dump = plugin.game.dump
        try:
            yield
        finally:
            for name in plugin.hooks:
                del attributes[name]
            attributes |= hidden
            plugin.dump = dump

    def _watched(self, name: str, hook: Callable[..., Any]) -> Callable[..., Any]:
        writes = name in WRITERS or name == "setup"
        gives_nothing = name in WRITERS + _PROFILE_WRITERS + _REFUSERS

        def watched(*arguments: Any, **named: Any) -> Any:
            # When the game calls a hook of its own, that is its own affair.
            if self._is_in_hook:
                return hook(*arguments, **named)
            self._is_in_hook, self.last = True, name
            if writes:
                self.last_writer = name
            try:
                if self.run_hook is None:
                    answer = hook(*arguments, **named)
                else:
                    answer = self.run_hook(name, lambda: hook(*arguments, **named), arguments[0])
            except BaseException as error:
                self.raised = error
                raise
            finally:
                self._is_in_hook = False
            self.answers[name] = answer
            if type(answer) is CoroutineType:
                answer.close()
                raise Fault("broken contract", f"{name} gave a coroutine, and the server never awaits a hook", name)
            if gives_nothing and answer is not None:
                self._check_needless_answer(name, arguments[0], answer)
            return answer

        return watched

    def _check_needless_answer(self, name: str, given: object, answer: object) -> None:
        if name in _REFUSERS:
            if answer is False or answer is Rejected or isinstance(answer, Rejected):
                raise Fault("broken contract", f"{name} returned {answer!r}. To refuse, it must raise Rejected", name)
            return
        if answer is given or type(answer) is not type(given):
            return
        if name in WRITERS:
            what, key = "state", first_difference(plain_state(self._plugin, given), plain_state(self._plugin, answer))
        else:
            what, key = "profile", first_difference(plain(given), plain(answer))
        if key is not None:
            cause = f"{name} returned a new {what}, which the server drops. It must change the one that it is given"
            raise Fault("broken contract", cause, name, key=key)
