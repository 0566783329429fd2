"""Who sent a request: the address that limits are counted by, and the token."""

import secrets
from collections.abc import Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from aiohttp import web

PROXIES = web.AppKey("proxies", Sequence[IPv4Network | IPv6Network])
# The operator's token. It is empty when the operator's routes are off.
OPERATOR = web.AppKey("operator", str)
# A node of a cluster puts this secret on the requests that it relays to itself for other nodes.
RELAY_SECRET = web.AppKey("relay", str)
RELAY_HEADER = "X-Gameserver-Relay"


def address_of(request: web.Request) -> str:
    """The nearest hop that is not a trusted proxy. Anything further back in `X-Forwarded-For` is only a claim."""
    relayed = relayed_for(request)
    if relayed is not None:
        return relayed
    address = _parse_address(request.remote or "")
    if address is None:
        return "unknown"
    proxies = request.app[PROXIES]
    if proxies:
        hops = ",".join(request.headers.getall("X-Forwarded-For", ())).split(",")
        while hops and any(address in proxy for proxy in proxies):
            hop = _parse_address(hops.pop())
            if hop is None:
                break
            address = hop
    return _limit_key(address)


def address_of_peer(host: str, proxies: Sequence[IPv4Network | IPv6Network]) -> str | None:
    """The address that a connection counts against. It is None for a trusted proxy, which connects for many."""
    address = _parse_address(host)
    if address is None:
        return "unknown"
    if any(address in proxy for proxy in proxies):
        return None
    return _limit_key(address)


def relayed_for(request: web.Request) -> str | None:
    """The address of the caller, if another node received this request and relayed it here."""
    header = request.headers.get(RELAY_HEADER)
    if header is None or RELAY_SECRET not in request.app:
        return None
    secret, _, address = header.partition(" ")
    is_genuine = secret.isascii() and secrets.compare_digest(secret, request.app[RELAY_SECRET])
    return address if is_genuine else None


def bearer_of(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def credential_of(request: web.Request) -> int | None:
    """Tells the callers at one address apart before any is signed in: a hash of the token or the polling session."""
    headers = request.headers
    credential = headers.get("Authorization") or headers.get("X-Auth-Token")
    if credential is None and request.query_string:
        credential = request.query.get("sid")
    return None if credential is None else hash(credential)


def is_operator(request: web.Request) -> bool:
    token, given = request.app[OPERATOR], bearer_of(request)
    return bool(token) and given.isascii() and secrets.compare_digest(token, given)


def _limit_key(address: IPv4Address | IPv6Address) -> str:
    if isinstance(address, IPv6Address):
        # One subscriber has a whole /64 network.
        return str(IPv6Network((int(address), 64), strict=False))
    return str(address)


@lru_cache(4096)
def _parse_address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    if isinstance(address, IPv6Address) and address.ipv4_mapped is not None:
        return address.ipv4_mapped
    return address
