"""A realtime room as a game's HTTP routes see it."""

from collections.abc import Sequence
from typing import Any, Protocol

import msgspec

from gameserver.adapters.seating import check_not_removed
from gameserver.game.host import Account
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.capacity import Claimant
from gameserver.hub.hub import Hub
from gameserver.rooms.commands import Join


class Driver(Protocol):
    """What runs the hub."""

    def now(self) -> float: ...

    def admit(self) -> float:
        """The time for a request to the hub. Raises `Rejected` if it cannot take one now."""

    def wake(self) -> None:
        """The hub has something to store or to send."""


class RouteRoom:
    """Implements `LiveRoom`."""

    def __init__(
        self,
        hub: Hub,
        driver: Driver,
        plugin: Plugin,
        code: str | None,
        *,
        caller: Account | None,
        address: str,
        profile: bytes | None,
    ) -> None:
        """The game's room of that code, or with None its standing room. Raises `Rejected` if there is none."""
        hosted = hub.standing_room(plugin.name) if code is None else hub.find(code)
        if hosted.plugin is not plugin or not plugin.realtime:
            raise Rejected("unknown_room")
        self.code, self.run = hosted.code, hosted.room.record.run
        self._hub, self._driver, self._hosted = hub, driver, hosted
        self._caller, self._address, self._profile = caller, address, profile
        hub.note_look(hosted, driver.now())

    @property
    def phase(self) -> str:
        return self._hosted.room.record.phase

    @property
    def ticking(self) -> bool:
        return "tick" in self._hosted.room.record.timers

    @property
    def state(self) -> Any:
        return self._hosted.room.match.engine.state

    @property
    def tick(self) -> int:
        return self._hosted.room.match.ticks.counters.tick

    @property
    def started_at(self) -> float:
        return self._hosted.room.record.clock.origin

    @property
    def accounts(self) -> Sequence[int | None]:
        return [seat.account for seat in self._hosted.room.seats]

    def spectator_entities(self) -> dict[str, dict[str, Any]]:
        hosted = self._hosted
        if hosted.room.record.started_at is None:
            return {}
        read = hosted.room.match.ticks.entities_for_spectators
        encoded = self._hub.inspect(hosted, "entities", lambda: msgspec.json.encode(dict(read())), self._driver.now())
        return msgspec.json.decode(encoded, type=dict[str, dict[str, Any]])

    def has_removed(self, account: int) -> bool:
        return self._hosted.room.why_gone(account) == "removed"

    def enter(self) -> int:
        hub, hosted, caller = self._hub, self._hosted, self._caller
        if caller is None:
            raise Rejected("unauthorized")
        if not hosted.is_open:
            raise Rejected("unknown_room")
        if not hub.note_visit(hosted, caller.id, self._driver.now()):
            if hosted.room.seats.held_by(caller.id) is None:
                check_not_removed(hosted, caller.id)
                if hosted.plugin.takes_stakes:
                    # Taking a stake means waiting for the database, which a `LiveRoom` never does.
                    raise Rejected("stake_needed")
                hosted.plugin.profiles.check(self._profile)
            now = self._driver.admit()
            self._driver.wake()
            hub.prepare_join(hosted, Claimant(caller.id, self._address), now)
            hub.join(hosted, Join(caller.id, caller.name, self._profile, by_http=True), now)
        seat = hosted.room.seats.number_of(caller.id)
        assert seat is not None
        return seat

    def wait_for(self, seat: int) -> float:
        room = self._hosted.room
        if not self.ticking or not room.match.ticks.inputs[seat].waiting:
            return 0
        return max(0.001, room.record.timers["tick"] - self._driver.now())

    def submit(self, seat: int, sent: Any) -> None:
        self._hub.submit_input(self._hosted, seat, sent, None, self._driver.admit())
