"""Chooses what happens next in a trial of a turn game: a move, the passing of time, a join or a departure."""

import math
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from gameserver.tools.check.match import Match
from gameserver.tools.check.steps import Due, Join, Leave, Move, Step

# After this many steps, the game's bot and the clock help every trial towards its end.
LONG_GAME = 200
# The share of steps in which time runs out, by trial. One late move may end a game, so in some nobody is late.
LATENESS = (0.05, 0, 0.2, 0.01, 0)
LATENESS_WHEN_LONG = 0.02


class Chooser:
    def __init__(self, seed: int) -> None:
        self._random = Random(f"moves {seed}")
        self._uses_bot = seed % 2 == 1
        self._lateness = LATENESS[seed % len(LATENESS)]
        self._most_wait = self._random.choice([0, 0.5, 3])

    def choose(self, match: Match, legal: Mapping[int, Sequence[Any]], played: int) -> tuple[Step, str] | None:
        """The step, and for a move the method that gave its action. None if nothing can happen."""
        random, engine, policy = self._random, match.engine, match.seating.policy
        is_long = played > LONG_GAME
        wait = round(random.uniform(0, min(self._most_wait, engine.game.turn_seconds / 4)), 2)
        is_due = match.context.now + wait >= engine.due_at
        if engine.due_at < math.inf and (
            is_due or random.random() < (LATENESS_WHEN_LONG if is_long else self._lateness)
        ):
            return Due(), ""
        is_stuck = not legal and engine.due_at == math.inf
        # Elsewhere a bot takes the seat or the match soon ends, so departures are tried only on copies.
        rate = 0.08 if policy.open_table else 0.01 * (not policy.bots)
        if (is_stuck or random.random() < rate) and (step := self._come_or_go(match, wait, may_close=is_stuck)):
            return step, ""
        if not legal:
            return None if is_stuck else (Due(), "")
        seat = random.choice(list(legal))
        if (self._uses_bot or is_long) and random.random() < 0.55:
            return Move(seat, engine.bot_action(seat, random), wait=wait), "bot"
        return Move(seat, random.choice(legal[seat]), wait=wait), "legal_actions"

    def _come_or_go(self, match: Match, wait: float, *, may_close: bool) -> Step | None:
        random, seating = self._random, match.seating
        gone = [number for number, seat in enumerate(seating.seats) if seat.holder == "nobody"]
        steps: list[Join | Leave] = [Join(wait=wait)]
        if gone:
            steps.append(Join(random.choice(gone), wait=wait))
        if len(seating.humans) > 1 or (seating.humans and (may_close or random.random() < 0.1)):
            steps += [Leave(random.choice(seating.humans), wait=wait)] * 2
        random.shuffle(steps)
        return next((step for step in steps if seating.allows(step)), None)
