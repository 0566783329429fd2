"""What a check finds, and the tests that both kinds of game share."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from random import Random
from typing import Any

import msgspec

from gameserver.engine.base import Engine, MalformedResult
from gameserver.engine.turns import NobodyToAct
from gameserver.game.base import Outcome
from gameserver.game.context import Context
from gameserver.game.faults import LimitError, PluginError
from gameserver.game.finite import has_non_finite
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.runtime.plugins import explain
from gameserver.tools.values import invent

# For one action or one tick.
HANG_SECONDS = 5
LOADOUT_TRIES = 5

_KINDS = {
    MalformedResult: "malformed result",
    NobodyToAct: "no legal action",
    LimitError: "over a limit",
    PluginError: "broken contract",
}

Moves = list[tuple[int, Any]]
"""Each seat with its action or input."""


class Fault(Exception):
    def __init__(self, kind: str, cause: str) -> None:
        super().__init__(cause)
        self.kind, self.cause = kind, cause


class Trial(msgspec.Struct):
    """One game: how to play it again, and what came of it."""

    seed: int
    players: int
    moves: Moves = []
    digests: list[bytes] = []
    """Of the state and the legal actions before each move."""
    fault: Fault | None = None

    @property
    def names(self) -> list[str]:
        return [f"Player {seat + 1}" for seat in range(self.players)]

    def loadouts(self, plugin: Plugin) -> list[Any]:
        """What each seat brings. In every other game, most bring something that the game accepts."""
        random = Random(f"loadouts {self.seed}")
        return [_invent_loadout(plugin, random) if self.seed % 2 else None for _ in range(self.players)]

    def context(self, plugin: Plugin, options: bytes, seed: int | None = None) -> Context:
        return Context(self.names, plugin.options(options), self.seed if seed is None else seed, self.loadouts(plugin))

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            self.fault = fault
        except (Exception, SystemExit) as error:
            self.fault = Fault(_kind_of(error), explain(error))
        finally:
            set_hang_alarm(0)


def _kind_of(error: BaseException) -> str:
    return next((kind for cause, kind in _KINDS.items() if isinstance(error, cause)), "exception")


def _invent_loadout(plugin: Plugin, random: Random) -> Any:
    kind = plugin.game.loadout_type
    if kind.__struct_fields__ and random.random() < 0.8:
        schema = msgspec.json.schema(kind)
        for _ in range(LOADOUT_TRIES):
            with suppress(Rejected):
                given = invent(schema, random)
                return plugin.loadout(plugin.read_loadout(given)) if isinstance(given, dict) else None
    return None


def set_hang_alarm(seconds: float = HANG_SECONDS) -> None:
    def interrupt(*_: object) -> None:
        raise Fault("never ends", f"a method has not returned in {HANG_SECONDS} s")

    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, seconds)


def check_finite(value: object, what: str) -> None:
    if has_non_finite(value):
        raise Fault("non-finite number", f"{what} holds NaN or infinity")


def check_profiles(plugin: Plugin) -> None:
    for own, is_ai in (True, False), (False, False), (False, True):
        msgspec.json.encode(dict(plugin.game.player_info(plugin.profile(None), own=own, is_ai=is_ai)))


def check_ending(engine: Engine, options: bytes) -> None:
    """Reward and settle every seat. In a match that is not over, all count as first."""
    plugin = engine.plugin
    for seat, place in enumerate(engine.result or [1] * len(engine.places)):
        profile = plugin.profile(None)
        plugin.game.settle(profile, Outcome(place, engine.rewards(seat), 60, plugin.options(options)))
        plugin.profile(msgspec.json.encode(profile))
