"""Guests, accounts and tokens: the rules for them, and keeping live connections in step with each change."""

import hashlib
import re
import secrets
import time
import unicodedata
from collections.abc import Awaitable, Callable, Collection
from typing import Any, TypeVar

from sqlalchemy import Connection

from gameserver.game.host import Account
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.runtime.known import Known, KnownAccounts
from gameserver.runtime.limits import Limits
from gameserver.runtime.passwords import Passwords
from gameserver.runtime.sessions import Peer, Roster, Session
from gameserver.storage import accounts, notices, profiles, ratings, results
from gameserver.storage.database import Database

MAX_NAME = 48
BOT_TOKEN_SECONDS = 365 * 24 * 3600
MAX_EMAIL = 254
MOST_BANS_LISTED = 200
_EMAIL = re.compile(r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+")

T = TypeVar("T")


class Accounts:
    def __init__(self, database: Database, roster: Roster, limits: Limits, token_seconds: float) -> None:
        self.passwords = Passwords()
        self.announce: Callable[[], Awaitable[None]] | None = None  # on a node: has the others `catch_up`
        self._database = database
        self._roster = roster
        self._known = KnownAccounts()
        self._limits = limits
        self._profile_editor = profiles.ProfileEditor()
        self._token_seconds = token_seconds

    async def add_guest(self, address: str, name: str) -> tuple[str, str]:
        """The guest's token, and the name as it was stored."""
        name, token, now = _read_name(name), _new_token(), time.time()
        self._limits.guests.spend(address)
        await self._database.run(accounts.add_keyed, name, now, _digest(token), now + self._token_seconds, unique=False)
        return token, name

    async def add_bot(
        self, address: str, name: str, plugin: Plugin, profile: Callable[[Any], None]
    ) -> tuple[Account, str]:
        name, token, now = _read_name(name), _new_token(), time.time()
        self._limits.guests.spend(address)

        def write(connection: Connection) -> Account:
            account = accounts.add_keyed(connection, name, now, _digest(token), now + BOT_TOKEN_SECONDS, unique=True)
            self._profile_editor.change(connection, account.id, plugin, profile)
            return account

        return await self._database.run(write), token

    async def sign_up(self, address: str, name: str, email: str, password: str) -> Account:
        name, email = _read_name(name), email.strip()
        if not _is_email(email):
            raise Rejected("bad_email")
        self._limits.passwords.spend(address)
        return await self._database.run(
            accounts.register, name, email, await self.passwords.hash(password), time.time()
        )

    async def log_in(self, address: str, email: str, password: str) -> str:
        if not _is_email(email.strip()):
            raise Rejected("bad_login")
        attempt = address, accounts.key_of(email)
        self._limits.passwords.spend(address)
        self._limits.failed_logins.spend(attempt)
        found = await self._database.run(accounts.credentials, email)
        if not await self.passwords.matches(password, found[1] if found else None) or found is None:
            raise Rejected("bad_login")
        self._limits.failed_logins.refund(attempt)
        token = _new_token()
        digest, expires_at = _digest(token), time.time() + self._token_seconds
        await self._change(found[0], accounts.add_token, email, found, digest, expires_at)  # it may retire the oldest
        await self._announce()
        return token

    async def log_out(self, token: str) -> None:
        account = await self._change_own(token, accounts.revoke, _digest(token), time.time())
        for session in self._roster.of(account.id):
            if session.digest == _digest(token):
                session.peer.dismiss()
        await self._announce()

    async def holder(self, token: str) -> Known:
        digest, now = _digest(token), time.time()

        def read(connection: Connection) -> tuple[float, Known]:
            account, expires_at = accounts.read_token(connection, digest, now)
            return expires_at, Known(
                account, profiles.read_all(connection, account.id), ratings.read_all(connection, account.id)
            )

        return self._known.find(digest, now) or self._known.add(digest, *await self._database.run(read))

    async def open_session(self, token: str, peer: Peer) -> Session:
        known = await self.holder(token)
        # Transactions end in order, so a revocation that this read missed finds the session on the roster.
        session = Session(
            known.account.id, known.account.name, known.profiles, known.skills, peer=peer, digest=_digest(token)
        )
        self._roster.add(session)
        return session

    async def find(self, name: str) -> Account | None:
        return await self._database.run(accounts.find, name) if name.isprintable() else None

    async def profiles_of(self, account: Account) -> dict[str, bytes]:
        known = self._known.by_id.get(account.id)
        return await self._database.run(profiles.read_all, account.id) if known is None else known.profiles

    def note_results(self, paid: results.Paid, rated: ratings.Rated) -> None:
        for account, game, profile in paid:
            for copy in self._copies(account):
                copy.profiles = {**copy.profiles, game: profile}
        for account, game, skill in rated:
            for copy in self._copies(account):
                copy.skills = {**copy.skills, game: skill}

    def _copies(self, account: int) -> list[Session | Known]:
        known = self._known.by_id.get(account)
        return [*self._roster.of(account), *([] if known is None else [known])]

    def forget(self, account: int) -> None:
        self._known.forget(account)

    async def refresh(self, changed: Collection[int]) -> None:
        """Read accounts again that have changed behind this server's back."""

        def read(connection: Connection, wanted: list[int]) -> dict[int, notices.Present]:
            return {account: notices.present(connection, account) for account in wanted}

        # Transactions end in order, so after this one no read from before the change is still on its way.
        await self._database.run(lambda connection: None)
        for account in changed:
            self._known.forget(account)
        connected = [account for account in changed if self._roster.of(account)]
        for account, present in (await self._database.run(read, connected)).items():
            for session in self._roster.of(account):
                if session.digest in present.digests:
                    session.name, session.profiles, session.skills = present.name, present.profiles, present.skills
                else:
                    session.peer.dismiss()

    async def catch_up(self) -> None:
        """With what other nodes have done to accounts."""
        while news := await self._database.run(notices.read, self._database.node):
            await self.refresh(set(news.values()))
            await self._database.run(notices.strike, list(news))

    async def edit(
        self,
        address: str,
        token: str,
        name: str | None,
        password: str | None,
        profile: tuple[Plugin, Callable[[Any], None]] | None,
    ) -> None:
        digest, hashed = _digest(token), None
        name = None if name is None else _read_name(name)
        if password is not None:
            self._limits.passwords.spend(address)
            hashed = await self.passwords.hash(password)

        def write(connection: Connection) -> tuple[Account, dict[str, bytes]]:
            account = accounts.holder(connection, digest, time.time())
            if name is not None:
                accounts.rename(connection, account, name)
            if hashed is not None:
                accounts.set_password(connection, account, hashed, keep=digest)
            if profile is not None:
                self._profile_editor.change(connection, account.id, *profile)
            return account, profiles.read_all(connection, account.id)

        account, stored = await self._change_own(token, write)
        for session in self._roster.of(account.id):
            session.name, session.profiles = name or account.name, stored
            if hashed is not None and session.digest != digest:
                session.peer.dismiss()
        await self._announce()

    async def remove(self, token: str) -> None:
        account = await self._change_own(token, accounts.remove, _digest(token), time.time())
        for session in self._roster.of(account.id):
            session.peer.dismiss()
        await self._announce()

    async def set_ban(self, account: int, banned: bool, then: Callable[[], object] = lambda: None) -> None:
        """`then` is called once it is stored, before the account's connections are closed."""
        await self._change(account, accounts.set_ban, account, time.time() if banned else None)
        try:
            then()
        finally:
            for session in self._roster.of(account) if banned else ():
                session.peer.dismiss()

    async def banned(self) -> list[Account]:
        return await self._database.run(accounts.banned, MOST_BANS_LISTED)

    async def purge(self) -> None:
        await self._database.run(accounts.purge, time.time())

    async def _change_own(self, token: str, work: Callable[..., T], *arguments: object) -> T:
        return await self._change((await self.holder(token)).account.id, work, *arguments)

    async def _change(self, account: int, work: Callable[..., T], *arguments: object) -> T:
        def write(connection: Connection) -> T:
            if self._database.shared:
                notices.post(connection, self._database.node, [account])
            return work(connection, *arguments)

        try:
            return await self._database.run(write)
        finally:  # a commit that seems to have failed may be stored
            self._known.forget(account)

    async def _announce(self) -> None:
        if self.announce is not None:
            await self.announce()


def _new_token() -> str:
    return secrets.token_urlsafe(32)


def _digest(token: str) -> bytes:
    """256 random bits cannot be guessed, so a quick hash is enough."""
    if not token or not token.isascii():
        raise Rejected("unauthorized")
    return hashlib.sha256(token.encode()).digest()


def _read_name(typed: str) -> str:
    name = unicodedata.normalize("NFC", typed.strip())
    if not 1 <= len(name) <= MAX_NAME or not name.isprintable() or name[0] + name[-1] == "[]":  # as system chat
        raise Rejected("bad_name", limit=MAX_NAME)
    return name


def _is_email(text: str) -> bool:
    return len(text) <= MAX_EMAIL and text.isprintable() and _EMAIL.fullmatch(text) is not None
