"""What happens when, in a room. Private, public and standing rooms are three values of it, which a game may change."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from gameserver.game.faults import PluginError
from gameserver.game.plugin import Plugin
from gameserver.game.policy import Policy, checked_policy
from gameserver.game.realtime import RealtimeGame
from gameserver.rooms.timing import Timing

RoomKind = Literal["private", "public", "standing"]
PolicyKind = Literal[RoomKind, "arranged", "tournament"]
"""The last two are private rooms that the server opens for given players."""

PUBLIC_TIMEOUTS = 3
PUBLIC_IDLE_SECONDS = 90


class RoomPolicy(Policy, frozen=True, kw_only=True):
    """A game's `Policy`, with the fields that only the core sets.

    It is stored with its room. So add fields only with defaults, and never change a default.
    """

    has_leader: bool = False
    """The longest-standing player adds bots and starts the match."""

    reserves_seats: bool = False
    """The match starts when all who were invited have come, or when their time to join is up.

    Only they may sit, unless it is an open table. That starts as soon as it has enough players.
    """

    frees_absent_seats: bool = False
    """When the room is full, a newcomer takes the place of the player who has been away longest."""

    max_idle_seconds: float | None = None
    """After this long without an input, a connected player has left a realtime match."""

    bot_replaces_leaver: bool = False
    """Otherwise the game takes the seat out of the match, or if it cannot, the match ends."""

    leaving_is_quitting: bool = True
    """A player who leaves before earning a place gets no reward."""

    fewest_players: int = 1
    """The match is cancelled when fewer humans than this remain."""

    fewest_original_seats: int = 0
    """It is also cancelled when fewer seats than this are held by humans, or by the bots that the leader added."""

    lingers: bool = True
    """A finished room closes by itself after a while."""

    rated: bool = False

    absence_forfeits: bool = False
    """An arranged match is lost by whoever has not come when the wait is over, or abandons it on their own turn."""


def default_policy(plugin: Plugin, kind: PolicyKind, timing: Timing) -> RoomPolicy:
    """What a room of that kind does, unless its game wants otherwise."""
    game = plugin.game
    if kind == "standing":
        return RoomPolicy(
            pausable=False,
            clock_runs_when_away=True,
            abandon_seconds=None,
            open_table=True,
            frees_absent_seats=True,
            leaving_is_quitting=False,
            fewest_players=0,
            lingers=False,
        )
    if kind == "public":
        return RoomPolicy(
            pausable=False,
            return_seconds=0,
            max_timeouts=PUBLIC_TIMEOUTS,
            bot_covers=True,
            abandon_seconds=timing.abandon,
            reserves_seats=True,
            max_idle_seconds=PUBLIC_IDLE_SECONDS,
            bot_replaces_leaver=True,
            fewest_players=max(1, game.min_humans),
            rated=True,
        )
    if kind == "tournament":
        return RoomPolicy(
            pausable=False,
            return_seconds=timing.grace if plugin.realtime else None,
            max_timeouts=PUBLIC_TIMEOUTS,
            bots=False,
            clock_runs_when_away=True,
            abandon_seconds=timing.abandon,
            max_idle_seconds=PUBLIC_IDLE_SECONDS,
        )
    private = RoomPolicy(has_leader=True, abandon_seconds=timing.abandon)
    if isinstance(game, RealtimeGame):
        return replace(private, open_table=game.late_join)
    return replace(
        private, bot_replaces_leaver=not plugin.overrides("on_leave"), fewest_original_seats=game.min_players
    )


def choose_policy(plugin: Plugin, options: bytes, kind: PolicyKind, timing: Timing) -> RoomPolicy:
    """The policy of a new room. This runs game code, which may raise anything."""
    policy = _as_the_game_wants(plugin, options, kind, timing)
    if kind == "arranged":
        return replace(policy, has_leader=False)
    if kind != "tournament":
        return policy
    # Whatever the game wants, a round must not wait for ever, and only the two entrants play.
    return replace(
        policy,
        pausable=False,
        bots=False,
        bot_covers=False,
        clock_runs_when_away=True,
        abandon_seconds=policy.abandon_seconds or timing.abandon,
        fewest_to_continue=2,
        leaving_is_quitting=True,
        absence_forfeits=True,
    )


def _as_the_game_wants(plugin: Plugin, options: bytes, kind: PolicyKind, timing: Timing) -> RoomPolicy:
    default = default_policy(plugin, kind, timing)
    if not plugin.overrides("room_policy"):
        return default
    offered = Policy(**{field: getattr(default, field) for field in Policy.__struct_fields__})
    public = kind in ("public", "standing")
    chosen = checked_policy(plugin.game.room_policy(plugin.options(options), offered, public=public))
    policy = replace(default, **msgspec.structs.asdict(chosen))
    if kind == "standing":
        policy = replace(policy, open_table=True)
    return _with_consequences(plugin, policy)


def _with_consequences(plugin: Plugin, policy: RoomPolicy) -> RoomPolicy:
    if policy.secret_turns and not plugin.realtime:
        # Otherwise a player who is put out for idling would be known to have had turns.
        policy = replace(policy, max_timeouts=None)
    if policy.max_timeouts is None:
        policy = replace(policy, max_idle_seconds=None)
    if not policy.bots:
        policy = replace(policy, bot_covers=False, bot_replaces_leaver=False)
    if not policy.open_table:
        return policy
    if not (plugin.overrides("on_join") and plugin.overrides("on_leave")):
        raise PluginError("room_policy gave open_table=True, which needs on_join and on_leave")
    return replace(
        policy,
        bot_replaces_leaver=False,
        # A private realtime room is an open table by default, and those who leave one have always counted as quitters.
        leaving_is_quitting=plugin.realtime and policy.has_leader,
        fewest_players=min(1, policy.fewest_players),
        fewest_original_seats=0,
        rated=False,
    )
