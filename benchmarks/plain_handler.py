"""What magcarp's endpoint is measured against: aiohttp, `json.dumps` and `gzip` on each request."""

import gzip
import json
import socket
import sys
from pathlib import Path

import uvloop
from aiohttp import web

LEVEL = 6  # zlib's default; `gzip.compress` would use the slower 9


def main(snapshot_file: str) -> None:
    snapshot = json.loads(Path(snapshot_file).read_bytes())

    async def move(request: web.Request) -> web.Response:
        await request.json()
        body = gzip.compress(json.dumps(snapshot, separators=(",", ":")).encode(), LEVEL)
        return web.Response(body=body, content_type="application/json", headers={"Content-Encoding": "gzip"})

    app = web.Application()
    app.router.add_post("/play/magcarp/player/move", move)
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"Listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    web.run_app(app, sock=listener, access_log=None, print=None, loop=uvloop.new_event_loop())


if __name__ == "__main__":
    main(sys.argv[1])
