"""What a channel has heard and prepared during one command or run of ticks. It is thrown away if that is undone."""

from dataclasses import dataclass, field

from gameserver.adapters.protocol2.document import Keys
from gameserver.adapters.session import Message, Session
from gameserver.game.announcements import Audience
from gameserver.hub.batch import Farewell
from gameserver.rooms.reasons import Reason


@dataclass(slots=True)
class Step:
    changes_room: bool = False
    """It may have changed more than a move does."""
    ends_match: bool = False
    ticked: bool = False
    said: list[tuple[Audience, Message]] = field(default_factory=list)
    """Lines of chat and events of the game."""
    gone: dict[int, Reason] = field(default_factory=dict)
    """By account."""
    had_lasting_seats: set[int] = field(default_factory=set)
    """Of those accounts."""

    messages: list[tuple[Session, Message]] = field(default_factory=list)
    snapshots: list[tuple[Session, bytes]] = field(default_factory=list)
    greeted: list[tuple[Session, int | None, Keys]] = field(default_factory=list)
    """Each newcomer, its account unless it watches, and the whole document."""
    leaving: list[Session] = field(default_factory=list)
    farewells: list[Farewell] = field(default_factory=list)
