"""The sessions in one room, and the messages for them that wait until a command has taken place."""

from gameserver.adapters.protocol1 import shapes
from gameserver.adapters.session import Message, Session
from gameserver.game.announcements import Announcement, Line
from gameserver.rooms.room import Room


class Audience:
    __slots__ = ("_seated", "leaving", "players", "staged", "watchers")

    def __init__(self) -> None:
        self.players: dict[int, Session] = {}
        """By account."""
        self.watchers: dict[Session, None] = {}
        self.staged: list[tuple[Session, Message]] = []
        self.leaving: dict[Session, None] = {}
        """Those that the present command has let go."""
        self._seated: list[tuple[int, Session]] | None = None

    def __bool__(self) -> bool:
        return bool(self.players or self.watchers)

    def seated(self, room: Room) -> list[tuple[int, Session]]:
        """Each connected player with their seat's number. One who is joining counts once the room has seated them."""
        if self._seated is None:
            players = self.players
            self._seated = [
                (number, players[seat.account])
                for number, seat in enumerate(room.record.seats)
                if seat.absence is None and seat.account in players
            ]
        return self._seated

    def seats_changed(self) -> None:
        """Call it whenever `players` changes, or a seat may have."""
        self._seated = None

    def at_seat(self, room: Room, number: int) -> list[Session]:
        seat = room.seats[number]
        return [self.players[seat.account]] if seat.absence is None and seat.account in self.players else []

    def leaving_players(self, room: Room) -> list[Session]:
        """Those that the present command has let go, and that `seated` no longer lists."""
        seated = {session for _, session in self.seated(room)}
        return [session for session in self.leaving if not session.watching and session not in seated]

    def spectators(self) -> list[Session]:
        return [session for session in self.watchers if session not in self.leaving]

    def send(self, sessions: list[Session], name: str, data: bytes | None = None) -> None:
        message = name, data
        self.staged += [(session, message) for session in sessions]

    def broadcast(self, room: Room, name: str, data: bytes | None = None) -> None:
        self.send([session for _, session in self.seated(room)] + self.spectators(), name, data)

    def send_to(self, room: Room, seats: tuple[int, ...] | None, name: str, data: bytes) -> None:
        """To those seats, or with None to everybody."""
        if seats is None:
            self.broadcast(room, name, data)
        else:
            self.send([session for number in seats for session in self.at_seat(room, number)], name, data)

    def announce(self, room: Room, announcements: list[Announcement]) -> None:
        for each in announcements:
            if isinstance(each, Line):
                self.send_to(room, each.to, "chat", shapes.system_line(room, each.code, each.fields))
            else:
                self.send_to(room, each.to, "game_event", shapes.game_event(each))

    def let_go(self, sessions: list[Session]) -> None:
        self.leaving |= dict.fromkeys(sessions)
