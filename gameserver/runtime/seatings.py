"""Brings every protocol 2 socket of an account into a room in which something other than `join` has seated it."""

from collections.abc import Callable

from gameserver.adapters.protocol2.connection import Connection


class Seatings:
    def __init__(self, tell_other_nodes: Callable[[int, str], None]) -> None:
        self._connections: dict[int, list[Connection]] = {}  # By account.
        self._tell_other_nodes = tell_other_nodes
        self._listeners: list[Callable[[int], None]] = []

    def listen(self, listener: Callable[[int], None]) -> None:
        """It is called with each account that has been seated, on any node."""
        self._listeners.append(listener)

    def add(self, connection: Connection) -> None:
        self._connections.setdefault(connection.owner.account, []).append(connection)

    def remove(self, connection: Connection) -> None:
        connections = self._connections[connection.owner.account]
        connections.remove(connection)
        if not connections:
            del self._connections[connection.owner.account]

    def announce(self, account: int, code: str) -> None:
        """Call it once the seat is stored."""
        self._tell_other_nodes(account, code)
        self.bring_in(account, code)

    def bring_in(self, account: int, code: str) -> None:
        """The sockets on this node."""
        for connection in list(self._connections.get(account, ())):
            connection.take_seat(code)
        for listener in self._listeners:
            listener(account)
