"""Takes the evidence for a player's report from the room itself, so that no player can make it up."""

from collections import OrderedDict
from typing import NamedTuple

import msgspec

from gameserver.game.announcements import is_for
from gameserver.game.refusals import Rejected
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.hub import Hub
from gameserver.rooms.chat import LINES_PER_VIEWER, StoredLine

# Who abuses an opponent and then leaves has closed the room, so a closed room is remembered for this long.
REMEMBERED_SECONDS = 15 * 60
# The oldest closed rooms are forgotten sooner once all have so many players and lines.
MAX_REMEMBERED = 50_000


class HeardLine(msgspec.Struct):
    """It is `private` if only some seats could hear it."""

    account: int | None
    name: str
    text: str
    private: bool


class Evidence(NamedTuple):
    room: str
    game: str
    account: int
    """Of the player who is reported."""
    name: str
    chat: list[HeardLine]


class _Scene(NamedTuple):
    """All that a report needs of a room."""

    at: float
    game: str
    has_spectators: bool
    seats: dict[int, int | None]
    """By account, its seat's number. It is None for one that has left the lobby."""
    accounts: dict[str, int]
    """By name."""
    lines: list[StoredLine]
    """Only those of players. The game's own may tell a seat's secrets."""

    @property
    def size(self) -> int:
        return len(self.seats) + len(self.lines)


class Witness:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._closed: OrderedDict[str, _Scene] = OrderedDict()  # By code, oldest first.
        self._size = 0
        hub.listen_to_seats(self._remember_if_closed)

    def evidence(self, code: str, reporter: int, name: str, now: float) -> Evidence:
        """From the awake room of that code, or else from the last that had it. Raises `Rejected`."""
        scenes = [_scene_of(self._hub.find(code))] if self._hub.is_awake(code) else []
        if code in self._closed and now < self._closed[code].at + REMEMBERED_SECONDS:
            scenes.append(self._closed[code])
        scenes = [scene for scene in scenes if scene.has_spectators or reporter in scene.seats]
        if not scenes:
            raise Rejected("unknown_room")
        for scene in scenes:
            heard = _heard_by(scene, reporter)
            # A name in a lobby may have passed to a newcomer, so whoever has spoken under it comes first.
            speakers = {line.name: line.account for line in heard}
            account = speakers.get(name) or scene.accounts.get(name)
            if account == reporter:
                raise Rejected("bad_request", cause="`name` is your own")
            if account is not None:
                return Evidence(code, scene.game, account, name, heard)
        raise Rejected("unknown_player", name=name[:80])

    def _remember_if_closed(self, hosted: HostedRoom) -> None:
        if hosted.room.record.phase != "closed":
            return
        self._forget(hosted.code)
        scene = self._closed[hosted.code] = _scene_of(hosted)
        self._size += scene.size
        while self._closed:
            code, oldest = next(iter(self._closed.items()))
            if self._size <= MAX_REMEMBERED and scene.at < oldest.at + REMEMBERED_SECONDS:
                break
            self._forget(code)

    def _forget(self, code: str) -> None:
        if (scene := self._closed.pop(code, None)) is not None:
            self._size -= scene.size


def _scene_of(hosted: HostedRoom) -> _Scene:
    record = hosted.room.record
    seats: dict[int, int | None] = dict.fromkeys(record.departed)
    seats |= {seat.account: number for number, seat in enumerate(record.seats) if seat.account is not None}
    accounts = {seat.name: seat.account for seat in record.seats if seat.account is not None}
    lines = [line for line in record.chat if line.speaker is not None]
    return _Scene(record.now, hosted.plugin.name, record.policy.spectators, seats, accounts, lines)


def _heard_by(scene: _Scene, account: int) -> list[HeardLine]:
    heard = [line for line in scene.lines if is_for(line.to, scene.seats.get(account))][-LINES_PER_VIEWER:]
    return [HeardLine(line.account, line.speaker or "", line.text, line.to is not None) for line in heard]
