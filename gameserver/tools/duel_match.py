"""One match of `gameserver duel`, on the room's own engine, with a clock that never has to be waited for."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from gameserver.bots.levels import LEVELS, Question, decide
from gameserver.bots.playout_clock import MOVE_SECONDS
from gameserver.engine.stored_state import encode_state
from gameserver.engine.turns import TurnEngine
from gameserver.game.context import Context
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms.policy import choose_policy
from gameserver.rooms.stakes import checked_amount
from gameserver.rooms.timing import Timing

# Moves, alarms and deadlines all count as steps.
MAX_STEPS = 20_000
# When the same time has been next due for this many moves, the bots wait for it, or a phase of days would never end.
MOVES_BEFORE_WAITING = 500


class CannotDuel(Exception):
    """The game is sound, but a duel cannot tell its bots apart. The message says why."""


@dataclass
class Duelist:
    """One bot of the duel, and how it has done."""

    bot: str
    won: int = 0
    drawn: int = 0
    moves: int = 0
    random_moves: Counter[str] = field(default_factory=Counter)
    """Those that a search left to chance, by the cause."""


class DuelMatch:
    """It has a private room's policy. Where that allows no bots, they sit down as new accounts, each with a stake."""

    def __init__(self, plugin: Plugin, seated: Sequence[Duelist], options: bytes, seed: int, *, timed: bool) -> None:
        self._plugin, self._seated, self._options, self._timed = plugin, seated, options, timed
        self._random = Random(f"bots {seed}")
        self._policy = policy = choose_policy(plugin, options, "private", Timing())
        self._seats = range(len(seated))
        self.teams = [seat % (policy.teams or len(seated)) for seat in self._seats]
        accounts = [(None, None) if policy.bots else _new_account(plugin, options) for _ in seated]
        self._profiles = [profile for profile, _ in accounts]
        self._ctx = Context(
            [f"Bot {seat + 1}" for seat in self._seats],
            plugin.options(options),
            seed,
            teams=self.teams,
            profiles=[None if stored is None else plugin.profile(stored) for stored in self._profiles],
            stakes=[stake for _, stake in accounts],
        )
        self._engine = TurnEngine.untimed(plugin, policy, self._ctx)
        self._due_at = math.inf
        self._moves_before_due = 0  # Since `_due_at` last changed.

    def play(self, moves_at_open_table: int) -> Sequence[int] | None:
        """Each seat's place, or None if the rules have cancelled the match."""
        engine = self._engine
        engine.start(len(self._seats), now=0)
        ranks_by_stakes = self._policy.open_table and self._plugin.overrides("stake_value")
        stakes_before = self._stake_values() if ranks_by_stakes else []
        moves = 0
        for _ in range(MAX_STEPS):
            if engine.is_over:
                return engine.result
            if ranks_by_stakes and moves == moves_at_open_table:
                break
            if self._something_is_due():
                self._run_what_is_due()
            elif engine.acting:
                self._move(self._random.choice(engine.acting))
                moves += 1
            else:
                # Only an open table can have nobody to act and no alarm. It waits for players, and none will come.
                break
        if ranks_by_stakes:
            return self._places_by_gain(stakes_before)
        if self._policy.open_table:
            raise CannotDuel("its open table came to no result, and it has no stake_value to rank the bots by")
        raise RuntimeError(f"it has not ended after {MAX_STEPS:,} actions")

    def _something_is_due(self) -> bool:
        """Before the next move. A game with no clock of its own waits for its bots as long as they need."""
        if not self._plugin.has_own_clock:
            return False
        due_at = self._engine.due_at
        if due_at != self._due_at:
            self._due_at, self._moves_before_due = due_at, 0
        bots_wait = not self._engine.acting or self._moves_before_due >= MOVES_BEFORE_WAITING
        return due_at < math.inf and (bots_wait or due_at <= self._ctx.now + MOVE_SECONDS)

    def _run_what_is_due(self) -> None:
        engine = self._engine
        engine.skip_to(engine.due_at)
        for seat in engine.begin_due(now=0):
            if engine.is_late(seat):
                engine.time_out(seat, now=0)

    def _move(self, seat: int) -> None:
        engine, duelist = self._engine, self._seated[seat]
        engine.skip_to(self._ctx.now + MOVE_SECONDS)
        action = engine.bot_action(seat, self._random) if duelist.bot == "own" else self._search(seat, duelist)
        engine.check(seat, action)
        engine.play(seat, action, now=0)
        duelist.moves += 1
        self._moves_before_due += 1

    def _search(self, seat: int, duelist: Duelist) -> Any:
        plugin, ctx = self._plugin, self._ctx
        question = Question(
            plugin.name,
            duelist.bot,
            encode_state(plugin, self._engine.state),
            seat,
            list(ctx.names),
            self._options,
            self._random.getrandbits(64),
            now=ctx.now,
            teams=self.teams,
            stakes=list(ctx.stakes),
            profiles=self._profiles,
            secret_turns=self._policy.secret_turns,
            open_table=self._policy.open_table,
        )
        deadline = time.monotonic() + LEVELS[duelist.bot].seconds if self._timed else math.inf
        action, why_random = decide(plugin, question, lambda: time.monotonic() < deadline)
        if why_random is not None:
            duelist.random_moves[why_random] += 1
        return action

    def _stake_values(self) -> list[int]:
        game, state = self._plugin.game, self._engine.state
        return [checked_amount(game.stake_value(state, seat), "stake_value") for seat in self._seats]

    def _places_by_gain(self, stakes_before: Sequence[int]) -> list[int]:
        stakes = self._stake_values()
        if not any(stakes) and not any(stakes_before):
            raise CannotDuel("with these options stake_value is 0 for every seat, so its open table ranks nobody")
        gains: Counter[int] = Counter()
        for seat, team in enumerate(self.teams):
            gains[team] += stakes[seat] - stakes_before[seat]
        return [1 + sum(gain > gains[team] for gain in gains.values()) for team in self.teams]


def _new_account(plugin: Plugin, options: bytes) -> tuple[bytes, int | None]:
    """Its stored profile once it has sat down, and its stake."""
    profile, stake = plugin.profile(None), None
    if plugin.takes_stakes:
        try:
            stake = checked_amount(plugin.game.take_stake(profile, plugin.options(options), None), "take_stake")
        except Rejected as refusal:
            text = plugin.texts.render(refusal.code, refusal.fields, refusal.text)
            raise CannotDuel(f"with these options it takes no bots, and refuses a new account: {text}") from None
    return plugin.profiles.write(profile, None), stake
