"""Runs trials until one has a fault, and then makes that one as short as it can and finds its line."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count, cycle
from typing import NamedTuple

from msgspec.structs import replace

from gameserver.tools.check.faults import Fault
from gameserver.tools.check.members import check_members, find_paying_profile, read_advice
from gameserver.tools.check.other_processes import first_that_differs
from gameserver.tools.check.realtime import RealtimeTrial
from gameserver.tools.check.steps import Step
from gameserver.tools.check.subject import Subject, Trial
from gameserver.tools.check.tracing import locate
from gameserver.tools.check.turns import TurnTrial, legal_actions, replay
from gameserver.tools.check.unchecked_secrets import warn_of_idle_resample

# So many trials are played again in other processes.
REPLAYED = 12
SHRINK_SECONDS = 2


class Findings(NamedTuple):
    """The warnings are in the subject."""

    played: int
    fault: Fault | None = None
    trial: Trial | None = None
    """The one that has the fault, if that needs a match."""


def search(subject: Subject, games: Iterable[tuple[int, int]], realtime_seconds: float, source: str | None) -> Findings:
    """`games` has each trial's seed and number of players. `source` is where other processes can load the game."""
    if (fault := read_advice(subject)) is not None:
        return Findings(0, fault)
    with subject.watch.installed():
        findings = _check_without_match(subject) or _play(subject, games, realtime_seconds, source)
    if findings.fault is None:
        warn_of_idle_resample(subject)
    return findings


def timed_games(
    seed: int, counts: list[int], seconds: float, show: Callable[[float], object]
) -> Iterable[tuple[int, int]]:
    """At least one for each number of players. `show` is told the seconds that have been spent."""
    began = time.monotonic()
    for played, players in zip(count(1), cycle(counts)):
        yield seed + played - 1, players
        spent = time.monotonic() - began
        show(spent)
        if played >= len(counts) and spent >= seconds:
            return


def _check_without_match(subject: Subject) -> Findings | None:
    """None if matches can be played."""
    can_pay = False

    def attempt() -> Fault | None:
        nonlocal can_pay
        trial = Trial(0, subject.plugin.game.min_players)
        with subject.running(trial):
            check_members(subject)
            can_pay = find_paying_profile(subject, trial.players)
        return trial.fault

    if (fault := attempt()) is not None:
        _locate(subject, fault, attempt)
    return None if can_pay and fault is None else Findings(0, fault)


def _play(subject: Subject, games: Iterable[tuple[int, int]], realtime_seconds: float, source: str | None) -> Findings:
    played, kept = 0, list[Trial]()
    for seed, players in games:
        played += 1
        if subject.plugin.realtime:
            trial = _realtime_trial(subject, seed, players, realtime_seconds)
        else:
            trial = _turn_trial(subject, seed, players)
        if trial.fault is not None:
            return Findings(played, trial.fault, trial)
        if len(kept) < REPLAYED and not subject.plugin.realtime:
            kept.append(trial)
    differing = first_that_differs(source, subject, kept) if source is not None and kept else None
    if differing is None or differing.fault is None:
        return Findings(played)
    _locate(subject, differing.fault, lambda: [legal_actions(match) for match in replay(subject, differing)])
    return Findings(played, differing.fault, differing)


def _realtime_trial(subject: Subject, seed: int, players: int, seconds: float) -> Trial:
    player = RealtimeTrial(subject, seed, players)
    trial = player.run(seconds)
    if trial.fault is None:
        return trial
    ticks = max(1, subject.watch.step)
    _locate(subject, trial.fault, lambda: RealtimeTrial(subject, seed, players).run(math.inf, ticks))
    if player.last_extreme is not None:
        subject.attributes.reset()
        if RealtimeTrial(subject, seed, players, extremes=False).run(math.inf, ticks).fault is None:
            player.last_extreme.add_to(trial.fault)
    return trial


def _turn_trial(subject: Subject, seed: int, players: int) -> Trial:
    trial = TurnTrial(subject, Trial(seed, players)).run()
    if trial.fault is None:
        return trial
    short = _shrink(subject, trial)
    assert short.fault is not None
    _locate(subject, short.fault, TurnTrial(subject, Trial(seed, players, short.script, short.probes)).run)
    return short


def _locate(subject: Subject, fault: Fault, play_again: Callable[[], object]) -> None:
    def from_the_start() -> None:
        subject.attributes.reset()
        # A game that is not deterministic may fail in a new way.
        with suppress(Exception):
            play_again()

    locate(fault, subject.watch, subject.source, from_the_start)


def _shrink(subject: Subject, trial: Trial) -> Trial:
    """Leave out the waits, and then runs of steps from long to short, as long as the same fault remains."""
    assert trial.fault is not None
    kind, methods, end = trial.fault.kind, trial.fault.methods, time.monotonic() + SHRINK_SECONDS
    if kind == "never ends":
        return trial
    warnings = subject.warnings.copy()

    def with_same_fault(script: list[Step]) -> Trial | None:
        subject.attributes.reset()
        other = TurnTrial(subject, Trial(trial.seed, trial.players, script, trial.found_by_probe)).run()
        return other if other.fault is not None and (other.fault.kind, other.fault.methods) == (kind, methods) else None

    trial = with_same_fault([replace(step, wait=0) for step in trial.steps]) or trial
    size = len(trial.steps)
    while size:
        start = 0
        while start < len(trial.steps) and time.monotonic() < end:
            if shorter := with_same_fault(trial.steps[:start] + trial.steps[start + size :]):
                trial = shorter
            else:
                start += size
        size //= 2
    # How far shrinking gets depends on the machine, and the report must not.
    subject.warnings = warnings
    return trial
