"""A TCP relay on loopback, which stops passing bytes on when it is told to."""

import asyncio
import math
from contextlib import asynccontextmanager, suppress


class Direction:
    def __init__(self):
        self.passed = 0
        self.is_blocked = False
        """It has held back a byte."""
        self._limit = math.inf

    def block_after(self, size):
        self._limit = self.passed + size

    async def carry(self, reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                allowed = data[: min(len(data), self._limit - self.passed)]
                writer.write(allowed)
                self.passed += len(allowed)
                self.is_blocked |= allowed != data
        writer.close()


class Line:
    """One connection. `up` leads to the server."""

    def __init__(self, *writers):
        self.up, self.down = Direction(), Direction()
        self._writers = writers

    def cut(self):
        for writer in self._writers:
            writer.close()


@asynccontextmanager
async def cutter(port):
    """Gives the relay's URL, and a list that has a line for each connection so far."""
    lines = []

    async def relay(from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        lines.append(line := Line(to_client, to_server))
        await asyncio.gather(line.up.carry(from_client, to_server), line.down.carry(from_server, to_client))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        try:
            yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", lines
        finally:
            for line in lines:
                line.cut()
