"""The stakes that a room holds: what each is worth now, and when it goes back."""

from typing import Any, NamedTuple

from gameserver.engine.base import Engine
from gameserver.game.context import Context
from gameserver.game.faults import PluginError
from gameserver.rooms.commands import Restake, Stake
from gameserver.rooms.seats import Seat

MAX_STAKE = 2**63 - 1


class StakeChange(NamedTuple):
    """The room has claimed a stake. When a room closes, the stakes that it still holds go back at their last values."""

    value: int
    released: bool = False
    """Its seat has ended, so the value is owed to its account."""


def checked_amount(given: object, hook: str) -> int:
    if type(given) is not int or not 0 <= given <= MAX_STAKE:
        raise PluginError(f"{hook} gave {given!r}, not an integer from 0 to {MAX_STAKE:,}")
    return given


class Stakes:
    __slots__ = ("_engine", "_seats", "changes")

    def __init__(self, seats: list[Seat], engine: Engine) -> None:
        self.changes: dict[int, StakeChange] = {}
        """By the stake's id. They collect here until they are stored."""
        self._seats = seats
        self._engine = engine

    def claim(self, seat: Seat, stake: Stake | None) -> None:
        """For a seat that a player has just taken."""
        if stake is not None:
            seat.stake, seat.stake_value = stake, stake.amount
            self.changes[stake.id] = StakeChange(stake.amount)

    def exchange(self, seat: Seat, restake: Restake) -> None:
        """For a player whose choice may change what they pay."""
        if restake.stake is not None:
            self.release(seat)
            self.claim(seat, restake.stake)
        if restake.profile is not None:
            seat.profile = restake.profile

    def decline(self, stake: Stake | None) -> None:
        """For a player who brings a stake to a seat that they hold already."""
        if stake is not None:
            self.changes[stake.id] = StakeChange(stake.amount, released=True)

    def revalue(self) -> None:
        """Ask the rules of a match that has started what each stake is worth."""
        engine = self._engine
        if not engine.plugin.overrides("stake_value"):
            return
        for number, seat in enumerate(self._seats):
            if seat.stake is not None:
                value = checked_amount(engine.plugin.game.stake_value(engine.state, number), "stake_value")
                if value != seat.stake_value:
                    seat.stake_value = value
                    self.changes[seat.stake.id] = StakeChange(value)

    def leaving_changes_values(self, leaver: int, context: Context) -> bool:
        """Whether any stake would gain or lose if that seat left the running match. It is tried on a copy."""
        plugin = self._engine.plugin
        if not (plugin.overrides("stake_value") and plugin.overrides("on_leave")):
            return False
        game: Any = plugin.game
        state = plugin.copy(self._engine.state)
        staked = [number for number, seat in enumerate(self._seats) if seat.stake is not None]
        before = [game.stake_value(state, number) for number in staked]
        game.on_leave(state, leaver, context)
        return before != [game.stake_value(state, number) for number in staked]

    def release(self, seat: Seat) -> None:
        """Give the seat's stake back, at the value that it last had."""
        if seat.stake is not None:
            self.changes[seat.stake.id] = StakeChange(seat.stake_value, released=True)
            seat.stake, seat.stake_value = None, 0

    def restate(self) -> None:
        """Have every value stored again."""
        self.changes |= {seat.stake.id: StakeChange(seat.stake_value) for seat in self._seats if seat.stake is not None}

    def take_changes(self) -> dict[int, StakeChange]:
        changes, self.changes = self.changes, {}
        return changes
