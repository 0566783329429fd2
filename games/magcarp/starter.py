"""A bot to start from: python -m games.magcarp.starter [URL [TOKEN [ROOM]]]. It needs only the standard library."""

import gzip
import json
import math
import os
import secrets
import sys
import time
from functools import partial
from operator import itemgetter
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def post(url: str, body: object, token: str = "") -> Any:
    request = Request(url, json.dumps(body).encode(), {"X-Auth-Token": token, "Accept-Encoding": "gzip"})
    try:
        reply = urlopen(request)
    except HTTPError as refusal:  # its body is JSON too, with the cause in `error`
        reply = refusal
    with reply:
        return json.loads(gzip.decompress(reply.read()) if reply.headers["Content-Encoding"] else reply.read())


def steer(carpet: Any, desert: Any) -> dict[str, object]:
    """Head for the nearest coin, no faster than the carpet can brake."""
    here, most = (carpet["x"], carpet["y"]), desert["maxAccel"]
    centre = desert["mapSize"]["x"] / 2, desert["mapSize"]["y"] / 2
    coin = min(map(itemgetter("x", "y"), desert["bounties"]), key=partial(math.dist, here), default=centre)
    distance = max(1, math.dist(here, coin))
    speed = min(desert["maxSpeed"], math.sqrt(most * distance))
    wanted = {axis: (goal - carpet[axis]) * speed / distance for axis, goal in zip("xy", coin, strict=True)}
    x, y = (2 * (wanted[axis] - carpet["velocity"][axis]) - carpet["anomalyAcceleration"][axis] for axis in "xy")
    scale = most / max(most, math.hypot(x, y))
    return {"id": carpet["id"], "acceleration": {"x": x * scale, "y": y * scale}}


def main(url: str = "http://127.0.0.1:8080", token: str = "", room: str = "") -> None:
    if not token:  # with `pace`, the server holds back a request that comes too early
        team = post(f"{url}/api/teams", {"name": f"starter-{secrets.token_hex(3)}", "pace": True})
        token = team.get("token") or sys.exit(team["error"])
        print(f"Token: {token}", file=sys.stderr)
    commands: list[dict[str, object]] = []
    while True:
        desert = post(f"{url}/play/magcarp/player/move?room={room}", {"transports": commands}, token)
        if desert.get("status") == "ended":
            for line in desert.get("result", []):
                print(f"{line['rank']}. {line['name']}: {line['gold']} gold")
            return
        if "error" not in desert:
            commands = [steer(carpet, desert) for carpet in desert["transports"] if carpet["status"] == "alive"]
            print(f"{desert['name']}: {desert['points']} gold", flush=True)
        elif desert["error"].startswith(("session is not active", "rate limit exceeded")):
            print(f"Waiting: {desert.get('status', desert['error'])}", flush=True)
        else:
            sys.exit(desert["error"])
        if "MAGCARP_PRACTICE" not in os.environ:  # a practice run goes as fast as its bots
            time.sleep(0.2)


if __name__ == "__main__":
    main(*sys.argv[1:])
