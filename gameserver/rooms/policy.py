"""What happens when, in a room. Private, public and standing rooms are three values of it."""

from typing import Literal

import msgspec

from gameserver.game.plugin import Plugin
from gameserver.game.realtime import RealtimeGame
from gameserver.rooms.timing import Timing

RoomKind = Literal["private", "public", "standing"]

PUBLIC_TIMEOUTS = 3
PUBLIC_IDLE_SECONDS = 90


class Policy(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """It is stored with its room. So add fields only with defaults, and never change a default."""

    has_leader: bool = False
    """The longest-standing player adds bots and starts the match."""

    reserves_seats: bool = False
    """Only invited accounts may sit. The match starts when all have come, or when their time to join is up."""

    open_table: bool = False
    """Players may join the running match, also after leaving it."""

    frees_absent_seats: bool = False
    """When the room is full, a newcomer takes the place of the player who has been away longest."""

    pausable: bool = False

    clock_runs_when_away: bool = False
    """Match time runs on with nobody there, and waits for nobody after a restart."""

    absence_forfeits_seat: bool = False
    """A player who is away from the match with no excuse has left it. In a lobby that always holds."""

    max_timeouts: int | None = None
    """After this many expired turns in a row, a player has left."""

    max_idle_seconds: float | None = None
    """After this long without an input, a connected player has left a realtime match."""

    bot_replaces_leaver: bool = False
    """Otherwise the game takes the seat out of the match."""

    leaving_is_quitting: bool = True
    """A player who leaves before earning a place gets no reward."""

    fewest_players: int = 1
    """The match is cancelled when fewer humans than this remain."""

    fewest_original_seats: int = 0
    """It is also cancelled when fewer seats than this are held by humans, or by the bots that the leader added."""

    abandon_seconds: float | None = None
    """The room closes when no human has joined or moved for this long."""

    rated: bool = False


def default_policy(plugin: Plugin, kind: RoomKind, timing: Timing) -> Policy:
    """The one place where the kind of a room decides anything."""
    game = plugin.game
    if kind == "standing":
        return Policy(
            open_table=True,
            frees_absent_seats=True,
            clock_runs_when_away=True,
            leaving_is_quitting=False,
            fewest_players=0,
        )
    if kind == "public":
        return Policy(
            reserves_seats=True,
            absence_forfeits_seat=True,
            max_timeouts=PUBLIC_TIMEOUTS,
            max_idle_seconds=PUBLIC_IDLE_SECONDS,
            bot_replaces_leaver=True,
            fewest_players=max(1, game.min_humans),
            abandon_seconds=timing.abandon,
            rated=True,
        )
    private = Policy(has_leader=True, pausable=True, abandon_seconds=timing.abandon)
    if isinstance(game, RealtimeGame):
        return msgspec.structs.replace(private, open_table=game.late_join)
    return msgspec.structs.replace(
        private, bot_replaces_leaver=not plugin.overrides("on_leave"), fewest_original_seats=game.min_players
    )
