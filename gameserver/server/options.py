"""The settings that are both flags of `gameserver serve` and keywords of `Server`, and how each is read."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from ipaddress import ip_network
from typing import Any
from urllib.parse import urlsplit

import click

from gameserver.hub.codes import MAX_OPEN_ROOMS
from gameserver.rooms.timing import Timing
from gameserver.runtime.settings import Settings, StartError
from gameserver.server.flags import F, setting
from gameserver.transports.cors import read_origin

_DEFAULT = Settings()
_LISTS = "nats", "cors_origins", "trusted_proxies"


def _list_of(read: Callable[[str], object]) -> Callable[[str], list[object]]:
    return lambda typed: [read(item) for item in typed.replace(",", " ").split()]


def lower_case(typed: str) -> str:
    return typed.strip().lower()


def _non_negative(typed: str) -> float:
    if not 0 <= (amount := float(typed)) < math.inf:
        raise ValueError(f"{typed} is not a number from 0 up")
    return amount


def _positive(typed: str) -> float:
    if not (amount := _non_negative(typed)):
        raise ValueError("it must be above 0")
    return amount


def _operator_token(typed: str) -> str:
    if len(typed := typed.strip()) < 16 or not (typed.isascii() and typed.isprintable()):
        raise click.BadParameter("it needs at least 16 ASCII characters")
    return typed


def _node_name(typed: str) -> str:
    if not re.fullmatch(r"[a-z0-9-]{0,32}", typed := lower_case(typed)):
        raise ValueError("it takes up to 32 ASCII letters, digits and hyphens")
    return typed


def _broker_url(typed: str) -> str:
    # The library's own error would quote the password.
    with suppress(ValueError):
        url = urlsplit(typed)
        if url.scheme in ("nats", "tls") and url.hostname and url.port != 0:
            return url.geturl()
    raise click.BadParameter("it must be a URL, such as nats://127.0.0.1:4222, with any password percent-encoded")


_OPTIONS: list[Callable[[Any], Any]] = [
    setting("--host", default=_DEFAULT.host, help="The address to listen on."),
    setting("--port", default=_DEFAULT.port, type=click.IntRange(0, 65535), help="0 picks a free one."),
    setting(
        "--udp-port", type=click.IntRange(0, 65535), help="Also take realtime inputs as datagrams. Off by default."
    ),
    setting(
        "--nats",
        default="",
        type=_list_of(_broker_url),
        metavar="URL",
        help="Be a node of a cluster. Needs PostgreSQL.",
    ),
    setting(
        "--node-name",
        default="",
        type=_node_name,
        metavar="NAME",
        help="Starts each session id, for a proxy to route by.",
    ),
    setting(
        "--replay-days",
        default=_DEFAULT.replay_days,
        type=_non_negative,
        metavar="DAYS",
        help="How long journals and recordings are kept.",
    ),
    setting(
        "--recording-megabytes",
        default=_DEFAULT.recording_megabytes,
        type=_non_negative,
        metavar="MB",
        help="How much all recordings may take. With 0, none is made.",
    ),
    setting(
        "--default-game",
        type=lower_case,
        metavar="NAME",
        help="For clients that name none, in place of the installed default.",
    ),
    setting(
        "--language", default=_DEFAULT.language, type=lower_case, metavar="CODE", help="Of the texts sent to players."
    ),
    setting(
        "--cors-origins",
        default="",
        type=_list_of(read_origin),
        metavar="LIST",
        help="The web origins that may call the server, in place of localhost and the games' own.",
    ),
    setting(
        "--trusted-proxies",
        default="",
        type=_list_of(ip_network),
        metavar="LIST",
        help="Addresses or networks whose X-Forwarded-For is believed.",
    ),
    setting(
        "--operator-token",
        type=_operator_token,
        metavar="TOKEN",
        help="Opens the operator's page and routes. Off by default.",
    ),
    setting("--jwt-issuer", metavar="ISS", help="Lets in the users of your own service, by JWTs with this `iss`."),
    setting("--jwt-audience", metavar="AUD", help="The `aud` that those JWTs must have."),
    setting("--jwt-secret", metavar="SECRET", help="Their shared secret, of at least 32 bytes."),
    setting("--jwt-jwks-url", metavar="URL", help="In place of a secret, where their public keys are."),
    setting("--sign-in-url", metavar="URL", help="Where the pages send a player to get such a JWT."),
    setting("--no-guests", is_flag=True, help="Make no new guests."),
    setting("--no-sign-up", is_flag=True, help="Make no new accounts with a password."),
    setting("--webhook-url", metavar="URL", help="Is told when a match starts, ends or is cancelled."),
    setting("--webhook-secret", metavar="SECRET", help="Signs the webhooks. It starts with whsec_."),
    setting(
        "--thinkers", default=_DEFAULT.thinkers, type=click.IntRange(1, 256), help="Search bots that think at once."
    ),
    setting("--no-rate-limits", is_flag=True, help="For load tests from one address."),
    setting("--max-rooms", default=_DEFAULT.max_rooms, type=click.IntRange(1, MAX_OPEN_ROOMS), help="Awake at once."),
    setting("--max-sockets", default=_DEFAULT.max_sockets, type=click.IntRange(1), help="Open at once."),
    setting(
        "--token-days", default=_DEFAULT.token_days, type=_positive, metavar="DAYS", help="How long a token lasts."
    ),
    setting(
        "--ping-seconds",
        default=_DEFAULT.ping_seconds,
        type=click.IntRange(1, 3600),
        help="Between pings, and again for the answer.",
    ),
    setting(
        "--bot-seconds", default=_DEFAULT.timing.bot, type=_non_negative, metavar="S", help="Before each move of a bot."
    ),
    setting(
        "--grace-seconds",
        default=_DEFAULT.timing.grace,
        type=_positive,
        metavar="S",
        help="For players to come back after a restart.",
    ),
    setting(
        "--abandon-seconds",
        default=_DEFAULT.timing.abandon,
        type=_positive,
        metavar="S",
        help="Before a room in which no human does anything is closed.",
    ),
]


def server_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def read_settings(keywords: Mapping[str, object], **others: Any) -> Settings:
    """Each keyword is checked as its flag would be, and None stands for its default. No variable is read."""
    options = {option.name or "": option for option in server_options(click.Command(None)).params}
    if unknown := keywords.keys() - options.keys():
        hint = "".join(f". Did you mean {name}?" for name in get_close_matches(min(unknown), options, 1))
        raise TypeError(f"Server has no setting {min(unknown)}{hint}")
    values = {name: _read(options[name], value) for name, value in keywords.items() if value is not None}
    timing = {name: values.pop(key) for name in ("bot", "grace", "abandon") if (key := f"{name}_seconds") in values}
    rate_limits = not values.pop("no_rate_limits", False)
    return Settings(rate_limits=rate_limits, timing=Timing(**timing), port=values.pop("port", None), **values, **others)


def _read(option: click.Parameter, value: object) -> Any:
    if isinstance(value, list | tuple | set) and option.name in _LISTS:
        value = " ".join(map(str, value))
    if not isinstance(value, str | int | float):
        raise StartError(f"The setting {option.name} is wrong: it cannot be of the type {type(value).__name__}")
    try:
        return option.type.convert(str(value), option, None)
    except click.BadParameter as error:
        raise StartError(f"The setting {option.name} is wrong: {error.message}") from None
