"""The operator's route that shows how the server is reached, and who may sign in. It gives no secret."""

from typing import Literal

import msgspec
from aiohttp import web

from gameserver.runtime.jwt_verifier import JwtVerifier
from gameserver.runtime.settings import Settings
from gameserver.transports.callers import address_of
from gameserver.transports.operator.guard import guarded
from gameserver.transports.operator.nodes import answers_of_others
from gameserver.transports.paths import server_url
from gameserver.transports.relay import Relay


class JwtSettings(msgspec.Struct):
    """`key_ids` are those that the key server gave last, and `trouble` is why its latest answer had none."""

    issuer: str
    audience: str
    keys_from: Literal["secret", "key_server"]
    key_ids: list[str | None]
    trouble: str | None
    sign_in_url: str | None


class NodeSettings(msgspec.Struct):
    name: str
    guests: bool
    sign_up: bool
    jwt: JwtSettings | None
    webhooks: bool
    trusted_proxies: list[str]
    cors_origins: list[str]


class ShownSettings(msgspec.Struct):
    """`url` and `your_address` are as the server sees this request, so they show whether a proxy is set up right."""

    url: str
    your_address: str
    nodes: list[NodeSettings]


class SettingsRoutes:
    def __init__(self, settings: Settings, verifier: JwtVerifier, relay: Relay | None) -> None:
        self._settings = settings
        self._verifier = verifier
        self._relay = relay

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/api/operator/settings", guarded(self._show))]

    async def _show(self, request: web.Request) -> ShownSettings:
        nodes = [self._of_this_node()]
        for theirs in await answers_of_others(self._relay, request, ShownSettings):
            nodes += theirs.nodes
        return ShownSettings(server_url(request), address_of(request), sorted(nodes, key=lambda node: node.name))

    def _of_this_node(self) -> NodeSettings:
        settings = self._settings
        return NodeSettings(
            name=settings.node_name,
            guests=not settings.no_guests,
            sign_up=not settings.no_sign_up,
            jwt=self._jwt(),
            webhooks=settings.webhook_url is not None,
            trusted_proxies=[str(network) for network in settings.trusted_proxies],
            cors_origins=list(settings.cors_origins),
        )

    def _jwt(self) -> JwtSettings | None:
        settings, key_server = self._settings, self._verifier.key_server
        if settings.jwt_issuer is None or settings.jwt_audience is None:
            return None
        return JwtSettings(
            issuer=settings.jwt_issuer,
            audience=settings.jwt_audience,
            keys_from="secret" if key_server is None else "key_server",
            key_ids=[] if key_server is None else [key.id for key in key_server.keys],
            trouble=None if key_server is None else key_server.trouble,
            sign_in_url=settings.sign_in_url,
        )
