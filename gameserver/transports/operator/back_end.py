"""The routes with which the operator's back end opens a room for given players, and reads and changes a profile."""

from typing import Any

import msgspec
from aiohttp import web
from sqlalchemy import Connection

from gameserver.adapters.entrance import plugin_named
from gameserver.game.plugin import Plugin
from gameserver.game.profiles import BadProfile
from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body, read_query
from gameserver.hub.placement import needs_single_node
from gameserver.runtime.arranger import Arranged, Arranger, RoomOrder
from gameserver.runtime.core import Core
from gameserver.storage import named_accounts, profile_edits
from gameserver.storage.named_accounts import AccountName, NamedAccount
from gameserver.storage.profile_edits import Edit, VersionedProfile
from gameserver.transports.operator.guard import guarded
from gameserver.transports.relay import Relay


class ProfileChoice(AccountName, kw_only=True, forbid_unknown_fields=True):
    game: str


class ProfileChange(ProfileChoice, kw_only=True, forbid_unknown_fields=True):
    version: str
    """As it was read."""
    profile: dict[str, Any]
    """The fields to set."""
    replace: bool = False
    """The other fields get their defaults, and do not keep their values."""


class PlayerProfile(msgspec.Struct):
    account: int
    sub: str | None
    name: str
    game: str
    version: str
    profile: Any
    unreadable: str | None
    """Why the game cannot use it. `profile` is then the stored text."""


class BackEndRoutes:
    def __init__(self, core: Core, relay: Relay | None, issuer: str | None) -> None:
        self._core, self._database = core, core.database
        self._relay = relay
        self._issuer = issuer
        self._arranger = Arranger(core, issuer)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/api/operator/rooms", guarded(self._open_room)),
            web.get("/api/operator/profile", guarded(self._read_profile)),
            web.post("/api/operator/profile", guarded(self._change_profile)),
        ]

    async def _open_room(self, request: web.Request) -> Arranged:
        order = await read_body(request, RoomOrder)
        if (earlier := await self._arranger.find_earlier(order)) is not None:
            return earlier
        plugin = plugin_named(self._core.plugins, order.game)
        relay = self._relay if needs_single_node(plugin) else None
        relayed = None if relay is None else await relay.to_holder(request, plugin.name)
        if relayed is None:
            return await self._arranger.arrange(plugin, order)
        assert isinstance(relayed.body, bytes)
        if relayed.status == 200:
            return msgspec.json.decode(relayed.body, type=Arranged)
        # The other node's answer lacks the fields that the text of a bad request is made from.
        await self._arranger.read_order(plugin, order)
        refusal = msgspec.json.decode(relayed.body)
        raise Rejected(refusal["code"], refusal["error"])

    async def _read_profile(self, request: web.Request) -> PlayerProfile:
        choice = read_query(request, ProfileChoice)
        plugin = plugin_named(self._core.plugins, choice.game)

        def read(connection: Connection) -> tuple[NamedAccount, VersionedProfile]:
            player = named_accounts.find(connection, choice, self._issuer)
            return player, profile_edits.read(connection, player.id, plugin.name)

        return _shown(plugin, *await self._database.look_up(read))

    async def _change_profile(self, request: web.Request) -> PlayerProfile:
        change = await read_body(request, ProfileChange)
        plugin = plugin_named(self._core.plugins, change.game)
        player = await self._database.look_up(named_accounts.find, change, self._issuer)
        self._core.runner.admit()
        edit = Edit(change.version, change.profile, change.replace)
        return _shown(plugin, player, await self._core.accounts.edit_profile(player.id, plugin, edit))


def _shown(plugin: Plugin, player: NamedAccount, found: VersionedProfile) -> PlayerProfile:
    try:
        profile, unreadable = plugin.profiles.view(found.stored), None
    except BadProfile as error:
        profile, unreadable = (found.stored or b"").decode(), str(error)
    return PlayerProfile(player.id, player.sub, player.name, plugin.name, found.version, profile, unreadable)
