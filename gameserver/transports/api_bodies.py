"""What the routes for health, games and accounts take and give."""

from typing import Any, Literal

import msgspec


class Health(msgspec.Struct):
    """`status` is `ok`, `stopping`, or what the server waits for."""

    status: str
    late_ticks: int


class Readiness(msgspec.Struct):
    status: str


class GameEntry(msgspec.Struct):
    """`options` and `loadout` are JSON Schemas, and `actions` has one for each event."""

    name: str
    title: str
    kind: Literal["turns", "realtime"]
    min_players: int
    max_players: int
    max_rooms: int | None
    about: str
    own_bot: bool
    turn_seconds: float | None
    tick_seconds: float | None
    recorded: bool
    anytime: list[str]
    options: dict[str, Any]
    loadout: dict[str, Any]
    actions: dict[str, dict[str, Any]]
    view: list[str]
    standing: str | None


class Games(msgspec.Struct):
    games: list[GameEntry]


class Guest(msgspec.Struct):
    name: str


class Login(msgspec.Struct):
    email: str
    password: str


class SignUp(Login):
    name: str


class NewName(msgspec.Struct):
    name: str


class NewPassword(msgspec.Struct):
    """`password` is the present one."""

    password: str
    new_password: str


class Deletion(msgspec.Struct):
    """A guest has no password to give."""

    password: str = ""


class SignedIn(msgspec.Struct):
    token: str
    name: str


class OwnAccount(msgspec.Struct, omit_defaults=True):
    """A guest has no email address. Nor has an account that signs in with a JWT, which has its `issuer` instead."""

    name: str
    email: str | None
    issuer: str | None = None
