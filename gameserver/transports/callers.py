"""Who sent a request: the address that limits are counted by, and the token."""

import secrets
from collections.abc import Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from aiohttp import web

PROXIES = web.AppKey("proxies", Sequence[IPv4Network | IPv6Network])
OPERATOR = web.AppKey("operator", str)  # the token, or nothing
RELAY_SECRET = web.AppKey("relay", str)  # on a node
RELAY_HEADER = "X-Gameserver-Relay"


def address_of(request: web.Request) -> str:
    """The nearest hop that is not a trusted proxy. Anything further back in `X-Forwarded-For` is only a claim."""
    if (relayed := relayed_for(request)) is not None:
        return relayed
    if (address := _read(request.remote or "")) is None:
        return "unknown"
    if proxies := request.app[PROXIES]:
        hops = ",".join(request.headers.getall("X-Forwarded-For", ())).split(",")
        while hops and any(address in proxy for proxy in proxies) and (hop := _read(hops.pop())) is not None:
            address = hop
    return _counted_as(address)


def address_of_peer(host: str, proxies: Sequence[IPv4Network | IPv6Network]) -> str | None:
    """What a connection is counted by. None for a trusted proxy, which carries those of many."""
    if (address := _read(host)) is None:
        return "unknown"
    return None if any(address in proxy for proxy in proxies) else _counted_as(address)


def relayed_for(request: web.Request) -> str | None:
    """The address of the caller, if this node is playing a request that another has passed on."""
    if (header := request.headers.get(RELAY_HEADER)) is None or RELAY_SECRET not in request.app:
        return None
    secret, _, address = header.partition(" ")
    return address if secret.isascii() and secrets.compare_digest(secret, request.app[RELAY_SECRET]) else None


def bearer_of(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def is_operator(request: web.Request) -> bool:
    token, given = request.app[OPERATOR], bearer_of(request)
    return bool(token) and given.isascii() and secrets.compare_digest(token, given)


def _counted_as(address: IPv4Address | IPv6Address) -> str:
    if isinstance(address, IPv6Address):
        return str(IPv6Network((int(address), 64), strict=False))  # one subscriber has a whole /64
    return str(address)


@lru_cache(4096)
def _read(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return address.ipv4_mapped or address if isinstance(address, IPv6Address) else address
