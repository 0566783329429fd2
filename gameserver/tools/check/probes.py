"""Tries on copies of a position what a trial does not play: departures, and actions that are not listed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import msgspec
from msgspec.structs import replace

from gameserver.engine.stored_state import encode_state
from gameserver.engine.turns import NobodyToAct
from gameserver.game.refusals import Rejected
from gameserver.tools.check.blame import describe
from gameserver.tools.check.contents import check_events
from gameserver.tools.check.faults import Fault, GameWarning
from gameserver.tools.check.made_up_actions import make_up_action
from gameserver.tools.check.match import Match, Position
from gameserver.tools.check.played import Played, World
from gameserver.tools.check.reveals import check_announcements
from gameserver.tools.check.steps import Leave, Move, Step
from gameserver.tools.check.subject import Subject
from gameserver.tools.check.trees import first_difference, plain
from gameserver.tools.values import invent

# So many actions that need no turn are tried in a row, since one may answer another.
ANYTIME_IN_A_ROW = 4


class Probes:
    def __init__(self, subject: Subject, match: Match, position: Position, looks: Counter[str], random: Random) -> None:
        self._subject, self._match, self._position, self._random = subject, match, position, random
        self._looks = looks
        self._played: list[Step] = []  # On the last copy.

    def try_unlisted_action(self, legal: Mapping[int, Sequence[Any]]) -> None:
        """`validate` may accept more than `legal_actions` lists, but then the rules must be able to play it."""
        seat = self._random.choice(list(legal))
        made_up = make_up_action(self._subject, legal[seat], self._random)
        if made_up is None or made_up[0] in legal[seat] or isinstance(made_up[0], self._match.engine.game.anytime):
            return
        action, key = made_up
        if not self._is_accepted(self._match, seat, action):
            return
        try:
            self._play(self._copy(), Move(seat, action))
        except Fault as fault:
            fault.kind = "validate lets it through"
            fault.cause = f"validate accepts {action!r} from seat {seat}, and then {{method}} fails: {fault.cause}"
            alike = [each for each in legal[seat] if type(each) is type(action)]
            fault.key = key or (first_difference(plain(alike[0]), plain(action)) if alike else None) or fault.key
            raise

    def try_anytime_actions(self) -> None:
        copy, random = self._copy(), self._random
        for _ in range(ANYTIME_IN_A_ROW if copy.engine.game.anytime else 0):
            kind, seat = random.choice(copy.engine.game.anytime), random.choice(copy.seating.present)
            try:
                action = msgspec.convert(invent(self._subject.schema(kind), random), kind)
            except msgspec.ValidationError:
                continue
            if self._is_accepted(copy, seat, action):
                self._play(copy, Move(seat, action))
            if copy.is_over:
                copy = self._copy()

    def try_departure(self) -> None:
        if humans := self._match.seating.humans:
            step = Leave(self._random.choice(humans))
            if self._match.seating.allows(step):
                self._play(self._copy(), step)

    def _copy(self) -> Match:
        self._played = []
        return Match.resume(self._subject, self._position)

    def _is_accepted(self, match: Match, seat: int, action: Any) -> bool:
        try:
            match.engine.check(seat, action)
        except Rejected:
            return False
        except Fault:
            raise
        except Exception as error:
            # The room refuses such an action and goes on, so no match is harmed.
            text = f"validate raises on {action!r}, so the player gets game_error and not a reason: {describe(error)}"
            self._subject.warn(
                "validate raises", GameWarning(text, "validate", place=self._subject.source.raised_at(error))
            )
            return False
        return True

    def _play(self, copy: Match, step: Move | Leave) -> None:
        subject, engine = self._subject, copy.engine
        before = copy.save(encode_state(subject.plugin, engine.state)) if self._played else self._position
        self._played.append(replace(step, at=copy.context.now))
        try:
            announcements = copy.play(step)
            engine.check_limits()
            copy.seating.check_stakes(engine)
            if not copy.is_over or engine.result is not None:
                engine.game.view(engine.state, None)
            # An action that is not listed may hold any number, which an event may then repeat.
            if not isinstance(step, Move) or isinstance(step.action, engine.game.anytime):
                check_events(announcements, copy.context)
                if subject.plugin.overrides("resample"):
                    played = Played(subject, before, step, World(copy, announcements))
                    check_announcements(played, self._looks, self._random)
        except (Exception, SystemExit) as error:
            fault = subject.blame(error)
            fault.further_steps = self._played
            if isinstance(error, NobodyToAct):
                what = (
                    f"{step.action!r} from seat {step.seat}" if isinstance(step, Move) else f"seat {step.seat} leaves"
                )
                fault.cause = f"after {what} {fault.cause}"
            raise fault from None
