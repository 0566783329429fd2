"""Opens the rooms that the operator's back end asks for, once for each key."""

import asyncio
import hashlib
import secrets
from collections.abc import Sequence
from typing import Annotated, Any
from weakref import WeakValueDictionary

import msgspec
from sqlalchemy import Connection

from gameserver.adapters.stake_terms import StakeTerms, TakenStake
from gameserver.game.plugin import MAX_SEATS, Plugin
from gameserver.game.profiles import BadProfile
from gameserver.game.refusals import Rejected
from gameserver.hub.arrangements import Arrangement
from gameserver.rooms.commands import Join
from gameserver.runtime.core import Core
from gameserver.storage import named_accounts, profiles, room_keys
from gameserver.storage.named_accounts import AccountName, NamedAccount

# A player who stays away from a lobby for 600 s loses their seat, so the match must start before that.
MAX_WAIT_SECONDS = 540


class SeatOrder(AccountName, kw_only=True, forbid_unknown_fields=True):
    team: Annotated[int, msgspec.Meta(ge=0, le=MAX_SEATS)] | None = None
    loadout: dict[str, Any] | None = None


class RoomOrder(msgspec.Struct, forbid_unknown_fields=True):
    game: str
    seats: Annotated[list[SeatOrder], msgspec.Meta(min_length=1, max_length=MAX_SEATS)]
    options: dict[str, Any] | None = None
    wait_seconds: Annotated[float, msgspec.Meta(ge=0, le=MAX_WAIT_SECONDS)] = 60.0
    """For the players to come. After it the match starts without them."""
    key: Annotated[str, msgspec.Meta(min_length=1, max_length=128)] | None = None
    """A request that is repeated under it opens no second room."""


class Arranged(msgspec.Struct):
    room: str
    match: str
    key: str
    opened: bool
    """False if an earlier request has opened it."""


class Arranger:
    def __init__(self, core: Core, issuer: str | None) -> None:
        self._core = core
        self._issuer = issuer
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()  # By key.

    async def arrange(self, plugin: Plugin, order: RoomOrder) -> Arranged:
        """Raises `Rejected`."""
        key = order.key or secrets.token_hex(16)
        if not key.isprintable():
            raise Rejected("bad_request", cause="`key` must be printable")
        digest = hashlib.sha256(msgspec.json.encode(order, order="deterministic")).digest()
        database, opened, accounts = self._core.database, None, []
        async with self._locks.setdefault(key, asyncio.Lock()):
            if (stored := await database.look_up(room_keys.read, key)) is None:
                try:
                    opened, accounts = await self._open(plugin, order, key, digest)
                except Rejected:
                    # A twin of this request on another node may have taken the stakes that this one lacked.
                    if await database.look_up(room_keys.read, key) is None:
                        raise
                stored = await database.look_up(room_keys.read, key)
        if stored is None:
            raise Rejected("server_error")
        if stored.digest != digest:
            raise Rejected("key_reused", "A different request has opened a room under that key")
        for account in accounts if stored.room == opened else ():
            self._core.seatings.announce(account, stored.code)
        return Arranged(stored.code, f"{stored.room:016x}", key, stored.room == opened)

    async def _open(self, plugin: Plugin, order: RoomOrder, key: str, digest: bytes) -> tuple[int, list[int]]:
        """Gives the room's id and its accounts, after the commit. The database may have refused the room."""
        core, options = self._core, plugin.read_options(order.options)
        loadouts = [plugin.read_loadout(seat.loadout) for seat in order.seats]
        _check_seats(plugin, order.seats, core.hub.private_policy(plugin, options).teams)
        players, stored_profiles = await core.database.look_up(self._read_players, plugin.name, order.seats)
        _check_players(plugin, players, stored_profiles)
        teams = {each.id: seat.team for each, seat in zip(players, order.seats, strict=True) if seat.team is not None}
        joins, stakes = [], []
        try:
            for player, loadout in zip(players, loadouts, strict=True):
                profile, stake = stored_profiles.get(player.id), None
                if plugin.takes_stakes:
                    _, stake, profile = await self._take_stake(player.id, StakeTerms(plugin, options, loadout))
                    stakes.append(stake)
                joins.append(Join(player.id, player.name, profile, loadout=loadout, stake=stake, lasting=True))
            arrangement = Arrangement(plugin, options, teams, order.wait_seconds, key, digest)
            room = core.hub.arrange_room(arrangement, joins, core.runner.admit())
        finally:
            await core.runner.flush()
            await asyncio.gather(*(core.stakes.return_if_unclaimed(stake.id) for stake in stakes))
        return room, [player.id for player in players]

    def _read_players(
        self, connection: Connection, game: str, seats: Sequence[SeatOrder]
    ) -> tuple[list[NamedAccount], dict[int, bytes]]:
        players = [named_accounts.find(connection, seat, self._issuer) for seat in seats]
        return players, profiles.read_many(connection, game, [player.id for player in players])

    async def _take_stake(self, account: int, terms: StakeTerms) -> TakenStake:
        self._core.runner.admit()
        try:
            taken = await self._core.stakes.take(account, terms)
        except Rejected as refusal:
            if refusal.code in ("unavailable", "server_error"):
                raise
            text = terms.plugin.texts.render(refusal.code, refusal.fields, refusal.text)
            raise Rejected("stake_refused", f"The game takes no stake from account {account}: {text}") from None
        assert taken is not None
        return taken


def _check_seats(plugin: Plugin, seats: Sequence[SeatOrder], teams: int | None) -> None:
    fewest, most = plugin.game.min_players, plugin.game.max_players
    if not fewest <= len(seats) <= most:
        count = fewest if fewest == most else f"{fewest} to {most}"
        raise Rejected("bad_request", cause=f"{plugin.name} takes {count} `seats`, not {len(seats)}")
    chosen = [seat.team for seat in seats if seat.team is not None]
    if not chosen:
        return
    if teams is None:
        raise Rejected("bad_request", cause=f"a seat has a `team`, and with these options {plugin.name} has none")
    sizes = [chosen.count(team) for team in range(teams)]
    if sum(sizes) != len(seats) or max(sizes) - min(sizes) > 1:
        raise Rejected("bad_request", cause=f"`team` must split all the seats evenly among 0 to {teams - 1}")


def _check_players(plugin: Plugin, players: Sequence[NamedAccount], stored_profiles: dict[int, bytes]) -> None:
    for number, player in enumerate(players):
        if player in players[:number]:
            raise Rejected("bad_request", cause=f"account {player.id} is in two `seats`")
        if player.is_banned:
            raise Rejected("account_banned", f"Account {player.id} is banned")
        try:
            plugin.profiles.check(stored_profiles.get(player.id))
        except BadProfile as error:
            raise Rejected("unreadable_profile", f"Account {player.id} cannot play: {error}") from None
