"""What can be done with an account: signing up, in and out, editing, muting, banning and deleting it."""

import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any, TypeVar

from sqlalchemy import Connection

from gameserver.adapters.notices import Notice, Sanction
from gameserver.adapters.session import Peer, Session
from gameserver.game.host import Account
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms.names import has_forbidden_character, read_name
from gameserver.runtime.account_notices import AccountNotices
from gameserver.runtime.announcer import Announcer, announcement_notice
from gameserver.runtime.credentials import digest_of, is_email, new_token, read_email
from gameserver.runtime.limits import Limits
from gameserver.runtime.passwords import Passwords
from gameserver.runtime.player_notices import dismiss_banned, mute_notice, set_mute
from gameserver.runtime.roster import Roster
from gameserver.runtime.settings import Settings
from gameserver.runtime.token_cache import CachedAccount, TokenCache
from gameserver.storage import (
    accounts,
    announcement,
    identities,
    notices,
    profile_edits,
    profiles,
    ratings,
    results,
    sanctions,
)
from gameserver.storage.database import Database
from gameserver.storage.profile_edits import Edit, VersionedProfile

BOT_TOKEN_SECONDS = 365 * 24 * 3600
MAX_BANS_LISTED = 200
# How often a token is read, when its account changes during every read, before the request is refused.
MAX_TOKEN_READS = 20

T = TypeVar("T")


