"""A back end on loopback, which verifies each webhook with the `standardwebhooks` package."""

import asyncio
import base64
from contextlib import asynccontextmanager

from aiohttp import web
from standardwebhooks import Webhook

from tests.support.live import eventually

SECRET = "whsec_" + base64.b64encode(b"thirty-two bytes for the tests..").decode()


class Receiver:
    """It answers with `status`, once `answering` is set."""

    def __init__(self):
        self.status, self.answering = 204, asyncio.Event()
        self.answering.set()
        self.attempts, self.taken = [], {}

    @property
    def settings(self):
        return {"webhook_url": self.url, "webhook_secret": SECRET}

    @property
    def flags(self):
        return "--webhook-url", self.url, "--webhook-secret", SECRET

    async def handle(self, request):
        event = Webhook(SECRET).verify(await request.read(), dict(request.headers))
        self.last_request = request
        self.attempts.append((request.headers["webhook-id"], event))
        await self.answering.wait()
        if self.status < 300:
            self.taken[request.headers["webhook-id"]] = event
        return web.Response(status=self.status, headers={"Location": self.url})

    async def event(self, kind, code):
        """The data of the one such event, once it has been taken."""

        def found():
            events = [event for event in self.taken.values() if event["type"] == f"match.{kind}"]
            return [event["data"] for event in events if event["data"]["room"] == code]

        [data] = await eventually(found)
        return data


@asynccontextmanager
async def receiving():
    receiver, app = Receiver(), web.Application()
    app.router.add_post("/hooks", receiver.handle)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        receiver.url = f"http://127.0.0.1:{runner.addresses[0][1]}/hooks"
        yield receiver
    finally:
        receiver.answering.set()
        await runner.cleanup()
