"""An ordered stream between two nodes that loses nothing, over a broker that may drop any frame. No I/O here."""

from collections import deque

import msgspec

# A longer payload is sent as several frames. The broker cuts them further if NATS needs it.
CHUNK_BYTES = 256 * 1024


class _Frame(msgspec.Struct, array_like=True):
    sender: int


class Data(_Frame, tag=0):
    """One chunk of a payload. Like the next two frames, it confirms the other end's frames up to `received`."""

    received: int
    number: int
    chunk: bytes
    last: bool


class Pulse(_Frame, tag=1):
    """A heartbeat. It says how many frames were sent, so that the loss of the last one is noticed too."""

    received: int = 0
    sent: int = 0
    resends: int = 0


class ResendRequest(_Frame, tag=2):
    """Asks for every frame after `received`. `resends` comes from the pulse that showed the gap."""

    received: int
    resends: int


class Poke(_Frame, tag=3):
    """Asks a node to read the cluster's state from the database now, without waiting for its next turn."""


class Out(_Frame, tag=4):
    """Tells a node that it has been evicted. If it has lost the database, it cannot learn that there."""


Frame = Data | Pulse | ResendRequest | Poke | Out


class Channel:
    """Each end keeps what it has sent until the other confirms it, and resends all from the first gap."""

    def __init__(self, own: int) -> None:
        self.backlog = 0
        """The bytes that have been sent and not yet confirmed."""
        self._own = own
        self._unconfirmed: deque[Data] = deque()
        self._sent = self._received = self._resends = 0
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
        return Pulse(self._own, self._received, self._sent, self._resends)

    def receive(self, frame: Data | Pulse | ResendRequest) -> tuple[bytes | None, list[Frame]]:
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
                return None, [ResendRequest(self._own, self._received, frame.resends)]
            # A request with an older count was made before our last resend arrived, so it needs no answer.
            case ResendRequest() if frame.resends == self._resends:
                self._resends += 1
                return None, list(self._unconfirmed)
        return None, []
