"""What every kind of game declares: its name, seats, options, texts, profiles and routes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec

from gameserver.game.host import Host
from gameserver.game.policy import Policy

if TYPE_CHECKING:
    from aiohttp.web import AbstractRouteDef


class Nothing(msgspec.Struct):
    """The options, the loadout or the profile of a game that has none."""


class Outcome(msgspec.Struct, frozen=True):
    """How a match ended for one player."""

    place: int
    rewards: Mapping[str, int | None]
    seconds: float
    options: Any = None
    run: int | None = None
    """The match's number, if it was a run of the standing room."""


class Game:
    """One instance serves every room, so it keeps no state of its own."""

    name: ClassVar[str]
    min_players: ClassVar[int]
    max_players: ClassVar[int]

    title: ClassVar[str] = ""
    """What the web pages call it, if not its name. They describe it by the first line of the class's docstring."""

    version: ClassVar[int] = 1
    """Raise it when stored matches would no longer replay the same: they then go through `migrate_state`."""

    min_humans: ClassVar[int] = 1
    """A public match is cancelled when fewer humans than this remain among the bots that replaced the rest."""

    max_rooms: int | None = None
    """For a game whose rooms are costly: how many may be open at once. A new one then displaces a deserted one."""

    options_type: ClassVar[type[msgspec.Struct]] = Nothing
    """What `create_game` and `search_game` accept as `options`, and rules read as `ctx.options`."""

    loadout_type: ClassVar[type[msgspec.Struct]] = Nothing
    """What each player may bring in secret, such as a deck. Rules read `ctx.loadouts`. Every field needs a default."""

    profile_type: ClassVar[type[msgspec.Struct]] = Nothing
    """What the server keeps for each account in this game. Every field needs a default."""

    profile_version: ClassVar[int] = 1
    """Raise it when stored profiles need `migrate_profile`."""

    texts: ClassVar[Mapping[str, Mapping[str, str]]] = {}
    """Language, then code, to a text with `{field}` places. Entries may replace the core's."""

    origins: ClassVar[Sequence[str]] = ()
    """Where the game's own web clients are hosted. Allowed by CORS unless the operator lists origins."""

    def check_options(self, options: Any) -> None:
        """Raise `Rejected` to refuse options that their type alone lets through."""

    def check_loadout(self, loadout: Any) -> None:
        """The same for a loadout."""

    def room_policy(self, options: Any, default: Policy, *, public: bool) -> Policy:
        """What happens when, in a room with these options. It is asked as they are set, and stored with the room."""
        return default

    def chat_audience(self, state: Any, seat: int) -> Sequence[int] | None:
        """Who hears this seat now, beside itself. None is everybody, and an empty list refuses the line."""
        return None

    def rewards(self, state: Any, seat: int) -> Mapping[str, int | None]:
        """What a seat has earned. Shown in its `leaderboard` row, and handed to `settle` at the end."""
        return {}

    def player_info(self, profile: Any, *, own: bool, is_ai: bool) -> Mapping[str, object]:
        """More fields for a seat's entry in `players`. `own` is true in the copy sent to that seat."""
        return {}

    def settle(self, profile: Any, outcome: Outcome) -> None:
        """Change a player's profile after a match. Takes effect exactly once, in the transaction of the result."""

    def take_stake(self, profile: Any, options: Any, loadout: Any) -> int:
        """Take a buy-in out of the profile of a player who sits down, or raise `Rejected`. Rules read `ctx.stakes`."""
        raise NotImplementedError

    def stake_value(self, state: Any, seat: int) -> int:
        """What the seat would get if the table closed now, with its share of a pot. Without an override, its stake."""
        raise NotImplementedError

    def return_stake(self, profile: Any, amount: int) -> None:
        """Put a stake's value back. Takes effect exactly once for each stake, however its seat ends."""
        raise NotImplementedError

    def migrate_state(self, stored: Any, version: int) -> Any:
        """The state of a running match that an older `version` stored, from plain dicts and lists or `dump`'s bytes.

        Without an override, such a match is set aside.
        """
        raise NotImplementedError

    def migrate_profile(self, stored: dict[str, Any], version: int) -> Any:
        """A `profile_type` from a profile that an older `profile_version` stored, as plain dicts and lists."""
        raise NotImplementedError

    def routes(self, host: Host) -> "Iterable[AbstractRouteDef]":
        """aiohttp routes to serve. A handler that raises `Rejected` answers with a JSON error."""
        return ()

    def refusal_fields(self, code: str) -> Mapping[str, object]:
        """More fields for the refusals on those routes, including the core's for a size or a rate."""
        return {}
