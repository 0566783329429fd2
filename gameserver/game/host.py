"""What the server offers to a game's HTTP routes."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import msgspec

if TYPE_CHECKING:
    from aiohttp.web import Request

T = TypeVar("T")


class Account(msgspec.Struct, frozen=True):
    id: int
    name: str
    email: str | None
    """None for a guest or a bot."""


class Standing(msgspec.Struct):
    """One seat's line in a result."""

    account: int | None
    name: str
    place: int
    rewards: dict[str, int | None]
    quit: bool


class Run(msgspec.Struct, frozen=True):
    """A finished run of a standing room. Times are Unix seconds."""

    number: int
    options: Any
    started_at: float
    ended_at: float


class LiveRoom(Protocol):
    """A realtime room as it is now. Do not keep it across an `await`: ask for it again."""

    @property
    def code(self) -> str: ...

    @property
    def run(self) -> int | None:
        """The number of the standing room's run; None in any other room."""

    @property
    def phase(self) -> str:
        """`lobby`, `playing` or `finished`."""

    @property
    def ticking(self) -> bool:
        """False also during a pause, and while it waits for its players after a restart."""

    @property
    def state(self) -> Any:
        """None in the lobby. A change to it is saved with the next checkpoint."""

    @property
    def tick(self) -> int: ...

    @property
    def started_at(self) -> float:
        """The Unix time of tick 0. It moves later whenever the room stands still."""

    @property
    def accounts(self) -> Sequence[int | None]:
        """Each seat's account id; None for a bot."""

    def spectator_entities(self) -> dict[str, dict[str, Any]]:
        """What a spectator's socket is shown now, as JSON values. Unlike `state`, it keeps to `spectator_delay`."""

    def has_removed(self, account: int) -> bool:
        """Whether the operator has taken this account out of the room, so that it cannot enter again."""

    def enter(self) -> int:
        """The seat of the player that the room was asked for, who is given one if need be."""

    def wait_for(self, seat: int) -> float:
        """Seconds until the seat's waiting input is applied; 0 if it has none."""

    def submit(self, seat: int, sent: Any) -> None:
        """Give the seat's input for the next tick."""


class Host(Protocol):
    """Accounts, and the calling game's profiles. Each method raises `Rejected` to refuse.

    Those that take a request read the caller's token from it, or charge its address's rate limit. Where there is
    a `token` argument, it stands in for the request's bearer token.
    """

    async def sign_up(self, request: "Request", name: str, email: str, password: str) -> Account: ...

    async def log_in(self, request: "Request", email: str, password: str) -> str:
        """A new token."""

    async def log_out(self, request: "Request") -> None:
        """Revoke the caller's token and close the sockets that signed in with it."""

    async def add_bot(self, request: "Request", name: str, profile: Callable[[Any], None]) -> tuple[Account, str]:
        """An account with a unique name and no password, and its one token. `profile` sets up its argument."""

    async def as_operator(self, request: "Request", work: Callable[["Request"], Awaitable[T]]) -> T:
        """Do the work only if the request has the operator's token. All but a GET goes in the operator's log."""

    async def add_bots(self, bots: Mapping[str, Callable[[Any], None]]) -> list[tuple[Account, str]]:
        """The operator's `add_bot`, with no limit: a `profile` for each name. A refusal adds none, and has `name`."""

    async def replace_token(self, account: int) -> tuple[Account, str]:
        """For the operator: revoke all of the account's tokens, close its sockets, and give it a new token."""

    async def caller(self, request: "Request", token: str | None = None) -> Account: ...

    def address(self, request: "Request") -> str:
        """What to count the request's sender by, for a limit of the game's own."""

    def url(self, request: "Request") -> str:
        """The server's address as the caller reached it, such as `https://example.com/play`."""

    async def find(self, name: str) -> Account | None:
        """The registered account of that name, in any case."""

    async def profile(self, account: Account) -> Any:
        """An instance of the game's `profile_type`. Changes to it are not stored. Refuses with `bad_profile`."""

    async def edit(
        self,
        request: "Request",
        *,
        token: str | None = None,
        name: str | None = None,
        password: str | None = None,
        profile: Callable[[Any], None] | None = None,
    ) -> None:
        """Change the caller's account, all or nothing. `profile` changes its argument, or raises `Rejected`."""

    async def remove(self, request: "Request") -> None:
        """Delete the caller's account with its tokens and profiles."""

    async def members(self) -> list[tuple[Account, Any]]:
        """Every account that has a readable profile in this game and no ban, with that profile. Keep it: it is slow."""

    async def banned(self, accounts: Iterable[int]) -> set[int]:
        """Those of these account ids that are banned now, to be left out of a leaderboard."""

    async def room(self, request: "Request", code: str | None = None, player: Account | None = None) -> LiveRoom:
        """This realtime game's room of that code, or without one its standing room."""

    async def save_schedule(self) -> None:
        """Store the notes of the game's `Schedule` and apply it to the run. Ask for `room` before you change them."""

    async def runs(
        self, *, options: Any = None, before: int | None = None, limit: int = 50, offset: int = 0
    ) -> tuple[int, list[Run]]:
        """How many finished runs had these options and a number below `before`, and a page of them, newest first."""

    async def standings(self, run: int) -> list[Standing]:
        """The result of a finished run, in seat order, with the names that the players had in it."""

    async def result(self, code: str, player: Account) -> list[Standing]:
        """The result of the player's last realtime match in a room of that code, which may have closed. Else empty."""

    def text(self, code: str, /, **fields: object) -> str:
        """An entry of the game's `texts`, in the server's language."""
