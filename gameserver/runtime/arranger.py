"""Opens the rooms that the operator's back end or a tournament asks for, once for each key."""

import asyncio
import hashlib
import secrets
import time
from collections.abc import Sequence
from typing import Annotated, Any
from weakref import WeakValueDictionary

import msgspec
from sqlalchemy import Connection

from gameserver.adapters.stake_terms import StakeTerms, TakenStake
from gameserver.game.plugin import MAX_SEATS, Plugin
from gameserver.game.profiles import BadProfile
from gameserver.game.refusals import Rejected
from gameserver.hub.arrangements import ArrangedSeat, Arrangement
from gameserver.rooms.policy import PolicyKind
from gameserver.runtime.core import Core
from gameserver.storage import named_accounts, profiles, room_keys, sanctions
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

    async def find_earlier(self, order: RoomOrder) -> Arranged | None:
        """The room that the same request has opened. It takes no game to answer. Raises `Rejected`."""
        if order.key is None:
            return None
        if not order.key.isprintable():
            raise Rejected("bad_request", cause="`key` must be printable")
        stored = await self._core.database.look_up(room_keys.read, order.key)
        return None if stored is None else _opened_before(stored, order.key, _digest_of(order))

    async def arrange(self, plugin: Plugin, order: RoomOrder, kind: PolicyKind = "arranged") -> Arranged:
        """Raises `Rejected`, with the field `account` if the cause lies with one player."""
        key = order.key or secrets.token_hex(16)
        async with self._locks.setdefault(key, asyncio.Lock()):
            if (earlier := await self.find_earlier(order)) is not None:
                return earlier
            options, seats = await self.read_order(plugin, order)
            arrangement = Arrangement(plugin, options, seats, order.wait_seconds, key, _digest_of(order), kind)
            return await self._open_once(arrangement)

    async def read_order(self, plugin: Plugin, order: RoomOrder) -> tuple[bytes, list[ArrangedSeat]]:
        """Its options and its seats. Raises `Rejected`, and changes nothing."""
        options = plugin.read_options(order.options)
        _check_seats(plugin, order.seats, self._core.hub.private_policy(plugin, options).teams)
        players, stored_profiles = await self._core.database.look_up(self._read_players, plugin.name, order.seats)
        _check_players(plugin, players, stored_profiles)
        return options, [
            ArrangedSeat(each.id, each.name, stored_profiles.get(each.id), plugin.read_loadout(seat.loadout), seat.team)
            for each, seat in zip(players, order.seats, strict=True)
        ]

    async def _open_once(self, arrangement: Arrangement) -> Arranged:
        """The same request may be on another node too. The stored key tells which of the two has its room."""
        room, refusal = None, Rejected("server_error")
        try:
            room = await self._open(arrangement)
        except Rejected as error:
            refusal = error
        stored = await self._core.database.look_up(room_keys.read, arrangement.key)
        if stored is None:
            raise refusal
        if stored.room != room:
            return _opened_before(stored, arrangement.key, arrangement.digest)
        for seat in arrangement.seats:
            self._core.seatings.announce(seat.account, stored.code)
        return Arranged(stored.code, f"{room:016x}", arrangement.key, opened=True)

    async def _open(self, arrangement: Arrangement) -> int:
        """Gives the room's id after the commit, in which the database may have refused it."""
        core, plugin, seats, stakes = self._core, arrangement.plugin, list(arrangement.seats), []
        try:
            for number, seat in enumerate(seats if plugin.takes_stakes else ()):
                taken = await self._take_stake(seat.account, StakeTerms(plugin, arrangement.options, seat.loadout))
                stakes.append(taken.stake.id)
                seats[number] = seat._replace(stake=taken.stake, profile=taken.profile)
            return core.hub.arrange_room(arrangement._replace(seats=seats), core.runner.admit())
        finally:
            await asyncio.gather(core.runner.flush(), *map(core.stakes.return_if_unclaimed, stakes))

    def _read_players(
        self, connection: Connection, game: str, seats: Sequence[SeatOrder]
    ) -> tuple[list[NamedAccount], dict[int, bytes]]:
        players = [named_accounts.find(connection, seat, self._issuer) for seat in seats]
        ids = [player.id for player in players]
        if banned := sanctions.banned_among(connection, ids, time.time()):
            raise Rejected("account_banned", f"Account {min(banned)} is banned", account=min(banned))
        return players, profiles.read_many(connection, game, ids)

    async def _take_stake(self, account: int, terms: StakeTerms) -> TakenStake:
        self._core.runner.admit()
        try:
            taken = await self._core.stakes.take(account, terms)
        except Rejected as refusal:
            if refusal.code in ("unavailable", "server_error"):
                raise
            text = terms.plugin.texts.render(refusal.code, refusal.fields, refusal.text)
            cause = f"The game takes no stake from account {account}: {text}"
            raise Rejected("stake_refused", cause, account=account) from None
        assert taken is not None
        return taken


def _digest_of(order: RoomOrder) -> bytes:
    return hashlib.sha256(msgspec.json.encode(order, order="deterministic")).digest()


def _opened_before(stored: room_keys.KeyedRoom, key: str, digest: bytes) -> Arranged:
    if stored.digest != digest:
        raise Rejected("key_reused", "A different request has opened a room under that key")
    return Arranged(stored.code, f"{stored.room:016x}", key, opened=False)


def _check_seats(plugin: Plugin, seats: Sequence[SeatOrder], teams: int | None) -> None:
    fewest, most = plugin.game.min_players, plugin.game.max_players
    if not fewest <= len(seats) <= most:
        count = fewest if fewest == most else f"{fewest} to {most}"
        raise Rejected("bad_request", cause=f"{plugin.name} takes {count} `seats`, not {len(seats)}")
    for number, seat in enumerate(seats):
        if (seat.account is None) == (seat.sub is None):
            raise Rejected("bad_request", cause=f"`seats[{number}]` needs either `account` or `sub`")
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
        try:
            plugin.profiles.check(stored_profiles.get(player.id))
        except BadProfile as error:
            cause = f"Account {player.id} cannot play: {error}"
            raise Rejected("unreadable_profile", cause, account=player.id) from None
