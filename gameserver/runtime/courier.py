"""Hands messages to sockets, each no sooner than it may leave."""

from gameserver.adapters.outbox import Messages, Outbox


class Courier:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._held: Messages = {}  # Those that wait for the commit that is under way.

    def hold(self, messages: Messages) -> None:
        self._held = messages

    def release(self) -> None:
        """The commit is on disk."""
        held, self._held = self._held, {}
        _deliver(held)

    def has_messages(self) -> bool:
        """Whether any wait for the next commit."""
        return bool(self._outbox.messages)

    def send_droppable(self) -> None:
        """Snapshots and pongs wait for no commit, unless an earlier message to the same client does."""
        _deliver(self._outbox.take_droppable(behind=self._held))


def _deliver(messages: Messages) -> None:
    for session, own in messages.items():
        session.peer.deliver(own)
