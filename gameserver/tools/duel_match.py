"""One match of `gameserver duel`, on the room's own engine."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from gameserver.bots.levels import LEVELS, Question, decide
from gameserver.engine.stored_state import encode_state
from gameserver.game.plugin import Plugin
from gameserver.rooms.untimed_match import MAX_STEPS, UntimedMatch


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
    def __init__(self, plugin: Plugin, seated: Sequence[Duelist], options: bytes, seed: int, *, timed: bool) -> None:
        self._plugin, self._seated, self._options, self._timed = plugin, seated, options, timed
        self._random = Random(f"bots {seed}")
        self._match = UntimedMatch(plugin, [f"Bot {seat + 1}" for seat in range(len(seated))], options, seed)
        self.teams = self._match.teams

    def play(self, moves_at_open_table: int) -> Sequence[int] | None:
        """Each seat's place, or None if the rules have cancelled the match."""
        match, engine = self._match, self._match.engine
        stakes_before = match.stake_values() if match.ranks_by_stakes else []
        moves = 0
        for _ in range(MAX_STEPS):
            if engine.is_over:
                return engine.result
            if match.ranks_by_stakes and moves == moves_at_open_table:
                break
            if match.something_is_due():
                match.run_what_is_due()
            elif engine.acting:
                self._move(self._random.choice(engine.acting))
                moves += 1
            else:
                # Only an open table can have nobody to act and no alarm. It waits for players, and none will come.
                break
        if match.ranks_by_stakes:
            return self._places_by_gain(stakes_before)
        if match.policy.open_table:
            raise CannotDuel("its open table came to no result, and it has no stake_value to rank the bots by")
        raise RuntimeError(f"it has not ended after {MAX_STEPS:,} actions")

    def _move(self, seat: int) -> None:
        match, duelist = self._match, self._seated[seat]
        action = match.engine.bot_action(seat, self._random) if duelist.bot == "own" else self._search(seat, duelist)
        match.move(seat, action)
        duelist.moves += 1

    def _search(self, seat: int, duelist: Duelist) -> Any:
        plugin, match, ctx = self._plugin, self._match, self._match.ctx
        question = Question(
            plugin.name,
            duelist.bot,
            encode_state(plugin, match.engine.state),
            seat,
            list(ctx.names),
            self._options,
            self._random.getrandbits(64),
            now=match.next_move_at,
            teams=self.teams,
            stakes=list(ctx.stakes),
            profiles=match.profiles,
            secret_turns=match.policy.secret_turns,
            open_table=match.policy.open_table,
        )
        deadline = time.monotonic() + LEVELS[duelist.bot].seconds if self._timed else math.inf
        action, why_random = decide(plugin, question, lambda: time.monotonic() < deadline)
        if why_random is not None:
            duelist.random_moves[why_random] += 1
        return action

    def _places_by_gain(self, stakes_before: Sequence[int]) -> list[int]:
        stakes = self._match.stake_values()
        if not any(stakes) and not any(stakes_before):
            raise CannotDuel("with these options stake_value is 0 for every seat, so its open table ranks nobody")
        gains: Counter[int] = Counter()
        for seat, team in enumerate(self.teams):
            gains[team] += stakes[seat] - stakes_before[seat]
        return [1 + sum(gain > gains[team] for gain in gains.values()) for team in self.teams]
