"""A bot to start from: python -m games.magcarp.starter [URL [TOKEN [ROOM]]]. It needs only the standard library."""

import gzip
import json
import math
import secrets
import sys
import time
from typing import Any
from urllib.request import Request, urlopen


def post(url: str, body: object, token: str = "") -> Any:
    request = Request(url, json.dumps(body).encode(), {"X-Auth-Token": token, "Accept-Encoding": "gzip"})
    with urlopen(request) as reply:
        return json.loads(gzip.decompress(reply.read()) if reply.headers["Content-Encoding"] else reply.read())


def steer(carpet: Any, desert: Any) -> dict[str, object]:
    """Head for the nearest coin, no faster than the carpet can brake."""
    here, most = (carpet["x"], carpet["y"]), desert["maxAccel"]
    centre = {axis: size / 2 for axis, size in desert["mapSize"].items()}
    coin = min(desert["bounties"], key=lambda coin: math.dist(here, (coin["x"], coin["y"])), default=centre)
    distance = max(1, math.dist(here, (coin["x"], coin["y"])))
    speed = min(desert["maxSpeed"], math.sqrt(most * distance))
    wanted = {axis: (coin[axis] - carpet[axis]) * speed / distance for axis in "xy"}
    x, y = (2 * (wanted[axis] - carpet["velocity"][axis]) - carpet["anomalyAcceleration"][axis] for axis in "xy")
    scale = most / max(most, math.hypot(x, y))
    return {"id": carpet["id"], "acceleration": {"x": x * scale, "y": y * scale}}


def main(url: str = "http://127.0.0.1:8080", token: str = "", room: str = "") -> None:
    if not token:  # with `pace`, the server holds back a request that comes too early
        token = post(f"{url}/api/teams", {"name": f"starter-{secrets.token_hex(3)}", "pace": True})["token"]
        print(f"Token: {token}", file=sys.stderr)
    commands: list[dict[str, object]] = []
    while True:
        desert = post(f"{url}/play/magcarp/player/move?room={room}", {"transports": commands}, token)
        commands = [steer(carpet, desert) for carpet in desert["transports"] if carpet["status"] == "alive"]
        print(f"{desert['name']}: {desert['points']} gold", flush=True)
        time.sleep(0.2)


if __name__ == "__main__":
    main(*sys.argv[1:])
