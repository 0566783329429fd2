"""What an operator can choose, and the defaults."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path

from gameserver.rooms.timing import Timing
from gameserver.runtime.plugins import NamedGame


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int | None = 8080
    """None for a server that is reached only through an application that mounts it."""
    udp_port: int | None = None
    database: str = field(default="sqlite:///gameserver.db", repr=False)
    nats: Sequence[str] = field(default=(), repr=False)
    node_name: str = ""
    replay_days: float = 30
    recording_megabytes: float = 500
    """For all recordings together. With 0, none is made."""
    game_files: Sequence[Path] = ()
    only: Sequence[NamedGame] | None = None
    """None for every installed game."""
    authors_page: bool = False
    """It shows every secret of every room to callers on this machine."""
    default_game: str | None = None
    """None leaves it to the installed games."""
    language: str = "en"
    cors_origins: Sequence[str] = ()
    """Empty for localhost and the games' own."""
    trusted_proxies: Sequence[IPv4Network | IPv6Network] = ()
    operator_token: str | None = field(default=None, repr=False)
    jwt_issuer: str | None = None
    jwt_audience: str | None = None
    jwt_secret: str | None = field(default=None, repr=False)
    jwt_jwks_url: str | None = field(default=None, repr=False)
    sign_in_url: str | None = None
    no_guests: bool = False
    no_sign_up: bool = False
    webhook_url: str | None = field(default=None, repr=False)
    webhook_secret: str | None = field(default=None, repr=False)
    thinkers: int = min(4, max(1, (os.cpu_count() or 1) - 1))
    rate_limits: bool = True
    max_rooms: int = 20_000
    max_sockets: int = 20_000
    token_days: float = 30
    ping_seconds: int = 5
    sign_in_seconds: float = 10
    timing: Timing = field(default_factory=Timing)


class StartError(Exception):
    """The server cannot start with these settings. The message is for the operator."""
