"""What the transports ask of the cluster. One process is a cluster of one."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Protocol

from gameserver.adapters.session import Session
from gameserver.runtime.core import Core

if TYPE_CHECKING:
    from gameserver.runtime.http_play import HttpPlay


class EventSink(Protocol):
    """Takes a socket's events to wherever its room is."""

    def request(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None: ...

    def close_session(self, session: Session) -> None: ...


class Cluster(Protocol):
    @property
    def core(self) -> Core:
        """This process's parts."""

    @property
    def events(self) -> EventSink: ...

    @property
    def http(self) -> "HttpPlay": ...

    async def prepare(self) -> None:
        """Called once the database is open, and before the server listens."""

    def running(self) -> AbstractAsyncContextManager[None]:
        """The block ends after the last commit."""

    async def wake(self, code: str) -> None:
        """If a room of that code is asleep, have it loaded. Raises `Rejected` if that cannot be done now."""

    def games(self) -> set[str]:
        """Those that any node has loaded."""

    def holds_game(self, game: str) -> bool:
        """Whether this is the one node that has the game's queues just now."""

    def standing_codes(self) -> dict[str, str]:
        """By game, the codes of the standing rooms on all nodes."""
