"""The session of an HTTP caller. It sends events as a socket's does, so it reaches rooms on any node."""

import asyncio
from collections.abc import Sequence
from itertools import count

import msgspec

from gameserver.adapters.session import Message, Session
from gameserver.game.refusals import Rejected
from gameserver.runtime.cluster import EventSink
from gameserver.runtime.roster import Roster
from gameserver.runtime.token_cache import CachedAccount

# How often a room is looked for that leaves its node between being found and taking the event.
MAX_TRIES = 3

_numbers = count(1)


class _Refusal(msgspec.Struct):
    code: str


def refusal_code(answer: bytes) -> str | None:
    """None if the acknowledgement is no refusal."""
    return msgspec.json.decode(answer, type=_Refusal).code if answer.startswith(b'{"error":') else None


class Caller(msgspec.Struct):
    """Who has sent a request. Open its session before awaiting anything, or that could miss a revocation."""

    holder: CachedAccount
    digest: bytes
    address: str

    @property
    def account(self) -> int:
        return self.holder.account.id


class HttpSession:
    """It is its session's `Peer`. Whoever makes one must close it."""

    def __init__(self, caller: Caller, roster: Roster, events: EventSink) -> None:
        holder = caller.holder
        self.id, self.address = f"http/{next(_numbers)}", caller.address
        self.session = Session(
            caller.account,
            holder.account.name,
            holder.profiles,
            holder.skills,
            peer=self,
            digest=caller.digest,
            protocol=2,
            by_http=True,
        )
        self.is_closed = False
        self._roster = roster
        self._events = events
        self._answers: dict[int, asyncio.Future[bytes]] = {}
        roster.add(self.session)

    async def send(self, event: str, argument: object) -> bytes:
        """Gives the acknowledgement, which may be a refusal, once the event is stored. Raises `Rejected`."""
        if self.is_closed:
            raise Rejected("unavailable")
        ack = next(_numbers)
        answer: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        self._answers[ack] = answer
        self._events.request(self.session, ack, event, [argument])
        return await answer

    async def send_to_room(self, event: str, argument: dict[str, object]) -> bytes:
        """Only `join` and `watch` find a room, wake it and count a wrong code, so a `watch` goes before any other."""
        if event == "join":
            return await self.send(event, argument)
        for _ in range(MAX_TRIES):
            answer = await self.send("watch", {"room": argument["room"]})
            if refusal_code(answer) is not None:
                return answer
            answer = await self.send(event, argument)
            if refusal_code(answer) != "unknown_room":
                return answer
        raise Rejected("unavailable")

    def close(self) -> None:
        if self.is_closed:
            return
        self.is_closed = True
        self._roster.remove(self.session)
        self._events.close_session(self.session)
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(Rejected("interrupted"))

    def hear(self, name: str, data: bytes | None) -> None:
        """A message that is no acknowledgement. A single request has no use for any."""

    # As the session's peer

    def deliver(self, messages: Sequence[Message]) -> None:
        for name, data in messages:
            if isinstance(name, str):
                self.hear(name, data)
            elif (answer := self._answers.pop(name, None)) is not None and not answer.done():
                answer.set_result(data or b"{}")

    def heard_within(self, seconds: float) -> bool:
        return True

    def udp_ticket(self, session: Session) -> bytes:
        raise Rejected("no_udp")

    def dismiss(self) -> None:
        """The token has been revoked. A request that is under way is still answered."""


class SearchSession(HttpSession):
    """It waits in a queue for somebody who has no socket there."""

    def __init__(self, caller: Caller, roster: Roster, events: EventSink) -> None:
        super().__init__(caller, roster, events)
        self.found: str | None = None
        """The code of its match."""
        self.left_queue = asyncio.Event()

    def hear(self, name: str, data: bytes | None) -> None:
        if name == "found_game":
            self.found = msgspec.json.decode(data or b"")["code"]
            self.left_queue.set()
        elif name in ("stop_searching", "restarting"):
            self.left_queue.set()

    def dismiss(self) -> None:
        self.close()

    def close(self) -> None:
        super().close()
        self.left_queue.set()
