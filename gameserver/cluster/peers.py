"""Messages and questions to the other nodes, in order, for as long as they are members."""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

import msgspec

from gameserver.cluster.broker import Broker
from gameserver.cluster.channel import Channel, Frame, Out, Poke, Pulse
from gameserver.cluster.messages import Answer, Ask, Message, Question
from gameserver.game.refusals import Rejected

PULSE_SECONDS = 0.25
SILENT_SECONDS = 1.5
GONE_KEPT = 64
# When so much has been sent to one node and not confirmed, no new work is taken on for it.
MAX_BACKLOG_BYTES = 64 * 1024 * 1024

T = TypeVar("T")

log = logging.getLogger(__name__)
_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(list[Message]).decode


@dataclass(slots=True)
class _Peer:
    channel: Channel
    heard_at: float
    waiting: list[Message] = field(default_factory=list)
    asked: dict[int, asyncio.Future[Answer]] = field(default_factory=dict)


class Peers:
    def __init__(self, urls: Sequence[str], node: int) -> None:
        self.node = node
        self.poked = asyncio.Event()
        """Set when there is a reason to look at the database now."""
        self.broker = Broker(urls, node, self._receive)
        self._handlers: dict[type, Callable[[int, Any], Any]] = {Ask: self._take_question, Answer: self._take_answer}
        self._loss_handlers: list[Callable[[int], None]] = []
        self._arrival_handlers: list[Callable[[int], None]] = []
        self._gone: deque[int] = deque(maxlen=GONE_KEPT)
        self._peers: dict[int, _Peer] = {}
        self._echoed_at = math.inf
        self._numbers = count()
        self._answering: set[asyncio.Task[None]] = set()

    @property
    def members(self) -> Collection[int]:
        return self._peers.keys()

    @property
    def linked(self) -> bool:
        """Whether this node hears itself through the broker."""
        return time.monotonic() < self._echoed_at + SILENT_SECONDS

    @property
    def flushed(self) -> bool:
        return not any(peer.waiting or peer.channel.backlog for peer in self._peers.values())

    def hears(self, node: int, within: float = SILENT_SECONDS) -> bool:
        return node in self._peers and time.monotonic() < self._peers[node].heard_at + within

    def reaches(self, node: int) -> bool:
        return self.hears(node) and self._peers[node].channel.backlog < MAX_BACKLOG_BYTES

    def subscribe(self, kind: type[T], handler: Callable[[int, T], object]) -> None:
        """A message's handler is called at once with its sender. A question's is awaited, and may raise `Rejected`."""
        self._handlers[kind] = handler

    def subscribe_to_arrivals(self, handler: Callable[[int], None]) -> None:
        """It is called with each node that becomes a member."""
        self._arrival_handlers.append(handler)

    def subscribe_to_losses(self, handler: Callable[[int], None]) -> None:
        """It is called with each node that stops being a member. That node's id never returns."""
        self._loss_handlers.append(handler)

    def set_members(self, members: Collection[int]) -> None:
        for node in members:
            if node != self.node and node not in self._peers:
                self._peers[node] = _Peer(Channel(self.node), time.monotonic())
                for handler in self._arrival_handlers:
                    handler(node)
        gone = [node for node in self._peers if node not in members]
        self._gone += gone
        for node in gone:
            for asked in self._peers.pop(node).asked.values():
                if not asked.done():
                    asked.set_result(Answer(0, b"", "interrupted"))
        for node in gone:
            for handler in self._loss_handlers:
                handler(node)

    def poke(self, nodes: Collection[int]) -> None:
        """Have these nodes look at the database now."""
        for node in nodes:
            self.broker.send(node, Poke(self.node))

    def tell(self, node: int, message: Message) -> None:
        """All that is told in one turn of the event loop shares a frame."""
        if (peer := self._peers.get(node)) is not None:
            if not peer.waiting:
                asyncio.get_running_loop().call_soon(self._flush, node, peer)
            peer.waiting.append(message)

    def tell_all(self, message: Message) -> None:
        for node in self._peers:
            self.tell(node, message)

    async def ask(self, node: int, question: Question, kind: type[T]) -> T:
        """Waits until the node answers or stops being a member."""
        if not self.reaches(node):
            raise Rejected("unavailable")
        asked, number = self._peers[node].asked, next(self._numbers)
        asked[number] = asyncio.get_running_loop().create_future()
        self.tell(node, Ask(number, question))
        try:
            answer = await asked[number]
        finally:
            del asked[number]
        if answer.refusal is not None:
            raise Rejected(answer.refusal)
        return msgspec.msgpack.decode(answer.value, type=kind)

    async def run(self) -> None:
        self._echoed_at = time.monotonic()
        while True:
            self.broker.send(self.node, Pulse(self.node))
            for node, peer in self._peers.items():
                self.broker.send(node, peer.channel.pulse())
            await asyncio.sleep(PULSE_SECONDS)

    def _flush(self, node: int, peer: _Peer) -> None:
        messages, peer.waiting = peer.waiting, []
        for frame in peer.channel.send(_pack(messages)):
            self.broker.send(node, frame)

    def _receive(self, frame: Frame) -> None:
        if frame.sender == self.node:
            self._echoed_at = time.monotonic()
        elif isinstance(frame, Out):
            self._handlers[Out](frame.sender, frame)
        elif isinstance(frame, Poke) or (peer := self._peers.get(frame.sender)) is None:
            # A stranger is either a new node, which will repeat itself, or one that has lost its rooms.
            self.poked.set()
            if frame.sender in self._gone:
                self.broker.send(frame.sender, Out(self.node))
        else:
            peer.heard_at = time.monotonic()
            payload, answers = peer.channel.receive(frame)
            for answer in answers:
                self.broker.send(frame.sender, answer)
            for message in _unpack(payload) if payload else ():
                try:
                    self._handlers[type(message)](frame.sender, message)
                except Exception:
                    log.exception("Another node's %s failed", type(message).__name__)

    def _take_question(self, sender: int, ask: Ask) -> None:
        self._answering.add(task := asyncio.create_task(self._answer(sender, ask)))
        task.add_done_callback(self._answering.discard)

    async def _answer(self, sender: int, ask: Ask) -> None:
        try:
            answer = Answer(ask.number, _pack(await self._handlers[type(ask.question)](sender, ask.question)))
        except Rejected as refusal:
            answer = Answer(ask.number, b"", refusal.code)
        except Exception:
            log.exception("Another node's %s failed", type(ask.question).__name__)
            answer = Answer(ask.number, b"", "server_error")
        self.tell(sender, answer)

    def _take_answer(self, sender: int, answer: Answer) -> None:
        if (asked := self._peers[sender].asked.get(answer.number)) is not None and not asked.done():
            asked.set_result(answer)
