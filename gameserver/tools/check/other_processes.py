"""Plays trials again in another process, which has another order of sets, another clock and another time zone."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from gameserver.tools.check.faults import Fault
from gameserver.tools.check.match import digest
from gameserver.tools.check.steps import Move, Step
from gameserver.tools.check.subject import Subject, Trial
from gameserver.tools.check.trees import first_difference, unpack
from gameserver.tools.check.turns import difference_fault, legal_actions, replay
from gameserver.tools.choice import games_of

# A clock that is so many seconds ahead differs in every part of the date.
_CLOCK_SHIFT = 123_456_789


class _Script(msgspec.Struct):
    seed: int
    players: int
    steps: list[Step]
    """Each move has its action as MessagePack."""
    digests: list[bytes]


class _Job(msgspec.Struct):
    source: str
    name: str
    options: bytes
    profile: bytes | None
    scripts: list[_Script]


class _Difference(msgspec.Struct, order=True):
    script: int
    steps: int
    """How many had been played."""
    picture: bytes
    """Empty if the last step failed."""


def first_that_differs(source: str, subject: Subject, trials: list[Trial]) -> Trial | None:
    pack = msgspec.msgpack.encode
    scripts = [_Script(each.seed, each.players, _with_actions(each.steps, pack), each.digests) for each in trials]
    with tempfile.TemporaryDirectory() as folder:
        job, children = Path(folder, "job"), {}
        job.write_bytes(pack(_Job(source, subject.plugin.name, subject.options, subject.profile, scripts)))
        for hashing in "123":
            env = os.environ | {"PYTHONHASHSEED": hashing, "TZ": f"XYZ-{hashing}:3{hashing}"}
            out = Path(folder, hashing)
            children[out] = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, job, out], env=env, stdout=subprocess.DEVNULL
            )
        if any([child.wait() for child in children.values()]):  # noqa: C419
            raise RuntimeError("a second process could not load the game")
        found = [msgspec.msgpack.decode(out.read_bytes(), type=_Difference | None) for out in children]
    difference = min((each for each in found if each is not None), default=None)
    if difference is None:
        return None
    whole = trials[difference.script]
    trial = replace(whole, steps=whole.steps[: difference.steps])
    trial.fault = _explain(subject, trial, difference.picture)
    trial.fault.since = difference.steps
    return trial


def _explain(subject: Subject, trial: Trial, their_picture: bytes) -> Fault:
    *_, match = replay(subject, trial)
    writer = subject.watch.last_writer
    cause = "another process plays it differently. Does it depend on the order of a set, or on the clock?"
    key = first_difference(unpack(match.picture()), unpack(their_picture)) if their_picture else ()
    if key is None:
        cause = "another process lists other legal actions, or in another order. Do they come from a set?"
        return Fault("not deterministic", cause, "legal_actions")
    return difference_fault(subject, "not deterministic", cause, key, writer)


def _with_actions(steps: list[Step], convert: Callable[[Any], Any]) -> list[Step]:
    return [replace(step, action=convert(step.action)) if isinstance(step, Move) else step for step in steps]


def _later(read: Callable[[], float], by: int) -> Callable[[], float]:
    return lambda: read() + by


def _first_difference(subject: Subject, scripts: list[_Script]) -> _Difference | None:
    for number, script in enumerate(scripts):
        trial = Trial(script.seed, script.players, steps=_with_actions(script.steps, subject.plugin.actions.decode))
        played = 0
        # A game that goes another way may fail.
        with suppress(Exception):
            for match in replay(subject, trial):
                picture = match.picture()
                if digest(picture, list(legal_actions(match).values())) != script.digests[played]:
                    return _Difference(number, played, picture)
                played += 1
        if played < len(script.digests):
            return _Difference(number, played, b"")
    return None


def _main(job_file: str, out: str) -> None:
    for name in "time", "monotonic", "perf_counter":
        setattr(time, name, _later(getattr(time, name), _CLOCK_SHIFT))
        setattr(time, f"{name}_ns", _later(getattr(time, f"{name}_ns"), _CLOCK_SHIFT * 10**9))
    job = msgspec.msgpack.decode(Path(job_file).read_bytes(), type=_Job)
    [plugin] = [plugin for plugin in games_of(job.source) if plugin.name == job.name]
    difference = _first_difference(Subject(plugin, job.options, job.profile), job.scripts)
    Path(out).write_bytes(msgspec.msgpack.encode(difference))


if __name__ == "__main__":
    _main(*sys.argv[1:])
