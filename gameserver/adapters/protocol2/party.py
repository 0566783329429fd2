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

    def end_search(self, now: float) -> None:
        self._around.hub.enforce(self._lobby, commands.EndSearch(), now)

    def send_to_match(self, code: str, now: float) -> list[Member]:
        """Close the lobby, and have its players' sockets join that match. Gives the members who have no socket."""
        channel = Channel.of(self._around, self._lobby)
        sockets = {member: channel.sessions_of(member.account) for member in self.members}
        self._around.hub.enforce(self._lobby, commands.Cancel("matched"), now)
        for member, sessions in sockets.items():
            for session in sessions:
                self._around.outbox.send(session, PARTY_MATCH, encode(member.join_of(code)))
        return [member for member, sessions in sockets.items() if not sessions]
