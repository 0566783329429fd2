"""The game that is being checked, and what its trials share."""

import random as global_random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec

from gameserver.game.plugin import Plugin
from gameserver.tools.check.attributes import Attributes
from gameserver.tools.check.blame import blame
from gameserver.tools.check.faults import Fault, GameWarning, set_hang_alarm
from gameserver.tools.check.source import Source
from gameserver.tools.check.steps import Step
from gameserver.tools.check.watch import Watch


class Trial(msgspec.Struct):
    """One game: how to play it again, and what came of it."""

    seed: int
    players: int
    script: list[Step] | None = None
    """The steps that it was given to play. Without them it chose its own."""
    probes: bool = False
    """Whether the checks that are made only now and then are all made at the end of the script."""
    steps: list[Step] = []
    """Those that it played. In a realtime game, the last tick's."""
    digests: list[bytes] = []
    """Of the state and the legal actions before each step."""
    start: str = ""
    """The room and the context of `setup`, in words."""
    fault: Fault | None = None
    found_by_probe: bool = False


class Subject:
    def __init__(self, plugin: Plugin, options: bytes, profile: bytes | None = None) -> None:
        self.plugin, self.options = plugin, options
        self.profile = profile
        """What each player comes with. None is a new account's."""
        self.watch = Watch(plugin)
        self.source = Source(plugin)
        self.attributes = Attributes(plugin)
        self.warnings: dict[str, GameWarning] = {}
        """By their topics, since one of each is enough."""
        self.resamples = 0
        self.resample_changes_something = False
        self._schemas: dict[Any, dict[str, Any]] = {}

    def warn(self, topic: str, warning: GameWarning) -> None:
        self.warnings.setdefault(topic, warning)

    def schema(self, kind: Any) -> dict[str, Any]:
        if kind not in self._schemas:
            self._schemas[kind] = msgspec.json.schema(kind)
        return self._schemas[kind]

    def blame(self, error: BaseException) -> Fault:
        return blame(error, self.watch, self.source)

    @contextmanager
    def running(self, trial: Trial, ask: Callable[[], object] | None = None) -> Iterator[None]:
        """Whatever goes wrong inside becomes the trial's fault. `ask` is as in `Attributes.check`."""
        self.watch.begin_trial()
        chance = global_random.getstate()
        try:
            set_hang_alarm()
            yield
            self.attributes.check(ask)
        except (Exception, SystemExit) as error:
            trial.fault = self._deeper_cause(self.blame(error), ask)
        finally:
            set_hang_alarm(on=False)
        if not self.plugin.realtime and global_random.getstate() != chance:
            cause = "it draws from the random module, not from ctx.random"
            hooks = sorted(self.plugin.hooks)
            trial.fault = Fault("not deterministic", cause, *hooks, measure=lambda _: global_random.getstate(), since=0)

    def _deeper_cause(self, fault: Fault, ask: Callable[[], object] | None) -> Fault:
        """The checker plays several matches at once, so state on `self` shows as all kinds of other faults."""
        if fault.kind in ("state on self", "never ends"):
            return fault
        set_hang_alarm()
        with suppress(Exception, SystemExit):
            try:
                self.attributes.check(ask)
            except Fault as found:
                return found if found.kind == "state on self" else fault
        if fault.kind == "not deterministic" and self.attributes.filled is not None:
            return self.attributes.fault(self.attributes.filled)
        return fault
