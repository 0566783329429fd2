"""The sessions that are in one room, grouped by the document that they are sent."""

from collections.abc import Iterator

from gameserver.adapters.protocol2.document import Keys
from gameserver.adapters.protocol2.follower import Follower
from gameserver.adapters.session import Session


class Followers:
    """The account None stands for the spectators."""

    __slots__ = ("_by_key",)

    def __init__(self) -> None:
        self._by_key: dict[tuple[int | None, bool], Follower] = {}  # By account, and by whether they want actions.

    def __iter__(self) -> Iterator[Follower]:
        return iter(self._by_key.values())

    def __bool__(self) -> bool:
        return bool(self._by_key)

    @property
    def sessions(self) -> list[Session]:
        return [session for follower in self for session in follower.sessions]

    def sessions_of(self, account: int | None) -> list[Session]:
        followers = (self._by_key.get((account, actions)) for actions in (True, False))
        return [session for follower in followers if follower is not None for session in follower.sessions]

    def add(self, session: Session, account: int | None, whole: Keys) -> None:
        """`whole` is the document that the session has just been sent."""
        key = account, session.wants_actions
        if key not in self._by_key:
            self._by_key[key] = Follower(account, actions=session.wants_actions)
            self._by_key[key].start_from(whole)
        self._by_key[key].sessions.append(session)

    def remove(self, session: Session) -> None:
        key = None if session.watching else session.account, session.wants_actions
        follower = self._by_key[key]
        follower.sessions.remove(session)
        if not follower.sessions:
            del self._by_key[key]
