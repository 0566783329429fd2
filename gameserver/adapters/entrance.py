"""The way into a room or a queue, which is the same in both protocols: the choice of a game, and its stake."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from msgspec.json import encode

from gameserver.adapters.outbox import Outbox
from gameserver.adapters.seating import check_not_removed
from gameserver.adapters.session import Session
from gameserver.adapters.stake_terms import StakeTerms
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.game.texts import Texts
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.hub import Hub
from gameserver.hub.queue import Search


class GameChoice(Protocol):
    """The argument of `create_game` or `search_game`."""

    @property
    def game(self) -> str | None: ...

    @property
    def options(self) -> dict[str, Any] | None: ...

    @property
    def loadout(self) -> dict[str, Any] | None: ...


class Chosen(NamedTuple):
    plugin: Plugin
    options: bytes
    loadout: bytes | None


class _SearchReplies:
    """Tells a session how its search has ended."""

    __slots__ = ("_outbox", "_session")

    def __init__(self, session: Session, outbox: Outbox) -> None:
        self._session, self._outbox = session, outbox

    def match_found(self, code: str) -> None:
        self._session.search, self._session.found = None, code
        self._outbox.send(self._session, "found_game", encode({"code": code}))

    def search_replaced(self) -> None:
        self._session.search = None
        self._outbox.send(self._session, "stop_searching")


def plugin_named(plugins: Mapping[str, Plugin], typed: str) -> Plugin:
    """Raises `Rejected`."""
    name = typed.strip().lower()
    if name not in plugins:
        raise Rejected("unknown_game", game=name[:40], games=", ".join(plugins))
    return plugins[name]


class Entrance:
    """Each method raises `Rejected` to refuse."""

    def __init__(self, hub: Hub, outbox: Outbox, plugins: Mapping[str, Plugin], default_game: str) -> None:
        self.plugins = plugins
        self._hub = hub
        self._outbox = outbox
        self._default_game = default_game

    @property
    def default_texts(self) -> Texts:
        plugin = self.plugins.get(self._default_game)
        return Texts({}, "en") if plugin is None else plugin.texts

    def game_of(self, choice: GameChoice) -> Plugin:
        return plugin_named(self.plugins, self._default_game if choice.game is None else choice.game)

    def read_choice(self, session: Session, choice: GameChoice, *, searching: bool) -> Chosen:
        plugin = self.game_of(choice)
        plugin.profiles.check(session.profiles.get(plugin.name))
        if searching and plugin.has_standing_room and choice.options:
            raise Rejected("bad_options", cause=f"the standing room of {plugin.name} chooses its own")
        return Chosen(plugin, plugin.read_options(choice.options), plugin.read_loadout(choice.loadout))

    # Searching

    def search(self, session: Session, choice: GameChoice, now: float, move_on: Callable[[], None]) -> None:
        """`move_on` is called once nothing can refuse the search any more."""
        plugin, options, loadout = self.read_choice(session, choice, searching=True)
        replies = _SearchReplies(session, self._outbox)
        if plugin.has_standing_room:
            standing = self._hub.standing_room(plugin.name)
            check_not_removed(standing, session.account)
            move_on()
            session.loadout = loadout
            replies.match_found(standing.code)
            return
        policy = self._hub.check_search(plugin, options, session.claimant, now)
        move_on()
        session.loadout = loadout
        skill = session.skills.get(plugin.name, 0)
        session.search = Search(
            plugin, options, policy, session.account, skill, session.node, replies, party=session.party
        )
        self._hub.search(session.search, now)

    def stop_searching(self, session: Session) -> None:
        if session.search is None:
            raise Rejected("not_searching")
        self._hub.stop_search(session.search)
        session.search = None

    # Joining

    def room_to_join(self, session: Session, code: str) -> HostedRoom:
        if code == session.found and not self._hub.holds(code):
            raise Rejected("seat_expired")
        return self._hub.find(code)

    def prepare_join(
        self, session: Session, hosted: HostedRoom, given: dict[str, Any] | None, now: float
    ) -> bytes | None:
        """Gives the loadout."""
        check_not_removed(hosted, session.account)
        loadout = hosted.plugin.read_loadout(given) or (session.loadout if hosted.code == session.found else None)
        if hosted.room.seats.held_by(session.account) is None:
            hosted.plugin.profiles.check(session.profiles.get(hosted.plugin.name))
        self._hub.prepare_join(hosted, session.claimant, now)
        return loadout

    # Stakes. Each of these gives what must be taken first, if anything, and refuses as the event itself would.

    def terms_to_choose(
        self, session: Session, choice: GameChoice, now: float, *, searching: bool
    ) -> StakeTerms | None:
        # The players of a party have paid in their lobby, and get that back before they pay for the match.
        if not self.game_of(choice).takes_stakes or session.party:
            return None
        plugin, options, loadout = self.read_choice(session, choice, searching=searching)
        if not searching:
            return StakeTerms(plugin, options, loadout)
        if not plugin.has_standing_room:
            self._hub.check_search(plugin, options, session.claimant, now)
            return StakeTerms(plugin, options, loadout, is_dry_run=True)
        standing = self._hub.standing_room(plugin.name).room
        if standing.seats.held_by(session.account) is not None:
            return None
        return StakeTerms(plugin, standing.record.options, loadout, is_dry_run=True)

    def terms_to_join(
        self, session: Session, hosted: HostedRoom, given: dict[str, Any] | None, now: float
    ) -> StakeTerms | None:
        if not hosted.plugin.takes_stakes:
            return None
        loadout = self.prepare_join(session, hosted, given, now)
        seats, number = hosted.room.seats, hosted.room.seats.number_of(session.account)
        if seats.held_by(session.account) is not None:
            return None
        if loadout is None and number is not None:
            # A player who comes back to an open table without a loadout plays with their old one.
            loadout = seats[number].loadout
        self._hub.keep_awake(hosted.code, now)
        return StakeTerms(hosted.plugin, hosted.room.record.options, loadout, hosted.code)
