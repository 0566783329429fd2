"""Puts what a check has found into words."""

from collections.abc import Iterator

from gameserver.game.stored_fields import Path, show_path
from gameserver.tools.check.faults import Place
from gameserver.tools.check.search import Findings
from gameserver.tools.check.source import text_of
from gameserver.tools.check.steps import describe_step
from gameserver.tools.check.subject import Subject

MAX_SHOWN = 30


def report(subject: Subject, findings: Findings, counts: list[int]) -> Iterator[str]:
    name, fault, trial = subject.plugin.name, findings.fault, findings.trial
    for warning in subject.warnings.values():
        yield f"{name}: warning: {warning.text}"
        yield from _where(
            warning.member, warning.place or subject.source.defined_at(warning.member, warning.key), warning.key
        )
    if fault is None:
        if findings.played:
            yield f"{name}: no fault in {findings.played} games with {counts[0]} to {counts[-1]} players"
        return
    yield f"{name}: {fault.kind}: {fault.cause}"
    yield from _where(" or ".join(fault.methods), fault.place, fault.key)
    if trial is None:
        return
    yield f"To meet it again, add --seed {trial.seed} --players {trial.players}"
    steps = trial.steps + fault.further_steps
    if subject.plugin.realtime:
        yield "The last inputs:" if steps else "No seat sent an input."
    elif trial.start:
        yield f"From setup with {trial.start}, it takes {len(steps)} actions"
    for step in steps[:MAX_SHOWN]:
        yield f"  {describe_step(step)}"
    if len(steps) > MAX_SHOWN:
        yield f"  and {len(steps) - MAX_SHOWN} more"


def _where(member: str, place: Place | None, key: Path) -> Iterator[str]:
    line = "" if place is None else f", at {place.file}:{place.line}"
    yield f"  in {member}{line}" + (f", key {show_path(key)}" if key else "")
    if place is not None and (text := text_of(place).strip()):
        yield f"    {text}"
