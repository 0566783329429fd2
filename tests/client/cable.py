"""A TCP relay between a client and a server, which a test can make lose what is sent, and cut."""

import asyncio
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

from tests.support.live import eventually


class Cable:
    def __init__(self, server_url):
        self.port = urlsplit(server_url).port
        self.is_up = True
        self.losing = None  # "requests" or "answers"
        self.lost = self.answered = b""
        self.cut_after = None  # So many more bytes of answers get through.
        self.writers = set()

    def lose(self, direction):
        self.losing, self.lost = direction, b""

    async def cut_once_lost(self, part=b"", *, stay_down=False):
        await eventually(lambda: self.lost and part in self.lost)
        self.cut(stay_down=stay_down)

    def cut(self, *, stay_down=False):
        self.is_up, self.losing, self.cut_after = not stay_down, None, None
        while self.writers:
            self.writers.pop().close()

    async def relay(self, client_reader, client_writer):
        with suppress(OSError):
            if self.is_up:
                server_reader, server_writer = await asyncio.open_connection("127.0.0.1", self.port)
                self.writers |= {client_writer, server_writer}
                await asyncio.gather(
                    self._copy("requests", client_reader, server_writer),
                    self._copy("answers", server_reader, client_writer),
                )
        client_writer.close()

    async def _copy(self, direction, reader, writer):
        with suppress(OSError):
            while (data := await reader.read(65536)) and not writer.is_closing():
                if self.losing == direction:
                    self.lost += data
                    continue
                if direction == "answers" and self.cut_after is not None:
                    data = data[: self.cut_after]
                    self.cut_after -= len(data)
                writer.write(data)
                self.answered += data if direction == "answers" else b""
                if self.cut_after == 0:
                    self.cut()
        writer.close()


@asynccontextmanager
async def cable_to(server_url):
    cable = Cable(server_url)
    async with await asyncio.start_server(cable.relay, "127.0.0.1", 0) as listener:
        cable.url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        try:
            yield cable
        finally:
            cable.cut(stay_down=True)
