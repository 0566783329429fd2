"""Puts together the parts of HTTP play that outlast one event, or that look beyond one room."""

from collections.abc import Awaitable, Callable

from gameserver.runtime.cluster import EventSink
from gameserver.runtime.core import Core
from gameserver.runtime.http_searches import HttpSearches
from gameserver.runtime.lookout import Lookout
from gameserver.runtime.other_nodes import OtherNodes
from gameserver.runtime.own_rooms import OwnRooms
from gameserver.runtime.turn_polls import TurnPolls


class HttpPlay:
    def __init__(
        self,
        core: Core,
        events: EventSink,
        others: OtherNodes,
        wake: Callable[[str], Awaitable[None]],
        visit_seconds: float,
    ) -> None:
        self.lookout = Lookout(core)
        self.own_rooms = OwnRooms(core, self.lookout, others, wake)
        self.polls = TurnPolls(core, events, self.lookout, others, self.own_rooms)
        self.searches = HttpSearches(core, events, others, visit_seconds)
