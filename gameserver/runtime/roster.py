"""The sessions whose sockets are on this server, by account."""

from collections.abc import Iterator

from gameserver.adapters.session import Session
from gameserver.game.refusals import Rejected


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
