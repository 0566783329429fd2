"""Rooms that the operator arranges: their seats are given, and they start when all have come or the wait is over."""

from typing import NamedTuple

from msgspec.structs import replace

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.batch import RoomKey
from gameserver.hub.capacity import Capacity
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.registry import Registry
from gameserver.rooms.commands import Begin, Cancel, Command, Drop, Join, Stake
from gameserver.rooms.record import RoomRecord


class ArrangedSeat(NamedTuple):
    account: int
    name: str
    profile: bytes | None
    loadout: bytes | None
    team: int | None
    stake: Stake | None = None


class Arrangement(NamedTuple):
    plugin: Plugin
    options: bytes
    seats: list[ArrangedSeat]
    wait_seconds: float
    key: str
    digest: bytes
    """Of the request, so that another one under the same key can be told from a retry."""


class Arrangements:
    def __init__(self, registry: Registry, capacity: Capacity) -> None:
        self.due: dict[HostedRoom, None] = {}
        self._registry = registry
        self._capacity = capacity
        registry.seat_listeners.append(self._review)

    def open(self, arrangement: Arrangement, now: float) -> HostedRoom:
        """Its players are away until they come. Raises `Rejected`."""
        registry, plugin, options = self._registry, arrangement.plugin, arrangement.options
        policy = replace(registry.policy_for(plugin, options, "private"), has_leader=False)
        self._capacity.make_space(plugin, None, now)

        def prepare(record: RoomRecord) -> None:
            record.key = arrangement.key
            record.arranged_for = [(seat.account, seat.name) for seat in arrangement.seats]
            record.invited_teams = {seat.account: seat.team for seat in arrangement.seats if seat.team is not None}
            record.timers["join"] = now + arrangement.wait_seconds

        invited = [seat.account for seat in arrangement.seats]
        hosted = registry.open(plugin, options, "private", policy, now, invited=invited, prepare=prepare)
        commands: list[Command] = []
        for number, seat in enumerate(arrangement.seats):
            join = Join(seat.account, seat.name, seat.profile, loadout=seat.loadout, stake=seat.stake, lasting=True)
            commands += join, Drop(number)
        if not arrangement.wait_seconds:
            commands.append(Begin())
        if not all(self.run_or_cancel(hosted, command, now) for command in commands):
            raise Rejected("game_error")
        registry.batch.keys[hosted.id] = RoomKey(arrangement.key, arrangement.digest, hosted.code)
        return hosted

    def check_join(self, hosted: HostedRoom, account: int) -> None:
        if hosted.room.record.is_arranged and hosted.room.seats.number_of(account) is None:
            raise Rejected("room_full")

    def advance(self, now: float) -> None:
        while self.due:
            hosted, _ = self.due.popitem()
            if (command := _due_command(hosted)) is not None:
                self.run_or_cancel(hosted, command, now)

    def run_or_cancel(self, hosted: HostedRoom, command: Command, now: float) -> bool:
        """Whether it took place. There is no leader who could try again, so otherwise the room is cancelled."""
        if self._registry.run(hosted, command, now):
            return True
        if hosted.is_open:
            self._registry.run(hosted, Cancel("game_error"), now)
        return False

    def _review(self, hosted: HostedRoom) -> None:
        if _due_command(hosted) is not None:
            self.due[hosted] = None


def _due_command(hosted: HostedRoom) -> Command | None:
    record = hosted.room.record
    if not (record.is_arranged and record.phase == "lobby" and hosted.is_open):
        return None
    if len(record.seats) < len(record.invited) + len(record.declined):
        return Cancel("too_few")
    return Begin() if all(seat.attends(record.now) for seat in record.seats) else None
