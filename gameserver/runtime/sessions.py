"""Signed-in connections, and finding them by account."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from gameserver.game.refusals import Rejected
from gameserver.rooms.directory import Client, Message


class Peer(Protocol):
    """The transport's end of a connection. No method waits."""

    id: str
    address: str

    def deliver(self, messages: Sequence[Message]) -> None: ...

    def udp_ticket(self) -> bytes:
        """The acknowledgement of `get_udp_ticket`. Raises `Rejected`."""

    def dismiss(self) -> None:
        """Close the connection, and tell the client not to come back by itself."""


@dataclass(eq=False, slots=True, kw_only=True)
class Session(Client):
    peer: Peer
    digest: bytes  # of the token that it signed in with
    returns: bool = False  # it said that it reconnects and joins again by itself
    charged: str | None = None  # a code whose guess is counted already


class Front(Protocol):
    """Where a transport hands events: the runner, or on a node what finds the room's owner."""

    def request(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None: ...

    def close_session(self, session: Session) -> None: ...


class Roster:
    def __init__(self, per_account: int | None) -> None:
        self._sessions: dict[int, list[Session]] = {}
        self._per_account = per_account

    def __iter__(self) -> Iterator[Session]:
        return (session for sessions in self._sessions.values() for session in sessions)

    def __len__(self) -> int:
        return sum(map(len, self._sessions.values()))

    def of(self, account: int) -> list[Session]:
        return list(self._sessions.get(account, ()))

    def add(self, session: Session) -> None:
        sessions = self._sessions.setdefault(session.account, [])
        if len(sessions) == self._per_account:
            raise Rejected("too_many_sockets")
        sessions.append(session)

    def remove(self, session: Session) -> None:
        sessions = self._sessions[session.account]
        sessions.remove(session)
        if not sessions:
            del self._sessions[session.account]
