"""What the routes share: the token, JSON answers, error numbers, and the sloppy paths that bots call."""

import re
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Annotated

import msgspec
from aiohttp import web

from gameserver import Host, Rejected

Handler = Callable[[web.Request], Awaitable[web.Response]]
Answer = dict[str, object]
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]

_INACTIVE = "session is not active"
# The core's code to the status, the contest's `errCode`, and the words that bots know, where they differ.
_ERRORS: dict[str, tuple[int, int, str | None]] = {
    "unauthorized": (401, 14, "unauthorized"),
    "banned": (403, 26, None),
    "removed_by_operator": (403, 26, None),
    "disqualified": (403, 26, None),
    "not_a_team": (403, 26, None),
    "watcher": (403, 26, None),
    "not_found": (404, 11, None),
    "unknown_room": (404, 11, "realm not found"),
    "room_set_aside": (404, 11, "realm not found"),
    "rate_limited": (429, 24, None),
    "not_started": (400, 22, _INACTIVE),
    "match_over": (400, 22, _INACTIVE),
    "paused": (400, 22, _INACTIVE),
    "unavailable": (503, 22, None),
    "game_error": (500, 22, "internal server error"),
}


def error_of(code: str) -> tuple[int, int, str | None]:
    return _ERRORS.get(code, (400, 22, None))


def token_of(request: web.Request) -> str | None:
    token = request.headers.get("X-Auth-Token")
    return None if token is None else token.strip()


def as_json(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def answering(answer: Callable[[web.Request], Awaitable[Answer]]) -> Handler:
    async def handler(request: web.Request) -> web.Response:
        return as_json(await answer(request))

    return handler


def attached(response: web.Response, file_name: str) -> web.Response:
    response.headers["Content-Disposition"] = f'attachment; filename="{file_name}"'
    return response


def as_csv_file(content: bytes, file_name: str) -> web.Response:
    return attached(web.Response(body=content, content_type="text/csv", charset="utf-8"), file_name)


def as_refusal(host: Host, refusal: Rejected, more: dict[str, object] | None = None) -> web.Response:
    """`more` has further keys for its body."""
    status, number, words = error_of(refusal.code)
    text = words or refusal.text or host.text(refusal.code, **refusal.fields)
    return as_json({"error": text, "errCode": number, **(more or {})}, status)


def as_snapshot(body: bytes, gzip: bool) -> web.Response:
    headers = {"Content-Type": "application/json", "Vary": "Accept-Encoding"}
    return web.Response(body=body, headers=headers | {"Content-Encoding": "gzip"} if gzip else headers)


def accepts_gzip(request: web.Request) -> bool:
    return _offers_gzip(request.headers.get("Accept-Encoding", ""))


@lru_cache(64)
def _offers_gzip(header: str) -> bool:
    offers = dict(re.findall(r"([\w*-]+)(?:\s*;\s*q=([\d.]+))?", header.lower()))
    weight = offers.get("gzip", offers.get("*"))
    return weight is not None and (not weight or bool(weight.strip("0.")))


def spellings(method: str, path: str, handler: Handler) -> list[web.RouteDef]:
    """With a slash too many at either end as well. A redirect would not do: many clients turn it into a GET."""
    return [web.route(method, before + path + after, handler) for before in ("", "/") for after in ("", "/")]
