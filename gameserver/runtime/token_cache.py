"""Keeps the accounts of tokens that were used lately, so that a bot's requests do not each read the database."""

from dataclasses import dataclass, field

from gameserver.adapters.notices import Sanction
from gameserver.game.host import Account

MAX_TOKENS = 50_000
MAX_CHANGES = 50_000


@dataclass(slots=True)
class CachedAccount:
    account: Account
    profiles: dict[str, bytes]
    skills: dict[str, float]
    mute: Sanction | None = None
    tokens: dict[bytes, float] = field(default_factory=dict)  # each digest's expiry


class TokenCache:
    """Reads and writes have separate connections, so a read from before a change can arrive after that change.

    The cache therefore numbers the changes. Note `version` before a read, and ask `changed_since` before using it.
    """

    def __init__(self) -> None:
        self.version = 0
        self._by_account: dict[int, CachedAccount] = {}
        self._by_digest: dict[bytes, CachedAccount] = {}
        # The version at each account's last change. An account that is missing has not changed since `_cleared_at`.
        self._changed_at: dict[int, int] = {}
        self._cleared_at = 0

    def by_token(self, digest: bytes, now: float) -> CachedAccount | None:
        cached = self._by_digest.get(digest)
        return cached if cached is not None and cached.tokens[digest] > now else None

    def by_account(self, account: int) -> CachedAccount | None:
        return self._by_account.get(account)

    def add(self, digest: bytes, expires_at: float, new: CachedAccount) -> CachedAccount:
        """Give the account's one entry, which another of its tokens may have added already."""
        if len(self._by_digest) >= MAX_TOKENS:
            self._by_account.clear()
            self._by_digest.clear()
        cached = self._by_account.setdefault(new.account.id, new)
        cached.tokens[digest] = expires_at
        self._by_digest[digest] = cached
        return cached

    def changed_since(self, account: int, version: int) -> bool:
        return self._changed_at.get(account, self._cleared_at) > version

    def note_change(self, account: int) -> None:
        """For a caller that brings the account's entry up to date by itself."""
        if len(self._changed_at) >= MAX_CHANGES:
            self._changed_at.clear()
            self._cleared_at = self.version
        self.version += 1
        self._changed_at[account] = self.version

    def forget(self, account: int) -> None:
        self.note_change(account)
        cached = self._by_account.pop(account, None)
        if cached is not None:
            for digest in cached.tokens:
                del self._by_digest[digest]
