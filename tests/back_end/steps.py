"""What the operator does in many tests."""

from contextlib import AsyncExitStack, asynccontextmanager

from gameserver.rooms.timing import Timing
from gameserver.runtime.plugins import discover
from gameserver.runtime.settings import Settings
from gameserver.transports.service import Service
from tests.cluster.nodes import OPERATOR
from tests.support.callers import Caller
from tests.support.live import NIM, ROOT, Site

POT = ROOT / "tests/support/pot.py"
WAGES = ROOT / "tests/back_end/wages.py"


class Operator(Caller):
    def __init__(self, site):
        super().__init__(site, OPERATOR)

    async def call(self, method, path, **how):
        return await super().call(method, f"operator/{path}", **how)

    async def refusal(self, method, path, **fields):
        """The status, the code and the text."""
        status, answer = await self.call(method, path, json=fields if method == "POST" else None)
        return status, answer["code"], answer["error"]


@asynccontextmanager
async def operated(folder, only=("nim", "pot", "wages"), **settings):
    """A server in this process. It has only these games, so no standing room announces a match of its own."""
    usual = {"game_files": [NIM, POT, WAGES], "timing": Timing(bot=0), "database": f"sqlite:///{folder}/test.db"}
    chosen = Settings(port=0, operator_token=OPERATOR, only=only, **usual | settings)
    server = Service(chosen, discover(chosen.game_files, chosen.language, only))
    async with AsyncExitStack() as stack, server.running():
        site = Site(server.url, stack)
        site.server = server
        yield site
