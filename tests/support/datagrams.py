"""A client's end of the UDP path."""

import asyncio
import json
import socket

import pytest


class Peer:
    def __init__(self, port):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        self.socket.connect(("127.0.0.1", port))

    def send(self, *message):
        self.socket.send(json.dumps(message).encode())

    async def read(self):
        return json.loads(await asyncio.wait_for(asyncio.get_running_loop().sock_recv(self.socket, 2000), 30))

    def heard_nothing(self):
        with pytest.raises(BlockingIOError):
            self.socket.recv(2000)
        return True