class Accounts:
    def __init__(
        self,
        database: Database,
        roster: Roster,
        limits: Limits,
        settings: Settings,
        announce: Callable[[], Awaitable[None]],
    ) -> None:
        """`announce` asks the other nodes, if there are any, to `catch_up`."""
        self.passwords = Passwords()
        self.announcer = Announcer(database, roster)
        self._announce = announce
        self._database = database
        self._roster = roster
        self._cache = TokenCache()
        self._notices = AccountNotices(database, roster, self._cache, self.announcer)
        self._limits = limits
        self._profile_editor = profiles.ProfileEditor()
        self._token_seconds = settings.token_days * 24 * 3600
        self._no_guests, self._no_sign_up = settings.no_guests, settings.no_sign_up

    async def add_guest(self, address: str, name: str) -> tuple[str, str]:
        """Give the guest's token, and the name as it was stored."""
        if self._no_guests:
            raise Rejected("no_guests")
        name, token, now = read_name(name), new_token(), time.time()
        self._limits.guests.spend(address)
        expires_at = now + self._token_seconds
        await self._database.run(accounts.add_passwordless, name, now, digest_of(token), expires_at, unique=False)
        return token, name

    async def add_bot(
        self, address: str, name: str, plugin: Plugin, profile: Callable[[Any], None]
    ) -> tuple[Account, str]:
        # A bot signs up for a lasting name, and proves no more than a guest does.
        self._check_sign_up_is_open()
        if self._no_guests:
            raise Rejected("no_guests")
        name = read_name(name)
        self._limits.guests.spend(address)
        return await self._database.run(self._write_bot, name, plugin, profile)

    async def add_bots(self, plugin: Plugin, bots: Mapping[str, Callable[[Any], None]]) -> list[tuple[Account, str]]:
        """For the operator: all of them or none. A refusal has the `name` at fault among its fields."""

        def write(connection: Connection) -> list[tuple[Account, str]]:
            added = []
            for name, profile in bots.items():
                try:
                    added.append(self._write_bot(connection, read_name(name), plugin, profile))
                except Rejected as refusal:
                    raise Rejected(refusal.code, refusal.text, **refusal.fields, name=name) from None
            return added

        return await self._database.run(write)

    def _write_bot(
        self, connection: Connection, name: str, plugin: Plugin, profile: Callable[[Any], None]
    ) -> tuple[Account, str]:
        token, now = new_token(), time.time()
        expires_at = now + BOT_TOKEN_SECONDS
        account = accounts.add_passwordless(connection, name, now, digest_of(token), expires_at, unique=True)
        self._profile_editor.change(connection, account.id, plugin, profile)
        return account, token

    async def replace_token(self, account: int) -> tuple[Account, str]:
        """For the operator. Every token that the account had is revoked."""
        token, expires_at = new_token(), time.time() + BOT_TOKEN_SECONDS
        holder = await self._notices.change(account, accounts.replace_tokens, account, digest_of(token), expires_at)
        for session in self._roster.of(account):
            session.peer.dismiss()
        await self._announce()
        return holder, token

    async def sign_up(self, address: str, name: str, email: str, password: str) -> Account:
        self._check_sign_up_is_open()
        name, email = read_name(name), read_email(email)
        self._limits.passwords.spend(None, address)
        password_hash = await self.passwords.hash(password)
        return await self._database.run(accounts.register, name, email, password_hash, time.time())

    async def upgrade(self, address: str, token: str, name: str, email: str, password: str) -> Account:
        """Sign up the guest who holds the token."""
        self._check_sign_up_is_open()
        name, email = read_name(name), read_email(email)
        self._limits.passwords.spend((await self.holder(token)).account.id, address)
        password_hash = await self.passwords.hash(password)

        def write(connection: Connection) -> Account:
            guest = accounts.lock_holder(connection, digest_of(token), time.time())
            return accounts.upgrade(connection, guest, name, email, password_hash)

        account = await self._change_own(token, write)
        for session in self._roster.of(account.id):
            session.name = name
        await self._announce()
        return account

    async def confirm_password(self, address: str, token: str, password: str) -> None:
        """Refuse unless it is the password of the token's account. A guest has none, and passes."""
        account = (await self.holder(token)).account
        if account.email is None:
            return
        # A wrong one counts as a failed login, or a stolen token would be a faster way to guess.
        attempt = address, accounts.key_of(account.email)
        self._limits.passwords.spend(account.id, address)
        self._limits.failed_logins.spend(attempt)
        login = await self._database.look_up(accounts.read_login, account.email)
        if login is None or not await self.passwords.matches(password, login.password_hash):
            raise Rejected("wrong_password")
        self._limits.failed_logins.refund(attempt)

    async def log_in(self, address: str, email: str, password: str) -> str:
        if not is_email(email.strip()):
            raise Rejected("bad_login")
        attempt = address, accounts.key_of(email)
        self._limits.passwords.spend(None, address)
        self._limits.failed_logins.spend(attempt)
        login = await self._database.look_up(accounts.read_login, email)
        matches = await self.passwords.matches(password, None if login is None else login.password_hash)
        if login is None or not matches:
            raise Rejected("bad_login")
        self._limits.failed_logins.refund(attempt)
        token, expires_at = new_token(), time.time() + self._token_seconds
        # This counts as a change, because a new token may revoke the account's oldest.
        await self._notices.change(login.account, accounts.add_token, email, login, digest_of(token), expires_at)
        await self._announce()
        return token

    async def log_in_as(self, identity: identities.Identity, guest_token: str) -> tuple[str, str]:
        """Give a new token, and the account's name. An identity that is new takes over the guest, if there is one."""
        token, now = new_token(), time.time()
        expires_at = now + self._token_seconds
        guest_digest = digest_of(guest_token) if guest_token and guest_token.isascii() else b""

        def write(connection: Connection) -> tuple[int, Account]:
            found = identities.sign_in(connection, identity, guest_digest, digest_of(token), now, expires_at)
            return found.id, found

        account = await self._notices.change_found(write)
        for session in self._roster.of(account.id):
            session.name = account.name
        await self._announce()
        return token, account.name

    async def issuer_of(self, account: Account) -> str | None:
        """Of the JWTs that it signs in with, if it does."""
        return None if account.email is not None else await self._database.look_up(identities.issuer_of, account.id)

    async def log_out(self, token: str) -> None:
        digest = digest_of(token)
        account = await self._change_own(token, accounts.revoke, digest, time.time())
        for session in self._roster.of(account.id):
            if session.digest == digest:
                session.peer.dismiss()
        await self._announce()

    async def holder(self, token: str) -> CachedAccount:
        """The token's account, with every change that this server has heard of. Raises `Rejected`."""
        digest, now = digest_of(token), time.time()
        for _ in range(MAX_TOKEN_READS):
            if (cached := self._cache.by_token(digest, now)) is not None:
                return cached
            version = self._cache.version
            expires_at, found = await self._database.look_up(_read_holder, digest, now)
            if not self._cache.changed_since(found.account.id, version):
                return self._cache.add(digest, expires_at, found)
        raise Rejected("unavailable")

    async def open_session(self, token: str, peer: Peer) -> Session:
        holder = await self.holder(token)
        # Nothing is awaited from here on, so a revocation that `holder` has not seen finds the session on the roster.
        session = Session(
            holder.account.id, holder.account.name, holder.profiles, holder.skills, peer=peer, digest=digest_of(token)
        )
        session.mute = holder.mute
        self._roster.add(session)
        return session

    async def find(self, name: str) -> Account | None:
        return None if has_forbidden_character(name) else await self._database.look_up(accounts.find, name)

    async def profiles_of(self, account: Account) -> dict[str, bytes]:
        cached = self._cache.by_account(account.id)
        return await self._database.look_up(profiles.read_all, account.id) if cached is None else cached.profiles

    async def edit(
        self,
        address: str,
        token: str,
        name: str | None,
        password: str | None,
        profile: tuple[Plugin, Callable[[Any], None]] | None,
    ) -> None:
        digest = digest_of(token)
        name = None if name is None else read_name(name)
        password_hash = None
        if password is not None:
            self._limits.passwords.spend((await self.holder(token)).account.id, address)
            password_hash = await self.passwords.hash(password)

        def write(connection: Connection) -> tuple[Account, dict[str, bytes]]:
            account = accounts.lock_holder(connection, digest, time.time())
            if name is not None:
                accounts.rename(connection, account, name)
            if password_hash is not None:
                accounts.set_password(connection, account, password_hash, keep=digest)
            if profile is not None:
                self._profile_editor.change(connection, account.id, *profile)
            return account, profiles.read_all(connection, account.id)

        account, stored_profiles = await self._change_own(token, write)
        for session in self._roster.of(account.id):
            session.name, session.profiles = name or account.name, stored_profiles
            if password_hash is not None and session.digest != digest:
                session.peer.dismiss()
        await self._announce()

    async def edit_profile(self, account: int, plugin: Plugin, edit: Edit) -> VersionedProfile:
        """For the operator. Raises `Rejected`."""
        try:
            written = await self._notices.change(account, profile_edits.write, account, plugin, edit)
        finally:
            # Even a commit that seems to have failed may be stored.
            await self.refresh([account])
        await self._announce()
        return written

    async def remove(self, token: str) -> None:
        account = await self._change_own(token, accounts.remove, digest_of(token), time.time())
        for session in self._roster.of(account.id):
            session.peer.dismiss()
        await self._announce()

    async def mute(self, account: int, mute: Sanction) -> None:
        await self._notices.change(account, sanctions.write, account, "mute", mute)
        for session in self._roster.of(account):
            set_mute(session, mute)
        await self._announce()

    async def ban(self, account: int, ban: Sanction, then: Callable[[], None] | None = None) -> None:
        """`then` is called once the ban is stored, before the account's connections are closed."""
        await self._notices.change(account, sanctions.write, account, "ban", ban)
        try:
            if then is not None:
                then()
        finally:
            for session in self._roster.of(account):
                dismiss_banned(session, ban)
            await self._announce()

    async def lift(self, account: int, kind: sanctions.Kind) -> None:
        await self._notices.change(account, sanctions.write, account, kind, None)
        for session in self._roster.of(account) if kind == "mute" else ():
            set_mute(session, None)
        await self._announce()

    async def tell_everybody(self, new: announcement.Announcement | None) -> None:
        """It takes the place of the last announcement. None withdraws that."""
        await self._notices.change(notices.EVERYBODY, announcement.write, new)
        await self.announcer.refresh()
        await self._announce()

    def notices_for(self, mute: Sanction | None) -> list[Notice]:
        """What holds now for a player with that mute, and is told to each new connection."""
        current = self.announcer.current
        holding = [] if current is None else [announcement_notice(current)]
        if mute is not None and mute.holds_at(time.time()):
            holding.append(mute_notice(mute))
        return holding

    async def banned(self) -> list[Account]:
        return await self._database.look_up(accounts.banned, MAX_BANS_LISTED)

    async def purge(self, before: float) -> None:
        """Delete the tokens that had expired by that time, and the guests who have no other."""
        # Each page is a transaction of its own, so that the rooms' commits get their turn in between.
        while await self._database.run(accounts.purge_page, before):
            pass

    def note_results(self, paid: results.Paid, rated: ratings.Rated) -> None:
        """Update sessions and the cache with the profiles and ratings that a commit has changed."""
        self._notices.note_results(paid, rated)

    def forget(self, account: int) -> None:
        """Read this account from the database when it is next needed."""
        self._cache.forget(account)

    async def refresh(self, changed: Collection[int]) -> None:
        """Read accounts again that have changed in ways that this server does not know."""
        await self._notices.refresh(changed)

    async def catch_up(self) -> None:
        """Refresh the accounts that other nodes have changed."""
        await self._notices.catch_up()

    def _check_sign_up_is_open(self) -> None:
        if self._no_sign_up:
            raise Rejected("no_sign_up")

    async def _change_own(self, token: str, work: Callable[..., T], *arguments: object) -> T:
        holder = await self.holder(token)
        return await self._notices.change(holder.account.id, work, *arguments)


def _read_holder(connection: Connection, digest: bytes, now: float) -> tuple[float, CachedAccount]:
    """Give the token's expiry and its account."""
    account, expires_at = accounts.read_token(connection, digest, now)
    own_profiles, skills = profiles.read_all(connection, account.id), ratings.read_all(connection, account.id)
    return expires_at, CachedAccount(account, own_profiles, skills, sanctions.read(connection, account.id, "mute", now))
