"""What the operator does in many tests."""

from tests.cluster.nodes import OPERATOR
from tests.support.callers import Caller
from tests.support.live import NIM, ROOT, serving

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


def operated(folder, only=("nim", "pot", "wages"), **settings):
    """A server in this process. It has only these games, so no standing room announces a match of its own."""
    return serving(folder, operator_token=OPERATOR, only=only, **{"game_files": [NIM, POT, WAGES]} | settings)
