"""Engine.IO by hand, a packet at a time, for tests of the wire itself. Nothing here answers a ping by itself."""

import json

import aiohttp

from tests.support.live import PATIENCE

PATH = "/socket.io/"
SEPARATOR = "\x1e"


class Polling:
    """A session on long polling."""

    def __init__(self, site, opening):
        self.site, self.opening = site, opening
        self.query = {"EIO": "4", "transport": "polling", "sid": opening["sid"]}
        self._unread = []

    @classmethod
    async def open(cls, site, **how):
        async with site.http.get(f"{site.url}{PATH}?EIO=4&transport=polling", **how) as reply:
            return cls(site, opening_of(await reply.text()))

    async def request(self, method, data=None):
        async with self.site.http.request(method, self.site.url + PATH, params=self.query, data=data) as reply:
            return reply.status, await reply.text()

    async def send(self, *packets):
        assert await self.request("POST", SEPARATOR.join(packets)) == (200, "ok")

    async def read(self):
        """The next packet, or None once the session has ended."""
        if not self._unread:
            status, body = await self.request("GET")
            if status != 200:
                return None
            self._unread = body.split(SEPARATOR)
        return self._unread.pop(0)

    async def open_websocket(self, **how):
        """The first step of an upgrade."""
        return await WebSocket.connect(self.site, self.query | {"transport": "websocket"}, **how)


class WebSocket:
    """A session on a WebSocket."""

    def __init__(self, ws):
        self.ws = ws

    @classmethod
    async def connect(cls, site, query, **how):
        ws = await site.http.ws_connect(site.url + PATH, params=query, **how)
        site.stack.push_async_callback(ws.close)
        return cls(ws)

    @classmethod
    async def open(cls, site, **how):
        session = await cls.connect(site, {"EIO": "4", "transport": "websocket"}, **how)
        session.opening = opening_of(await session.read())
        return session

    async def send(self, *packets):
        for packet in packets:
            await self.ws.send_str(packet)

    async def read(self):
        """The next packet, or None once the socket has closed."""
        message = await self.ws.receive(PATIENCE)
        return message.data if message.type is aiohttp.WSMsgType.TEXT else None


def opening_of(packet):
    assert packet.startswith("0"), packet
    return json.loads(packet[1:])


async def handshake(session, auth):
    """The type of the answer, which is 40 for a welcome and 44 for a refusal, and its object."""
    await session.send("40" + json.dumps(auth))
    answer = await session.read()
    return answer[:2], json.loads(answer[2:])


async def sign_in(session, token, **auth):
    kind, answer = await handshake(session, {"token": token, **auth})
    assert kind == "40", answer
    return session


async def arguments_of_ack(session, number):
    """All the values of that acknowledgement. The packets before it are passed over."""
    head = f"43{number}"
    while not (packet := await session.read()).startswith(head + "["):
        pass
    return json.loads(packet.removeprefix(head))


async def ask(session, event, *arguments):
    """The one value that an event is acknowledged with."""
    await session.send("421" + json.dumps([event, *arguments]))
    [answer] = await arguments_of_ack(session, 1)
    return answer
