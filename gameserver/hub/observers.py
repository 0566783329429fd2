"""How an adapter follows a room from outside it."""

from typing import TYPE_CHECKING, Protocol

from gameserver.rooms.events import Event

if TYPE_CHECKING:
    from gameserver.hub.hosted_room import HostedRoom


class Observer(Protocol):
    """A room stays awake while it has one."""

    @property
    def spectators(self) -> int:
        """How many people watch through it."""

    def notify(self, event: Event) -> None:
        """Prepare what the event calls for, and send nothing yet. An exception here undoes the command."""

    def commit(self) -> None:
        """The command has taken place."""

    def roll_back(self) -> None:
        """The command has been undone."""

    def abandon(self) -> None:
        """The room has been set aside. Its state must not be read."""

    def follow(self, next_run: "HostedRoom | None", now: float) -> None:
        """The standing room's run has closed. If another has begun, those who were there move on to it."""

    def heard_within(self, seconds: float) -> bool:
        """False if a move that a player sent that long ago may still be on its way."""


class Observers:
    __slots__ = ("all", "muted")

    def __init__(self) -> None:
        self.all: tuple[Observer, ...] = ()
        self.muted = False
        """True while the room is rebuilt from its journal."""

    def add(self, observer: Observer) -> None:
        self.all = (*self.all, observer)

    def remove(self, observer: Observer) -> None:
        self.all = tuple(other for other in self.all if other is not observer)

    def notify(self, event: Event) -> None:
        if not self.muted:
            for observer in self.all:
                observer.notify(event)
