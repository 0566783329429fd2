"""Rooms that the operator arranges: their seats are given, and they start when all have come or the wait is over."""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.batch import RoomKey
from gameserver.hub.capacity import Capacity
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.registry import Registry
from gameserver.rooms.commands import Begin, Cancel, Command, Drop, Join, Remove, Stake, Timer
from gameserver.rooms.policy import PolicyKind
from gameserver.rooms.reasons import Reason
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
    kind: PolicyKind


class Arrangements:
    def __init__(self, registry: Registry, capacity: Capacity) -> None:
        self.due: dict[HostedRoom, None] = {}
        self._registry = registry
        self._capacity = capacity
        registry.seat_listeners.append(self._review)

    def open(self, arrangement: Arrangement, now: float) -> HostedRoom:
        """Its players are away until they come. Raises `Rejected`."""
        registry, plugin, options = self._registry, arrangement.plugin, arrangement.options
        policy = registry.policy_for(plugin, options, arrangement.kind)
        self._make_space(plugin, now)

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
        if not all(self._run_or_cancel(hosted, command, now) for command in commands):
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
                self._run_or_cancel(hosted, command, now)

    def fire(self, hosted: HostedRoom, timer: Timer, now: float) -> bool:
        """Carry out a timer that means something else in an arranged room. False for any other."""
        record, acting = hosted.room.record, hosted.room.match.engine.acting
        if timer == "join" and record.is_arranged:
            self._end_wait(hosted, now)
            return True
        if timer == "idle" and record.policy.absence_forfeits and record.phase == "playing" and len(acting) == 1:
            self._registry.run(hosted, Remove(acting[0], "idle"), now)
            return True
        return False

    def end(self, room: int, code: str, losers: Mapping[int, Reason], now: float) -> None:
        """Put the losers out, and cancel what is left of the match. It does nothing unless the room is here."""
        registry = self._registry
        hosted = registry.awake.get(code)
        if room in registry.quarantine.rooms_with(code):
            registry.close_set_aside([room], now)
        elif hosted is not None and hosted.id == room:
            self._put_out_and_cancel(hosted, losers, now)

    def _end_wait(self, hosted: HostedRoom, now: float) -> None:
        absent = [seat.account for seat in hosted.room.seats if seat.account is not None and not seat.attends(now)]
        if absent and hosted.room.record.policy.absence_forfeits:
            self._put_out_and_cancel(hosted, dict.fromkeys(absent, "away"), now)
        else:
            self._run_or_cancel(hosted, Begin(), now)

    def _put_out_and_cancel(self, hosted: HostedRoom, losers: Mapping[int, Reason], now: float) -> None:
        def is_unfinished() -> bool:
            return hosted.is_open and hosted.room.record.phase != "finished"

        for account, reason in losers.items():
            number = hosted.room.seats.held_by(account)
            if number is not None and is_unfinished():
                self._registry.run(hosted, Remove(number, reason), now)
        if is_unfinished():
            self._registry.run(hosted, Cancel("too_few" if losers else "closed"), now)

    def _make_space(self, plugin: Plugin, now: float) -> None:
        """On a full server, a tournament's next round need not wait for the finished rooms of the last to close."""
        try:
            self._capacity.make_space(plugin, None, now)
        except Rejected:
            # The limit may be the game's own, so its rooms go first.
            rooms = chain(self._registry.by_game[plugin.name], self._registry.awake.values())
            oldest = next(filter(_is_spent, rooms), None)
            if oldest is None:
                raise
            self._registry.run(oldest, Cancel(), now)
            self._capacity.make_space(plugin, None, now)

    def _run_or_cancel(self, hosted: HostedRoom, command: Command, now: float) -> bool:
        """Whether it took place. There is no leader who could try again, so otherwise the room is cancelled."""
        if self._registry.run(hosted, command, now):
            return True
        if hosted.is_open:
            self._registry.run(hosted, Cancel("game_error"), now)
        return False

    def _review(self, hosted: HostedRoom) -> None:
        if _due_command(hosted) is not None:
            self.due[hosted] = None


def _is_spent(hosted: HostedRoom) -> bool:
    return hosted.room.record.phase == "finished" and hosted.room.record.policy.absence_forfeits


def _due_command(hosted: HostedRoom) -> Command | None:
    record = hosted.room.record
    if not (record.is_arranged and record.phase == "lobby" and hosted.is_open):
        return None
    if len(record.seats) < len(record.invited) + len(record.declined):
        return Cancel("too_few")
    return Begin() if all(seat.attends(record.now) for seat in record.seats) else None
