"""What a channel has heard and prepared during one command or run of ticks. It is thrown away if that is undone."""

import msgspec

from gameserver.adapters.protocol2.document import Keys
from gameserver.adapters.protocol2.follower import Follower
from gameserver.adapters.session import Message, Session
from gameserver.adapters.views import SplitView
from gameserver.game.announcements import Audience
from gameserver.hub.batch import Farewell
from gameserver.rooms.reasons import Reason


class Step(msgspec.Struct, gc=False):
    changes_room: bool = False
    """It may have changed more than a move does."""
    ends_match: bool = False
    ticked: bool = False
    said: list[tuple[Audience, Message]] = []
    """Lines of chat and events of the game."""
    gone: dict[int, Reason] = {}
    """By account."""
    had_lasting_seats: set[int] = set()
    """Of those accounts."""

    updates: list[tuple[Follower, Keys, SplitView, list[Session], list[Message]]] = []
    """For each that stays and has news: the keys that may have changed, the view, and who is sent which messages."""
    messages: list[tuple[Session, Message]] = []
    greeted: list[tuple[Session, int | None, Keys]] = []
    """Each newcomer, its account unless it watches, and the whole document."""
    leaving: list[Session] = []
    farewells: list[Farewell] = []
