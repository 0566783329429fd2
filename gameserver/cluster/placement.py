"""What this node knows of the others, and the choices that follow: codes for new rooms, and nodes for new matches."""

from collections.abc import Mapping
from random import Random

from gameserver.cluster.messages import About, AskForSeat, ListTable, ReportTurnout, UnlistTable
from gameserver.cluster.peers import Peers
from gameserver.cluster.versions import options_digest
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.codes import MAX_OPEN_ROOMS
from gameserver.hub.listing import Listing
from gameserver.hub.no_shows import Turnout
from gameserver.hub.placement import needs_single_node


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
        self.single_node_games = [name for name, plugin in plugins.items() if needs_single_node(plugin)]
        self._plugins = plugins
        self._options = {name: options_digest(plugin) for name, plugin in plugins.items()}
        self._peers = peers

    def about(self, standing: dict[str, str], *, full: bool) -> About:
        """What this node says of itself."""
        plugins, own = self._plugins, self._peers.node
        return About(
            {name: plugin.game.version for name, plugin in plugins.items()},
            standing,
            self._peers.linked,
            full,
            migrates=[name for name, plugin in plugins.items() if plugin.overrides("migrate_state")],
            held_elsewhere=[name for name in self.single_node_games if self.holders.get(name) != own],
            options=self._options,
        )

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
        if about is None or about.full or needs_single_node(plugin):
            return None
        # This node has read the players' options, loadouts and profiles, and the other must read them alike.
        theirs = about.games.get(plugin.name), about.options.get(plugin.name)
        return preferred if theirs == (plugin.game.version, self._options[plugin.name]) else None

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
