"""An ordered stream between two nodes that loses nothing, over a broker that may drop any frame. No I/O here."""

from collections import deque

import msgspec

CHUNK_BYTES = 256 * 1024  # NATS takes 1 MiB unless it is told otherwise


class _Frame(msgspec.Struct, array_like=True):
    sender: int


class Data(_Frame, tag=0):
    received: int
    number: int
    chunk: bytes
    last: bool


class Pulse(_Frame, tag=1):
    """A sign of life, which also shows a loss that no later data would."""

    received: int = 0
    sent: int = 0
    repeats: int = 0


class Again(_Frame, tag=2):
    received: int
    repeats: int


class Poke(_Frame, tag=3):
    """Look at the database now."""


class Out(_Frame, tag=4):
    """You have been evicted. A node that has lost the database could not learn it there."""


Frame = Data | Pulse | Again | Poke | Out


class Channel:
    """Each end keeps what it has sent until the other confirms it, and repeats all from the first gap."""

    def __init__(self, own: int) -> None:
        self.backlog = 0  # bytes
        self._own = own
        self._unconfirmed: deque[Data] = deque()
        self._sent = self._received = self._repeats = 0
        self._chunks: list[bytes] = []

    def send(self, payload: bytes) -> list[Frame]:
        frames: list[Frame] = []
        for start in range(0, len(payload), CHUNK_BYTES):
            self._sent += 1
            end = start + CHUNK_BYTES
            frame = Data(self._own, self._received, self._sent, payload[start:end], end >= len(payload))
            self._unconfirmed.append(frame)
            frames.append(frame)
        self.backlog += len(payload)
        return frames

    def pulse(self) -> Pulse:
        return Pulse(self._own, self._received, self._sent, self._repeats)

    def receive(self, frame: Data | Pulse | Again) -> tuple[bytes | None, list[Frame]]:
        """The payload that a frame completes, and the frames to answer with."""
        while self._unconfirmed and self._unconfirmed[0].number <= frame.received:
            self.backlog -= len(self._unconfirmed.popleft().chunk)
        match frame:
            case Data() if frame.number == self._received + 1:
                self._received += 1
                self._chunks.append(frame.chunk)
                if frame.last:
                    chunks, self._chunks = self._chunks, []
                    return b"".join(chunks), []
            case Pulse() if frame.sent > self._received:
                return None, [Again(self._own, self._received, frame.repeats)]
            case Again() if frame.repeats == self._repeats:  # else it was asked before the last repeat arrived
                self._repeats += 1
                return None, list(self._unconfirmed)
        return None, []
