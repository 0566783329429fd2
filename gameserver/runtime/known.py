"""Accounts that were seen lately, so that a bot's every request does not cost a transaction."""

from dataclasses import dataclass, field

from gameserver.game.host import Account

MAX_TOKENS = 50_000


@dataclass(slots=True)
class Known:
    account: Account
    profiles: dict[str, bytes]
    skills: dict[str, float]
    tokens: dict[bytes, float] = field(default_factory=dict)  # digest to expiry


class KnownAccounts:
    """Transactions end in the order in which they ran, so a stale read cannot overtake the `forget` of a change."""

    def __init__(self) -> None:
        self.by_id: dict[int, Known] = {}
        self._by_digest: dict[bytes, Known] = {}

    def find(self, digest: bytes, now: float) -> Known | None:
        known = self._by_digest.get(digest)
        return known if known is not None and known.tokens[digest] > now else None

    def add(self, digest: bytes, expires_at: float, new: Known) -> Known:
        if len(self._by_digest) >= MAX_TOKENS:
            self.by_id, self._by_digest = {}, {}
        known = self._by_digest[digest] = self.by_id.setdefault(new.account.id, new)
        known.tokens[digest] = expires_at
        return known

    def forget(self, account: int) -> None:
        if (known := self.by_id.pop(account, None)) is not None:
            for digest in known.tokens:
                del self._by_digest[digest]
