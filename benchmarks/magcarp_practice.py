"""How much faster than real time `practice` runs. With arguments, this file is the bot that answers at once."""

import json
import shlex
import subprocess
import sys
import time
from http.client import HTTPConnection

from benchmarks.rows import Row

SECONDS = 300
_BOTS = {"bots that answer at once": "benchmarks.magcarp_practice", "starter bots": "games.magcarp.starter"}


def speed(seconds: int = SECONDS) -> list[Row]:
    """The time is that of the whole command, with its start and its end."""
    rows = []
    for world in "default", "contest":
        for count, kind in (2, "bots that answer at once"), (10, "bots that answer at once"), (2, "starter bots"):
            bots = ["--bot", shlex.join([sys.executable, "-m", _BOTS[kind]])] * count
            options = ["practice", "--world", world, "--seed", "1", "--seconds", str(seconds), *bots]
            start = time.monotonic()
            subprocess.run([sys.executable, "-m", "games.magcarp", *options], check=True, capture_output=True)
            figures = {"times": seconds / (time.monotonic() - start)}
            rows.append(Row(f"Practice in `{world}`, {count} {kind}", "Ours", figures, "{times:.0f} times real time"))
    return rows


def answer_at_once(url: str, token: str) -> None:
    """It reads every answer to its end, and steers every carpet in every tick."""
    connection = HTTPConnection(url.removeprefix("http://"))

    def move(body: str) -> tuple[int, bytes]:
        connection.request("POST", "/play/magcarp/player/move", body, {"X-Auth-Token": token})
        answer = connection.getresponse()
        return answer.status, answer.read()

    fleet = json.loads(move("")[1])["transports"]
    body = json.dumps({"transports": [{"id": carpet["id"], "acceleration": {"x": 3, "y": 4}} for carpet in fleet]})
    while move(body)[0] == 200:
        pass


if __name__ == "__main__":
    answer_at_once(*sys.argv[1:])
