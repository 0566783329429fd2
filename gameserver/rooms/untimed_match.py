"""A turn match with no room, on a clock that never has to be waited for. Duels and learning agents play it."""

import math
from collections.abc import Sequence
from typing import Any

from gameserver.bots.playout_clock import MOVE_SECONDS
from gameserver.engine.turns import TurnEngine
from gameserver.game.context import Context
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms.policy import choose_policy
from gameserver.rooms.stakes import checked_amount
from gameserver.rooms.timing import Timing

# Moves, alarms and deadlines all count as steps.
MAX_STEPS = 20_000
# When the same time has been next due for this many moves, the seats wait for it, or a phase of days would never end.
MOVES_BEFORE_WAITING = 500


class NoSeat(ValueError):
    """The game takes neither bots nor new accounts. The message says why."""


class UntimedMatch:
    """It has a private room's policy. Where that allows no bots, all sit down as new accounts, each with a stake."""

    def __init__(
        self,
        plugin: Plugin,
        names: Sequence[str],
        options: bytes,
        seed: int,
        *,
        loadouts: Sequence[bytes | None] = (),
        move_seconds: float = MOVE_SECONDS,
    ) -> None:
        self._plugin, self._move_seconds = plugin, move_seconds
        self.policy = policy = choose_policy(plugin, options, "private", Timing())
        self.teams = [seat % (policy.teams or len(names)) for seat in range(len(names))]
        brought = loadouts or [None] * len(names)
        accounts = [(None, None) if policy.bots else _new_account(plugin, options, loadout) for loadout in brought]
        self.profiles = [profile for profile, _ in accounts]
        self.ctx = Context(
            list(names),
            plugin.options(options),
            seed,
            loadouts=[plugin.loadout(loadout) for loadout in brought],
            teams=self.teams,
            profiles=[None if stored is None else plugin.profile(stored) for stored in self.profiles],
            stakes=[stake for _, stake in accounts],
        )
        self.ranks_by_stakes = policy.open_table and plugin.overrides("stake_value")
        self.engine = TurnEngine.untimed(plugin, policy, self.ctx)
        self.engine.start(len(names), now=0)
        self._due_at = math.inf
        self._moves_before_due = 0  # Since `_due_at` last changed.

    @property
    def has_due_time(self) -> bool:
        """Whether waiting would change anything. A game with no clock of its own waits for its seats for ever."""
        return self._plugin.has_own_clock and self.engine.due_at < math.inf

    def something_is_due(self) -> bool:
        """Before the next move."""
        due_at = self.engine.due_at
        if due_at != self._due_at:
            self._due_at, self._moves_before_due = due_at, 0
        seats_wait = not self.engine.acting or self._moves_before_due >= MOVES_BEFORE_WAITING
        return self.has_due_time and (seats_wait or due_at <= self.next_move_at)

    def run_what_is_due(self) -> None:
        engine = self.engine
        engine.skip_to(engine.due_at)
        for seat in engine.begin_due(now=0):
            if engine.is_late(seat):
                engine.time_out(seat, now=0)

    @property
    def next_move_at(self) -> float:
        return self.ctx.now + self._move_seconds

    def move(self, seat: int, action: Any) -> None:
        """Raises `Rejected`, and then changes nothing."""
        self.engine.check(seat, action)
        self.engine.skip_to(self.next_move_at)
        self.engine.play(seat, action, now=0)
        self._moves_before_due += 1

    def stake_values(self) -> list[int]:
        game, state = self._plugin.game, self.engine.state
        return [checked_amount(game.stake_value(state, seat), "stake_value") for seat in range(len(self.teams))]


def _new_account(plugin: Plugin, options: bytes, loadout: bytes | None) -> tuple[bytes, int | None]:
    """Its stored profile once it has sat down, and its stake."""
    profile, stake = plugin.profile(None), None
    if plugin.takes_stakes:
        try:
            taken = plugin.game.take_stake(profile, plugin.options(options), plugin.loadout(loadout))
        except Rejected as refusal:
            text = plugin.texts.render(refusal.code, refusal.fields, refusal.text)
            raise NoSeat(f"with these options it takes no bots, and refuses a new account: {text}") from None
        stake = checked_amount(taken, "take_stake")
    return plugin.profiles.write(profile, None), stake
