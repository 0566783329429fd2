"""The sessions that wait until one of their account's rooms needs it."""

from gameserver.adapters.outbox import Outbox
from gameserver.adapters.session import Session

NUDGE = "@nudge"
"""The message that such a session gets once, after the commit. It then looks at its rooms again."""


class Polls:
    def __init__(self, outbox: Outbox) -> None:
        self.waiting: dict[int, dict[Session, None]] = {}
        """By account."""
        self._outbox = outbox

    def add(self, session: Session) -> None:
        self.waiting.setdefault(session.account, {})[session] = None

    def remove(self, session: Session) -> None:
        sessions = self.waiting.get(session.account, {})
        sessions.pop(session, None)
        if not sessions:
            self.waiting.pop(session.account, None)

    def nudge(self, account: int) -> None:
        for session in self.waiting.pop(account, ()):
            self._outbox.send(session, NUDGE)
