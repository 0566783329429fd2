"""What the hub must ask of its surroundings: which codes are free, and all that concerns other nodes."""

from random import Random
from typing import Protocol

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.codes import MAX_OPEN_ROOMS, CodeSet, draw_code
from gameserver.hub.listing import Listing
from gameserver.hub.no_shows import Turnout


def needs_single_node(plugin: Plugin) -> bool:
    """Whether the game uses a part of the contract that holds only if one node has all its rooms.

    Those are a standing room, a limit on its rooms, and routes that can reach a realtime room's state.
    """
    reaches_rooms = plugin.realtime and plugin.overrides("routes")
    return plugin.has_standing_room or plugin.game.max_rooms is not None or reaches_rooms


class Placement(Protocol):
    def check_code_available(self) -> None:
        """Raise `Rejected` if `take_code` has none to give now."""

    def take_code(self, random: Random) -> str: ...

    def keep_code(self, code: str) -> None:
        """A code that was released is in use again."""

    def release_code(self, code: str) -> None:
        """Its room has closed."""

    def node_for_match(self, plugin: Plugin, preferred: int | None) -> int | None:
        """The other node that is to run a new public match, or None for this one."""

    def report_turnout(self, turnout: Turnout) -> None:
        """Pass it on, if the game's queue is on another node."""

    def list_table(self, listing: Listing) -> None:
        """Tell the other nodes how one of this node's open tables stands now."""

    def unlist_table(self, code: str) -> None:
        """Tell them that it takes nobody here any more."""

    def ask_for_seat(self, node: int, code: str, account: int) -> None:
        """Ask a table's node for a promise. The answer comes to `Hub.note_seat_answer`."""


class LocalPlacement:
    """For a server that runs alone, and so knows the code of every open room."""

    def __init__(self) -> None:
        self.codes = CodeSet()

    def check_code_available(self) -> None:
        if len(self.codes) >= MAX_OPEN_ROOMS:
            raise Rejected("server_full")

    def take_code(self, random: Random) -> str:
        code = draw_code(random, self.codes)
        self.codes.add(code)
        return code

    def keep_code(self, code: str) -> None:
        self.codes.add(code)

    def release_code(self, code: str) -> None:
        self.codes.discard(code)

    def node_for_match(self, plugin: Plugin, preferred: int | None) -> None:
        return None

    def report_turnout(self, turnout: Turnout) -> None:
        """Every queue is here."""

    def list_table(self, listing: Listing) -> None:
        """There is no other node."""

    def unlist_table(self, code: str) -> None:
        """There is no other node."""

    def ask_for_seat(self, node: int, code: str, account: int) -> None:
        raise AssertionError("Every table is here")
