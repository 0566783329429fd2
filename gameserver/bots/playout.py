"""Plays a match on in the bot's imagination: with its clock, but with no room, and at the least cost for a move."""

from collections.abc import Sequence
from typing import Any

from gameserver.bots.playout_clock import MOVE_SECONDS, PlayoutClock
from gameserver.bots.rewards import Rewards
from gameserver.game.context import Context, take_announcements
from gameserver.game.plugin import Plugin
from gameserver.game.turns import TurnGame

# A playout is cut after this many moves, alarms and timeouts.
MAX_STEPS = 400
# Where the stakes tell how it went, the chance of later rounds would only drown the effect of the bot's move.
MAX_STEPS_FOR_STAKES = 100


class Playout:
    """One serves a whole search. Each round of it is `begin`, any moves that the tree chooses, and `finish`."""

    def __init__(self, plugin: Plugin, ctx: Context, seats: Sequence[int], *, open_table: bool) -> None:
        """`seats` are those that somebody holds."""
        assert isinstance(plugin.game, TurnGame)
        self.game: TurnGame[Any, Any] = plugin.game
        self.ctx = ctx
        self.count = 0
        """How many have begun."""
        self.was_judged = False
        """Whether any playout has ended the match or moved a stake. Otherwise the search has learnt nothing."""
        self._seats = seats
        self._choice = ctx.random.choice
        self._began_at = ctx.now
        self._clock = PlayoutClock(plugin, ctx) if plugin.has_own_clock else None
        self._rewards = Rewards(ctx.teams)
        self._has_stakes = plugin.overrides("stake_value")
        self._plays_one_round = open_table and self._has_stakes
        self._max_steps = MAX_STEPS_FOR_STAKES if self._plays_one_round else MAX_STEPS
        self._stakes_before: dict[int, int] = {}
        self._steps_left = 0

    def begin(self, state: Any) -> None:
        """Undo all that the last playout did to the context, which they share."""
        ctx = self.ctx
        self.count += 1
        ctx.now, ctx.cancelled = self._began_at, False
        take_announcements(ctx)
        # The first step is the bot's own move.
        self._steps_left = self._max_steps - 1
        if self._clock is not None:
            self._clock.reset()
        if self._has_stakes:
            self._stakes_before = self._stake_values(state)

    def next_seat(self, state: Any) -> int | None:
        """After a move: let time pass until a seat moves, and give it. None if the playout is over."""
        game, ctx, clock = self.game, self.ctx, self._clock
        while self._steps_left and not ctx.cancelled and game.result(state) is None:
            self._steps_left -= 1
            acting = game.to_act(state)
            if not acting and self._round_is_over(state):
                break
            if clock is None:
                ctx.now += MOVE_SECONDS
            elif clock.run_what_is_due(state, acting):
                continue
            return self._choice(acting) if acting else None
        return None

    def finish(self, state: Any) -> Sequence[float]:
        """Play at random to the end, and give each seat's reward."""
        game, ctx = self.game, self.ctx
        if self._clock is None and not self._plays_one_round:
            places = self._play_without_waits(state)
        else:
            # The moves that the tree chose do not count.
            self._steps_left = self._max_steps
            while (seat := self.next_seat(state)) is not None:
                game.apply(state, seat, self._choice(game.legal_actions(state, seat)), ctx)
            places = None if ctx.cancelled else game.result(state)
        rewards = self._judge(state, places)
        if rewards is None:
            return self._rewards.draw
        self.was_judged = True
        return rewards

    def _play_without_waits(self, state: Any) -> Sequence[int] | None:
        """Most searches spend nearly all their time here, so this saves the call of `next_seat` for each move."""
        game, ctx, choice = self.game, self.ctx, self._choice
        for _ in range(MAX_STEPS):
            if ctx.cancelled:
                break
            places = game.result(state)
            if places is not None:
                return places
            acting = game.to_act(state)
            if not acting:
                break
            ctx.now += MOVE_SECONDS
            seat = choice(acting)
            game.apply(state, seat, choice(game.legal_actions(state, seat)), ctx)
        return None

    def _judge(self, state: Any, places: Sequence[int] | None) -> Sequence[float] | None:
        if self.ctx.cancelled:
            return self._rewards.draw
        if places is not None:
            return self._rewards.for_places(places)
        if self._has_stakes and (stakes := self._stake_values(state)) != self._stakes_before:
            return self._rewards.for_stakes(self._stakes_before, stakes)
        return None

    def _round_is_over(self, state: Any) -> bool:
        """Nobody is to act. If stakes have changed hands too, this is the pause between two rounds."""
        return self._plays_one_round and self._stake_values(state) != self._stakes_before

    def _stake_values(self, state: Any) -> dict[int, int]:
        return {seat: self.game.stake_value(state, seat) for seat in self._seats}
