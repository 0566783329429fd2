"""Gets a token over HTTP."""

import aiohttp

from gameserver.client.refusals import rejected_from


async def guest_token(url: str, name: str) -> str:
    return await _get_token(url, "/api/guests", {"name": name})


async def login_token(url: str, email: str, password: str) -> str:
    return await _get_token(url, "/api/login", {"email": email, "password": password})


async def _get_token(url: str, path: str, form: dict[str, str]) -> str:
    try:
        async with aiohttp.ClientSession() as http, http.post(url.rstrip("/") + path, json=form) as reply:
            answer = await reply.json()
    except aiohttp.ClientError as error:
        raise ConnectionError(f"Cannot sign in at {url}: {error}") from None
    if "error" in answer:
        raise rejected_from(answer)
    return str(answer["token"])
