"""The few calls that go by HTTP."""

from typing import Any

import aiohttp

from gameserver.client.refusals import rejected_from
from gameserver.client.socket import ANSWER_SECONDS
from gameserver.game.refusals import Rejected


async def guest_token(url: str, name: str) -> str:
    return await _get_token(url, "/api/guests", {"name": name})


async def login_token(url: str, email: str, password: str) -> str:
    return await _get_token(url, "/api/login", {"email": email, "password": password})


async def jwt_token(url: str, jwt: str) -> str:
    return await _get_token(url, "/api/login/jwt", {"token": jwt})


async def held_rooms(url: str, token: str, game: str) -> set[str]:
    """The codes of the game's rooms in which the account has a seat."""
    headers, timeout = {"Authorization": f"Bearer {token}"}, aiohttp.ClientTimeout(ANSWER_SECONDS)
    try:
        answer = await _call("GET", f"{url}/api/me/rooms", headers=headers, timeout=timeout)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise Rejected("offline", f"Cannot list your rooms: {error}") from None
    return {entry["room"] for entry in answer["rooms"] if entry["game"] == game}


async def send_report(url: str, token: str, code: str, name: str, reason: str) -> None:
    headers, timeout = {"Authorization": f"Bearer {token}"}, aiohttp.ClientTimeout(ANSWER_SECONDS)
    report = {"room": code, "name": name, "reason": reason}
    try:
        await _call("POST", f"{url}/api/reports", json=report, headers=headers, timeout=timeout)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise Rejected("offline", f"Cannot send the report: {error}") from None


async def _get_token(url: str, path: str, form: dict[str, str]) -> str:
    try:
        answer = await _call("POST", url.rstrip("/") + path, json=form)
    except aiohttp.ClientError as error:
        raise ConnectionError(f"Cannot sign in at {url}: {error}") from None
    return str(answer["token"])


async def _call(method: str, url: str, **options: Any) -> Any:
    async with aiohttp.ClientSession() as http, http.request(method, url, **options) as reply:
        answer = await reply.json()
    if "error" in answer:
        raise rejected_from(answer)
    return answer
