"""The sessions in one room, and the messages for them that wait until a command has taken place."""

from gameserver.adapters.protocol1.session import Message, Session
from gameserver.rooms.room import Room


class Audience:
    __slots__ = ("leaving", "players", "staged", "watchers")

    def __init__(self) -> None:
        self.players: dict[int, Session] = {}
        """By account."""
        self.watchers: dict[Session, None] = {}
        self.staged: list[tuple[Session, Message]] = []
        self.leaving: dict[Session, None] = {}
        """Those that the present command has let go."""

    def __bool__(self) -> bool:
        return bool(self.players or self.watchers)

    def seated(self, room: Room) -> list[tuple[int, Session]]:
        """Each connected player with their seat's number. One who is joining counts once the room has seated them."""
        players = self.players
        return [
            (number, players[seat.account])
            for number, seat in enumerate(room.record.seats)
            if seat.absence is None and seat.account in players
        ]

    def at_seat(self, room: Room, number: int) -> list[Session]:
        seat = room.seats[number]
        return [self.players[seat.account]] if seat.absence is None and seat.account in self.players else []

    def spectators(self) -> list[Session]:
        return [session for session in self.watchers if session not in self.leaving]

    def send(self, sessions: list[Session], name: str, data: bytes | None = None) -> None:
        message = name, data
        self.staged += [(session, message) for session in sessions]

    def broadcast(self, room: Room, name: str, data: bytes | None = None) -> None:
        self.send([session for _, session in self.seated(room)] + self.spectators(), name, data)

    def let_go(self, sessions: list[Session]) -> None:
        self.leaving |= dict.fromkeys(sessions)
