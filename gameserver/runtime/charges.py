"""What each event costs its sender."""

from collections.abc import Callable, Sequence

from gameserver.adapters.outbox import Outbox
from gameserver.adapters.placing import code_in, pauses
from gameserver.adapters.session import Session
from gameserver.hub.hub import Hub
from gameserver.runtime.limits import Limits

# The events that write to the journal and are no moves, with their cost in `room_changes`. Leaving and ending a pause
# are free, so that nobody is ever kept from them: what they undo has paid for both.
_ROOM_CHANGES = {"join": 1, "add_bot": 1, "start_game": 1, "pause_game": 5}
# In protocol 1 these may be the names of a game's moves.
_CHOICES = "ready", "kick", "set_options", "set_loadout", "set_team", "rematch", "search_together"
_OPEN_ROOMS = frozenset(["create_game", "search_game"])
# These may be answered with a whole view, a whole snapshot or a long list.
_LARGE_ANSWERS = frozenset(["join", "watch", "get_room", "get_actions"])

_IN_BOTH_PROTOCOLS = frozenset(["chat", *_ROOM_CHANGES, *_OPEN_ROOMS, *_LARGE_ANSWERS])

CHARGED_EVENTS = {1: _IN_BOTH_PROTOCOLS, 2: _IN_BOTH_PROTOCOLS.union(_CHOICES)}
"""By protocol."""


class Charges:
    def __init__(self, limits: Limits, hub: Hub, outbox: Outbox) -> None:
        self._limits = limits
        self._hub = hub
        self._outbox = outbox

    def meter(
        self, session: Session, event: str, arguments: Sequence[object], carry_out: Callable[[], bytes | None]
    ) -> bytes | None:
        """Carry out one of `CHARGED_EVENTS`, if its sender can afford it. A refused one costs its address nothing."""
        limits, payer = self._limits, (session.account, session.peer.address)
        if event == "chat":
            limits.chat.spend(session.account)
        self.check(session, event, arguments)
        queued = self._outbox.queued_for(session)
        answer = carry_out()
        if changes := _room_changes(session, event, arguments):
            limits.room_changes.charge(*payer, changes)
        if event in _LARGE_ANSWERS:
            limits.answer_bytes.charge(*payer, len(answer or b"") + self._outbox.bytes_for(session, queued))
        if event in _OPEN_ROOMS:
            limits.rooms.charge(*payer)
        return answer

    def check(self, session: Session, event: str, arguments: Sequence[object]) -> None:
        """Raise `Rejected` if the sender cannot afford the event. It charges only for a wrong code."""
        limits, payer = self._limits, (session.account, session.peer.address)
        if event in ("join", "watch"):
            self._count_try_at_code(session, event, arguments)
        if changes := _room_changes(session, event, arguments):
            limits.room_changes.check(*payer, changes)
        if event in _LARGE_ANSWERS:
            limits.answer_bytes.check(*payer)
        if event in _OPEN_ROOMS:
            limits.rooms.check(*payer)

    def charge_for_stake(self, session: Session) -> None:
        """A call of `take_stake` holds up every commit, whether or not it refuses. Raises `Rejected`."""
        self._limits.room_changes.spend(session.account, session.peer.address)

    def count_guess(self, account: int | None, address: str, *, exists: bool, expected: bool) -> None:
        """Charge a try at a code. Past the limit, a right guess is refused too, or the limit would hide nothing.

        Somebody who is `expected` in the room is not guessing, so no neighbour can keep them from their seat.
        """
        if not expected:
            self._limits.wrong_codes.check(account, address)
            if not exists:
                self._limits.wrong_codes.charge(account, address)

    def _count_try_at_code(self, session: Session, event: str, arguments: Sequence[object]) -> None:
        code, hub = code_in(session, event, arguments), self._hub
        expected = code == session.found or hub.expects(code, session.account)
        self.count_guess(session.account, session.peer.address, exists=hub.holds(code), expected=expected)


def _room_changes(session: Session, event: str, arguments: Sequence[object]) -> int:
    if event in _CHOICES:
        return 1
    return _ROOM_CHANGES.get(event, 0) if event != "pause_game" or pauses(session, arguments) else 0
