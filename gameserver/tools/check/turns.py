"""One trial of a turn game."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from random import Random
from typing import Any

import msgspec
from msgspec.structs import replace

from gameserver.adapters.views import Views
from gameserver.game.announcements import Announcement
from gameserver.game.refusals import Rejected
from gameserver.game.stored_fields import Path, show_path
from gameserver.tools.check import unchecked_secrets
from gameserver.tools.check.blame import key_in
from gameserver.tools.check.choices import Chooser
from gameserver.tools.check.contents import (
    audience_of,
    check_ending,
    check_events,
    check_sent,
    check_storing,
    check_unchanged,
)
from gameserver.tools.check.faults import Fault, set_hang_alarm
from gameserver.tools.check.leaks import Comparison, resample
from gameserver.tools.check.match import Match, Position, digest
from gameserver.tools.check.members import check_state_migration
from gameserver.tools.check.played import Played, World
from gameserver.tools.check.probes import Probes
from gameserver.tools.check.reveals import check_announcements, inconclusive
from gameserver.tools.check.seating import Seating
from gameserver.tools.check.steps import Due, Move, Step
from gameserver.tools.check.subject import Subject, Trial
from gameserver.tools.check.trees import first_difference, pack, pack_state, plain_state, unpack, value_at

MAX_ACTIONS = 10_000
# An open table need not end, so it is left after this many steps.
OPEN_TABLE_STEPS = 200
# Of the legal actions in one position, so many are validated.
MAX_VALIDATED = 50
# The checks that are made only now and then are each made this often at the end of a script.
REPEATS_AT_END = 16
# A trial whose twin differs is played again so often, to tell chance from a fault of storing.
REPLAYS = 8

_REVIEWED = ("result", "to_act", "turn_number", "places", "turn_deadline", "next_alarm")

Legal = dict[int, Sequence[Any]]
"""The actions of each seat that may act."""


def replay(subject: Subject, trial: Trial) -> Iterator[Match]:
    """Play a trial's steps again, with none of the checker's own tests. Gives the match before each and at the end."""
    subject.watch.begin_trial()
    match = Match.set_up(subject, Seating(subject, trial.seed, trial.players), trial.seed)
    match.review()
    yield match
    for step in trial.steps:
        subject.watch.step += 1
        match.play(step)
        yield match


def legal_actions(match: Match) -> Legal:
    return {} if match.is_over else {seat: match.engine.legal_actions(seat) for seat in match.engine.acting}


def difference_fault(subject: Subject, kind: str, cause: str, key: Path, method: str) -> Fault:
    """For two matches that should be the same. The line to blame is the last that wrote to that part."""
    plugin = subject.plugin
    return Fault(kind, cause, method, key=key, measure=lambda state: value_at(plain_state(plugin, state), key))


class TurnTrial:
    _match: Match
    _position: Position

    def __init__(self, subject: Subject, trial: Trial) -> None:
        """It plays at random to the end, or plays what is possible of the trial's script."""
        self._subject, self._plugin, self._trial = subject, subject.plugin, trial
        self._pending = iter(trial.script or ())
        self._chooser, self._random, self._views = Chooser(trial.seed), Random(f"checks {trial.seed}"), Views()
        self._looks: Counter[str] = Counter()
        self._packed = b""  # The state, as it must stay until the next step.
        self._before: Position | None = None  # The position from which the last step was played.
        self._announcements: list[Announcement] = []  # Those of the last step.
        self._writer = "setup"  # The hook that changed the state in it.

    def run(self) -> Trial:
        with self._subject.running(self._trial, self._answers):
            self._play()
        return self._trial

    def _play(self) -> None:
        """A twin plays the same steps, but goes on each time from the state as a restart would read it."""
        subject, trial = self._subject, self._trial
        seating = Seating(subject, trial.seed, trial.players)
        trial.start = seating.describe()
        match = self._match = Match.set_up(subject, seating, trial.seed)
        twin = Match.set_up(subject, seating, trial.seed)
        while True:
            set_hang_alarm()
            legal = self._check_position(twin)
            step = None if match.is_over else self._next_step(legal)
            trial.found_by_probe = True
            if trial.script is None:
                self._check_now_and_then(legal, thorough=False)
            elif step is None and trial.probes:
                for _ in range(REPEATS_AT_END):
                    self._check_now_and_then(legal, thorough=True)
            trial.found_by_probe = False
            if step is None:
                return
            if isinstance(step, Due):
                self._check_timeouts()
            trial.steps.append(replace(step, at=match.time_of(step)))
            subject.watch.step, self._before = len(trial.steps), self._position
            match.begin(step)
            twin = Match.resume(subject, self._before)
            twin.begin(step)

    def _next_step(self, legal: Legal) -> Step | None:
        trial, match = self._trial, self._match
        if trial.script is not None:
            for step in self._pending:
                if (not isinstance(step, Move) or step.action in legal.get(step.seat, ())) and match.allows(step):
                    return step
            return None
        if match.seating.policy.open_table and len(trial.steps) >= OPEN_TABLE_STEPS:
            return None
        if len(trial.steps) >= MAX_ACTIONS:
            cause = f"there is no result after {MAX_ACTIONS:,} actions"
            raise Fault("never ends", cause, "result", place=self._subject.source.defined_at("result"))
        chosen = self._chooser.choose(match, legal, len(trial.steps))
        if chosen is None:
            return None
        step, source = chosen
        if isinstance(step, Move):
            self._validate(step.seat, [step.action], source)
        return step

    # Every position

    def _check_position(self, twin: Match) -> Legal:
        subject, match, engine = self._subject, self._match, self._match.engine
        self._writer = subject.watch.last_writer
        stored = check_storing(subject, engine.state)
        self._packed = pack_state(self._plugin, engine.state)
        self._announcements = match.review()
        self._check_unchanged(*_REVIEWED)
        engine.check_limits()
        check_events(self._announcements, match.context)
        if self._plugin.takes_stakes:
            match.seating.check_stakes(engine)
            self._check_unchanged("stake_value")
        self._position = match.save(stored)
        if not self._trial.steps:
            check_state_migration(subject, stored)
        if engine.result is not None:
            check_ending(subject, engine)
        legal = self._check_legal_actions()
        if not match.is_over or engine.result is not None:
            views = {viewer: self._view(viewer) for viewer in (*match.seating.present, None)}
            self._check_unchanged("view")
            self._check_secrets(views, legal)
        self._trial.digests.append(digest(self._check_twin(twin), list(legal.values())))
        # Looking at a large attribute is slow, so it is done ever more rarely.
        if len(self._trial.steps).bit_count() <= 1:
            subject.attributes.check(self._answers)
        return legal

    def _check_twin(self, twin: Match) -> bytes:
        """Gives the picture of the match."""
        subject = self._subject
        picture = self._match.picture() if self._plugin.has_own_format else self._packed
        twins_picture = twin.picture()
        key = None if twins_picture == picture else first_difference(unpack(twins_picture), unpack(picture))
        if key is None:
            return picture
        part = repr(show_path(key) or "the state")
        # A game that depends on something else may still go the same way once or twice.
        if any([*replay(subject, self._trial)][-1].picture() != picture for _ in range(REPLAYS)):
            cause = f"the same seed and actions gave two values of {part}. Is it the clock, or a global variable?"
            raise difference_fault(subject, "not deterministic", cause, key, self._writer)
        if self._plugin.has_own_format:
            cause = f"after dump and load, the match plays on differently in {part}. Does dump leave something out?"
            raise Fault("does not survive storing", cause, "dump", key=key)
        cause = f"a stored copy differs in {part}. Do two fields share one object?"
        raise difference_fault(subject, "does not survive storing", cause, key, self._writer)

    def _check_unchanged(self, *methods: str) -> None:
        check_unchanged(self._plugin, self._match.engine.state, self._packed, *methods)

    def _check_legal_actions(self) -> Legal:
        legal = legal_actions(self._match)
        self._check_unchanged("legal_actions")
        for seat, actions in legal.items():
            if not actions:
                raise Fault(
                    "no legal action", f"seat {seat} is to act, and legal_actions gave nothing", "legal_actions"
                )
            self._validate(seat, self._random.sample(actions, min(len(actions), MAX_VALIDATED)), "legal_actions")
            check_sent(list(actions), "a list of legal actions", "legal_actions")
        return legal

    def _validate(self, seat: int, actions: Sequence[Any], source: str) -> None:
        for action in actions:
            try:
                sent = self._plugin.actions.decode(msgspec.msgpack.encode(action))
            except (msgspec.ValidationError, TypeError) as error:
                cause = f"{source} gave {action!r} for seat {seat}, which is no action of the game: {error}"
                raise Fault("legal action refused", cause, source, key=key_in(error)) from None
            try:
                self._match.engine.check(seat, sent)
            except Rejected as refusal:
                cause = f"{source} gave {action!r} for seat {seat}, which is refused: {refusal}"
                # Where the list and `validate` disagree, the line that refuses says most.
                if source == "legal_actions" and self._plugin.overrides("validate"):
                    raise Fault("legal action refused", cause, "validate", key=(refusal.code,)) from refusal
                raise Fault("legal action refused", cause, source) from None
        self._check_unchanged("validate", "legal_actions")

    def _view(self, viewer: int | None) -> bytes:
        view = self._match.engine.game.view(self._match.engine.state, viewer)
        encoded = check_sent(view, "a view", "view")
        self._views.changes(viewer, view)
        return encoded

    def _check_secrets(self, views: dict[int | None, bytes], legal: Legal) -> None:
        subject, match, plugin = self._subject, self._match, self._plugin
        audiences = {}
        if plugin.overrides("chat_audience") and not match.is_over:
            audiences = {seat: audience_of(match.engine, match.engine.state, seat) for seat in match.seating.present}
            self._check_unchanged("chat_audience")
        if not plugin.overrides("resample"):
            return
        # To compare every speaker for every seat would cost the square of their number, so one seat is chosen.
        listener = self._random.choice(match.seating.present) if audiences else None
        for seat in match.seating.present:
            other = resample(match, seat, self._random)
            self._check_unchanged("resample")
            subject.resamples += 1
            if not subject.resample_changes_something:
                subject.resample_changes_something = pack_state(plugin, other) != self._packed
            comparison = Comparison(subject, match, seat, other)
            comparison.check_views(views)
            if match.is_over:
                continue
            comparison.check_turns()
            if seat in legal:
                comparison.check_legal_actions(legal[seat])
            if seat == listener or (audiences and self._trial.script is not None):
                comparison.check_chat(audiences)

    def _check_timeouts(self) -> None:
        """Ask what would be played for each seat that is late next, before the engine does."""
        match, engine, seed = self._match, self._match.engine, self._random.getrandbits(32)
        if engine.turn.alarm is not None and engine.turn.alarm <= engine.due_at:
            return
        for seat in engine.acting:
            turn = engine.turn_of(seat)
            if turn is None or turn.deadline is None or turn.deadline > engine.due_at:
                continue
            contexts = [match.seating.context(seed) for _ in range(2)]
            for context in contexts:
                context.now = engine.due_at
            action, again = (engine.game.on_timeout(engine.state, seat, context) for context in contexts)
            self._check_unchanged("on_timeout")
            if action != again:
                cause = "on_timeout gave two actions for one state and one ctx.random"
                raise Fault("not deterministic", cause, "on_timeout")
            if not contexts[0].cancelled:
                self._validate(seat, [action], "on_timeout")

    def _answers(self) -> bytes:
        """All that the game says of the present position."""
        match, game, state = self._match, self._match.engine.game, self._match.engine.state
        if match.is_over:
            return pack(game.result(state))
        views = [game.view(state, viewer) for viewer in (*match.seating.present, None)]
        return pack([views, list(game.to_act(state)), game.result(state), list(legal_actions(match).values())])

    # Some positions

    def _check_now_and_then(self, legal: Legal, *, thorough: bool) -> None:
        subject, match, plugin, random = self._subject, self._match, self._plugin, self._random
        if match.is_over:
            return

        def sometimes(share: float) -> bool:
            return thorough or random.random() < share

        probes = Probes(subject, match, self._position, self._looks, random)
        if sometimes(0.05):
            self._check_timeouts()
            probes.try_anytime_actions()
            probes.try_departure()
        if plugin.overrides("validate") and sometimes(0.5):
            if legal:
                probes.try_unlisted_action(legal)
            if plugin.overrides("resample"):
                seat = random.choice(list(legal) if legal and random.random() < 0.8 else match.seating.present)
                Comparison(subject, match, seat, resample(match, seat, random)).check_refusal(legal.get(seat), random)
            self._check_unchanged("validate")
        is_early = len(self._trial.steps) < 4
        if plugin.overrides("resample"):
            # Moves are many, so only some are looked at. Other steps are rare.
            if is_early or not isinstance(self._trial.steps[-1], Move) or sometimes(0.3):
                check_announcements(self._last_step(), self._looks, random)
        elif unchecked_secrets.NO_RESAMPLE not in subject.warnings:
            is_set_up = not self._trial.steps
            if is_set_up or sometimes(0.3 if is_early else 0.05):
                self._look_for_secrets()

    def _last_step(self) -> Played:
        step = self._trial.steps[-1] if self._trial.steps else None
        return Played(self._subject, self._before, step, World(self._match, self._announcements))

    def _look_for_secrets(self) -> None:
        subject, match, random, steps = self._subject, self._match, self._random, self._trial.steps
        look = partial(unchecked_secrets.look_for_secrets, subject, match)
        if match.seating.policy.secret_turns:
            unchecked_secrets.warn_of_secret_turns(subject)
        with inconclusive():
            played = self._last_step()
            if played.has_drawn():
                look(played.with_other_chance(random).match, by_chance=True)
            if self._before is not None and isinstance(step := steps[-1], Move):
                other = Match.resume(subject, self._before)
                other.play(replace(step, action=other.engine.random_action(step.seat, random)))
                look(other, by_chance=False)
