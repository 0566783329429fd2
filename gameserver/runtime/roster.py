"""The sessions whose sockets or HTTP requests are on this server, by account."""

from collections.abc import Iterator

from gameserver.adapters.session import Session
from gameserver.game.refusals import Rejected


class Roster:
    def __init__(self, sockets_per_account: int | None) -> None:
        self._sessions: dict[int, list[Session]] = {}
        self._socket_count = 0
        self._sockets_per_account = sockets_per_account

    def __iter__(self) -> Iterator[Session]:
        return (session for sessions in self._sessions.values() for session in sessions)

    def __len__(self) -> int:
        """How many are sockets."""
        return self._socket_count

    def of(self, account: int) -> list[Session]:
        return list(self._sessions.get(account, ()))

    def add(self, session: Session) -> None:
        sessions = self._sessions.setdefault(session.account, [])
        if not session.by_http and sum(not other.by_http for other in sessions) == self._sockets_per_account:
            raise Rejected("too_many_sockets")
        sessions.append(session)
        self._socket_count += not session.by_http

    def remove(self, session: Session) -> None:
        sessions = self._sessions[session.account]
        sessions.remove(session)
        self._socket_count -= not session.by_http
        if not sessions:
            del self._sessions[session.account]
