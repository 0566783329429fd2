"""A lobby as the runtime sees it, which keeps it in a queue while it searches together."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec.json import decode, encode

from gameserver.adapters.protocol2.channel import Channel, Surroundings
from gameserver.adapters.protocol2.messages import PARTY_MATCH
from gameserver.hub.hosted_room import HostedRoom
from gameserver.rooms import commands, party


class Member(NamedTuple):
    account: int
    name: str
    loadout: bytes | None

    def join_of(self, code: str) -> dict[str, Any]:
        """The argument of the `join` that takes their seat in the match."""
        return {"room": code, "loadout": decode(self.loadout or b"null")}


@dataclass(frozen=True, slots=True)
class Party:
    """Two are equal if they stand for the same lobby."""

    _lobby: HostedRoom
    _around: Surroundings = field(compare=False)

    @property
    def code(self) -> str:
        return self._lobby.code

    @property
    def game(self) -> str:
        return self._lobby.plugin.name

    @property
    def options(self) -> Any:
        return decode(self._lobby.room.record.options)

    @property
    def address(self) -> str:
        """What its search counts against: the address that opened the lobby, which is not known after a restart."""
        return self._lobby.opened_from or f"room {self.code}"

    @property
    def members(self) -> list[Member]:
        seats = self._lobby.room.seats
        return [Member(seat.account, seat.name, seat.loadout) for seat in seats if seat.account is not None]

    @property
    def belongs_in_queue(self) -> bool:
        return party.belongs_in_queue(self._lobby.room.record) and self._lobby.is_open

    @property
    def found(self) -> str | None:
        """The code of its match, while some of its players have yet to go there."""
        hub = self._around.hub
        is_awake = hub.is_awake(self.code) and hub.find(self.code) is self._lobby
        return self._lobby.room.record.found if is_awake and self._lobby.is_open else None

    def end_search(self, now: float) -> None:
        self._around.hub.enforce(self._lobby, commands.EndSearch(), now)

    def follow_match(self, code: str, now: float) -> None:
        self._around.hub.enforce(self._lobby, commands.FollowMatch(code), now)

    def send_to_match(self, code: str) -> list[Member]:
        """Have the players' sockets join the match and leave the lobby. Gives the members who have only HTTP."""
        channel, seats = Channel.of(self._around, self._lobby), self._lobby.room.seats
        callers = []
        for member, seat in zip(self.members, seats.players, strict=True):
            sessions = channel.sessions_of(member.account)
            for session in sessions:
                self._around.outbox.send(session, PARTY_MATCH, encode(member.join_of(code)))
            if seat.visited and not sessions:
                callers.append(member)
        return callers

    def let_go(self, member: Member, now: float) -> None:
        if (number := self._lobby.room.seats.held_by(member.account)) is not None:
            self._around.hub.enforce(self._lobby, commands.Remove(number, "left"), now)
