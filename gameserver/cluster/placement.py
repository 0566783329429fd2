"""What this node knows of the others, and the choices that follow: codes for new rooms, and nodes for new matches."""

from collections.abc import Mapping
from random import Random

from gameserver.cluster.messages import About, AskForSeat, ListTable, ReportTurnout, UnlistTable
from gameserver.cluster.peers import Peers
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.codes import MAX_OPEN_ROOMS
from gameserver.hub.listing import Listing
from gameserver.hub.no_shows import Turnout


def needs_single_node(plugin: Plugin) -> bool:
    """Whether the game uses a part of the contract that holds only if one node has all its rooms.

    Those are a standing room, a limit on its rooms, and routes that can reach a realtime room's state.
    """
    reaches_rooms = plugin.realtime and plugin.overrides("routes")
    return plugin.has_standing_room or plugin.game.max_rooms is not None or reaches_rooms


class ClusterPlacement:
    """Implements `Placement`. `Membership` keeps it up to date."""

    def __init__(self, plugins: Mapping[str, Plugin], peers: Peers) -> None:
        self.others: dict[int, About] = {}
        self.holders: dict[str, int | None] = {}
        """By game, the node that has its queues."""
        self.spare_codes: list[str] = []
        """This node has claimed them ahead, so that a new room waits for no query."""
        self.open_rooms = 0
        """On all nodes and asleep, as last counted."""
        self._plugins = plugins
        self._peers = peers

    @property
    def versions(self) -> dict[str, int]:
        """Of this node's games."""
        return {name: plugin.game.version for name, plugin in self._plugins.items()}

    def check_code_available(self) -> None:
        if self.open_rooms >= MAX_OPEN_ROOMS:
            raise Rejected("server_full")
        if not self.spare_codes:
            raise Rejected("unavailable")

    def take_code(self, random: Random) -> str:
        return self.spare_codes.pop()

    def keep_code(self, code: str) -> None:
        """The claim on a code is stored, and changes with the commit."""

    def release_code(self, code: str) -> None:
        """The claim on a code is stored, and changes with the commit."""

    def node_for_match(self, plugin: Plugin, preferred: int | None) -> int | None:
        about = None if preferred is None else self.others.get(preferred)
        can_run_it = about is not None and about.games == self.versions and not about.full
        return preferred if can_run_it and not needs_single_node(plugin) else None

    def report_turnout(self, turnout: Turnout) -> None:
        holder = self.holders.get(turnout.game)
        if holder is not None and holder != self._peers.node:
            self._peers.tell(holder, ReportTurnout(turnout))

    def list_table(self, listing: Listing) -> None:
        self._peers.tell_all(ListTable(listing))

    def unlist_table(self, code: str) -> None:
        self._peers.tell_all(UnlistTable(code))

    def ask_for_seat(self, node: int, code: str, account: int) -> None:
        self._peers.tell(node, AskForSeat(code, account))
