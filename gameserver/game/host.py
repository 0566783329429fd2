"""What the server offers to a game's HTTP routes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

if TYPE_CHECKING:
    from aiohttp.web import Request


class Account(msgspec.Struct, frozen=True):
    id: int
    name: str
    email: str | None
    """None for a guest."""


class Host(Protocol):
    """Accounts, and the calling game's profiles. Each method raises `Rejected` to refuse.

    Those that take a request read the caller's bearer token from it, or charge its address's rate limit.
    """

    async def sign_up(self, request: "Request", name: str, email: str, password: str) -> Account: ...

    async def log_in(self, request: "Request", email: str, password: str) -> str:
        """A new token."""

    async def log_out(self, request: "Request") -> None:
        """Revoke the caller's token and close the sockets that signed in with it."""

    async def caller(self, request: "Request") -> Account: ...

    async def find(self, name: str) -> Account | None:
        """The registered account of that name, in any case."""

    async def profile(self, account: Account) -> Any:
        """An instance of the game's `profile_type`. Changes to it are not stored."""

    async def edit(
        self,
        request: "Request",
        *,
        name: str | None = None,
        password: str | None = None,
        profile: Callable[[Any], None] | None = None,
    ) -> None:
        """Change the caller's account, all or nothing. `profile` changes its argument, or raises `Rejected`."""

    async def remove(self, request: "Request") -> None:
        """Delete the caller's account with its tokens and profiles."""

    def text(self, code: str, /, **fields: object) -> str:
        """An entry of the game's `texts`, in the server's language."""
