"""What a check finds, and the tests that both kinds of game share."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec

from gameserver.game.base import Outcome
from gameserver.game.finite import has_non_finite
from gameserver.game.plugin import Plugin, PluginError
from gameserver.runtime.plugins import explain

HANG_SECONDS = 5  # for one action or tick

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
    digests: list[bytes] = []  # of the state and the legal actions before each move
    fault: Fault | None = None

    @property
    def names(self) -> list[str]:
        return [f"Player {seat + 1}" for seat in range(self.players)]

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            self.fault = fault
        except (Exception, SystemExit) as error:
            self.fault = Fault("broken contract" if isinstance(error, PluginError) else "exception", explain(error))
        finally:
            wind_watchdog(0)


def wind_watchdog(seconds: float = HANG_SECONDS) -> None:
    def bark(*_: object) -> None:
        raise Fault("never ends", f"a method has not returned in {HANG_SECONDS} s")

    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, bark)
        signal.setitimer(signal.ITIMER_REAL, seconds)


def check_finite(value: object, what: str) -> None:
    if has_non_finite(value):
        raise Fault("non-finite number", f"{what} holds NaN or infinity")


def check_result(result: Any, players: int) -> None:
    sound = isinstance(result, Sequence) and len(result) == players and all(type(p) is int and p >= 1 for p in result)
    if not sound:
        raise Fault("malformed result", f"result gave {result!r}, not a place from 1 up for each of {players} seats")


def check_profiles(plugin: Plugin) -> None:
    for own, is_ai in (True, False), (False, False), (False, True):
        msgspec.json.encode(dict(plugin.game.player_info(plugin.profile(None), own=own, is_ai=is_ai)))


def check_ending(plugin: Plugin, state: Any, places: Sequence[int], options: bytes) -> None:
    for seat, place in enumerate(places):
        rewards = msgspec.convert(dict(plugin.game.rewards(state, seat)), dict[str, int | None])
        plugin.game.settle(profile := plugin.profile(None), Outcome(place, rewards, 60, plugin.options(options)))
        plugin.profile(msgspec.json.encode(profile))
