"""Sockets that write down each packet that they are sent, with what must vary replaced by a placeholder."""

import asyncio
import json

import aiohttp

from tests.cluster.nodes import OPERATOR, until
from tests.support.inbox import Inbox
from tests.support.live import eventually


class Transcript:
    """The sockets of one scenario. The order is held within each socket, and not between them."""

    def __init__(self, site):
        self.site = site
        self.sockets = []
        self.codes = {}

    async def connect(self, label, token=None, **auth):
        """Without a token it signs in as a new guest, whose name is the first word of the label."""
        token = token or await self.site.guest(label.split()[0])
        raw = await self.site.raw()
        await raw.ws.send_str("40" + json.dumps({"token": token, **auth}))
        assert (await raw.read()).startswith('40{"sid":')
        socket = Socket(self, label, token, raw.ws)
        self.sockets.append(socket)
        self.site.stack.callback(socket.reader.cancel)
        return socket

    async def guests(self, *labels, **auth):
        return [await self.connect(label, **auth) for label in labels]

    async def again(self, socket, **auth):
        """Another socket of the same account."""
        return await self.connect(f"{socket.label}, again", socket.token, **auth)

    async def absent(self, code, name):
        """Wait until the server has noticed a drop of which it tells no other player."""

        async def noticed():
            _, status = await self.site.call("GET", f"/api/operator/status?find={code}", OPERATOR)
            [room] = [room for room in status["rooms"] if room["code"] == code]
            return any(player["name"] == name and not player["here"] for player in room["players"])

        await until(noticed)

    async def finish(self):
        """Ask once more on each open socket. The answer follows all that the socket was still owed."""
        for socket in self.sockets:
            if not socket.reader.done():
                await socket.send("get_room")

    def text(self):
        parts = ["\n".join([f"## {socket.label}", *socket.lines, ""]) for socket in self.sockets]
        text = "\n".join(parts)
        for code, placeholder in self.codes.items():
            text = text.replace(f'"{code}"', f'"{placeholder}"')
            text = text.replace(f'" {code.lower()} "', f'" {placeholder} in lower case "')
        return text


class Socket(Inbox):
    def __init__(self, transcript, label, token, ws):
        self.transcript, self.label, self.token, self.ws = transcript, label, token, ws
        self.lines = []
        self.requests = []
        self.answers = {}
        self.noted_world = None
        self.up_to_date = False
        self.clear()
        self.reader = asyncio.create_task(self._read())

    async def send(self, event, *arguments):
        number = len(self.requests)
        self.requests.append([event, *arguments])
        await self.ws.send_str(f"42{number}{json.dumps([event, *arguments])}")
        await self.waits(lambda: number in self.answers)
        return self.answers[number]

    async def waits(self, condition):
        def met():
            if self.reader.done():
                self.reader.result()  # This raises whatever stopped the reader.
            return condition()

        return await eventually(met)

    async def gets(self, event, count=1):
        """Wait until that many of the event have come on this socket, and give the last."""
        await self.waits(lambda: len(self.seen(event)) >= count)
        return self.last(event)

    async def sees(self, **keys):
        await self.waits(lambda: self.view.items() >= keys.items())

    async def has_world(self, places):
        """Wait until the runners stand there and the server knows that we know, so that the next change is exact."""

        def arrived():
            return self.up_to_date and {entity["owner"]: entity["x"] for entity in self.entities.values()} == places

        await self.waits(arrived)

    async def drop(self):
        """Close the socket, after an answer has shown that nothing is still on its way."""
        await self.send("get_room")
        self.reader.cancel()
        await asyncio.wait([self.reader])
        await self.ws.close()

    async def closed(self):
        await self.waits(self.reader.done)

    async def _read(self):
        async for message in self.ws:
            if message.type is not aiohttp.WSMsgType.TEXT:
                break
            packet = message.data
            if packet == "2":
                await self.ws.send_str("3")
            elif packet.startswith("42"):
                await self._take_event(*json.loads(packet[2:]))
            elif packet.startswith("43"):
                number, bracket, rest = packet[2:].partition("[")
                self._take_answer(int(number), json.loads(bracket + rest))
            else:
                self.lines.append(f"packet {packet}")
        self.lines.append("closed by the server")

    def _take_answer(self, number, answer):
        self.lines.append(f"ack of {_json(self.requests[number])}: {_json(answer)}")
        self.answers[number] = answer[0] if answer else None

    async def _take_event(self, event, *arguments):
        self.record(event, *arguments)
        if event == "snapshot":
            await self._take_snapshot(*arguments)
            return
        if event in ("create_game", "found_game"):
            codes = self.transcript.codes
            codes.setdefault(arguments[0]["code"], f"<code {len(codes) + 1}>")
        elif event == "start_game":
            self.noted_world, self.up_to_date = None, False
        elif event == "game_update" and "remaining_turn_secs" in arguments[0]:
            seconds = arguments[0]["remaining_turn_secs"]
            assert 500 < seconds <= 600, "it must be what is left of a turn of 600 s"
            arguments = [arguments[0] | {"remaining_turn_secs": "<seconds>"}]
        self.lines.append(" ".join([event, *map(_json, arguments)]))

    async def _take_snapshot(self, snapshot):
        """The number of ticks varies, so only a snapshot that brings news is written down."""
        world = self.entities, snapshot["seq"]
        if world != self.noted_world:
            self.noted_world = world
            base = None if snapshot["base"] is None else "<confirmed tick>"
            self.lines.append(f"snapshot {_json(snapshot | {'tick': '<tick>', 'base': base})}")
        self.up_to_date = snapshot["base"] is not None and not snapshot["entities"]
        try:
            await self.ws.send_str("42" + json.dumps(["confirm", snapshot["tick"]]))
        except ConnectionError:
            self.up_to_date = False


def _json(value):
    return json.dumps(value, sort_keys=True)
