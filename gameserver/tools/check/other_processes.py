"""Plays trials again in another process, which has another order of sets, another clock and another time zone."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from gameserver.game.plugin import Plugin
from gameserver.tools.check.faults import Fault, Trial
from gameserver.tools.check.turns import digests
from gameserver.tools.choice import games_of

# A clock that is so many seconds ahead differs in every part of the date.
_CLOCK_SHIFT = 123_456_789

_Job = tuple[str, str, bytes, list[tuple[int, int, list[tuple[int, bytes]]]]]


def first_that_differs(source: str, plugin: Plugin, options: bytes, trials: list[Trial]) -> Trial | None:
    pack = msgspec.msgpack.encode
    scripts = [(trial.seed, trial.players, [(seat, pack(move)) for seat, move in trial.moves]) for trial in trials]
    with tempfile.TemporaryDirectory() as folder:
        job, children = Path(folder, "job"), {}
        job.write_bytes(pack((source, plugin.name, options, scripts)))
        for hashing in "123":
            env = os.environ | {"PYTHONHASHSEED": hashing, "TZ": f"XYZ-{hashing}:3{hashing}"}
            out = Path(folder, hashing)
            children[out] = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, job, out], env=env, stdout=subprocess.DEVNULL
            )
        if any([child.wait() for child in children.values()]):  # noqa: C419
            raise RuntimeError("a second process could not load the game")
        runs = [msgspec.msgpack.decode(out.read_bytes()) for out in children]
    for trial, *theirs in zip(trials, *runs, strict=True):
        for step, own in enumerate(trial.digests):
            if any(other[step : step + 1] != [own] for other in theirs):
                cause = "another process plays it differently. Does it depend on the order of a set, or on the clock?"
                return Trial(trial.seed, trial.players, trial.moves[:step], fault=Fault("not deterministic", cause))
    return None


def _later(read: Callable[[], float], by: int) -> Callable[[], float]:
    return lambda: read() + by


def _main(job: str, out: str) -> None:
    for name in "time", "monotonic", "perf_counter":
        setattr(time, name, _later(getattr(time, name), _CLOCK_SHIFT))
        setattr(time, f"{name}_ns", _later(getattr(time, f"{name}_ns"), _CLOCK_SHIFT * 10**9))
    source, name, options, scripts = msgspec.msgpack.decode(Path(job).read_bytes(), type=_Job)
    [plugin] = [plugin for plugin in games_of(source) if plugin.name == name]
    found: list[list[bytes]] = []
    for seed, players, moves in scripts:
        found.append([])
        trial = Trial(seed, players, [(seat, plugin.actions.decode(move)) for seat, move in moves])
        # A game that has gone another way may fail on a later move.
        with suppress(Exception):
            found[-1].extend(digests(plugin, options, trial))
    Path(out).write_bytes(msgspec.msgpack.encode(found))


if __name__ == "__main__":
    _main(*sys.argv[1:])
