"""How an adapter follows a room from outside it."""

from typing import TYPE_CHECKING, Protocol

from gameserver.rooms.commands import Command
from gameserver.rooms.events import Event

if TYPE_CHECKING:
    from gameserver.hub.hosted_room import HostedRoom


class Observer(Protocol):
    @property
    def keeps_awake(self) -> bool:
        """Whether somebody is in the room through it."""

    @property
    def spectators(self) -> int:
        """How many people watch through it."""

    def notify(self, event: Event) -> None:
        """Prepare what the event calls for, and send nothing yet. An exception here undoes the command."""

    def connects(self, account: int) -> bool:
        """Whether the account is at its seat through it."""

    def prepare(self, command: Command | None) -> None:
        """The room has handled this command, or with None its ticks. As in `notify`, send nothing yet."""

    def commit(self) -> None:
        """The command has taken place."""

    def roll_back(self) -> None:
        """The command has been undone."""

    def abandon(self) -> None:
        """The room has been set aside. Its state must not be read."""

    def follow(self, next_run: "HostedRoom | None", now: float) -> None:
        """The standing room's run has closed. If another has begun, those who were there move on to it."""

    def follow_rematch(self, rematch: "HostedRoom", now: float) -> None:
        """The room has closed, and this one is about to start under its code."""

    def heard_within(self, seconds: float) -> bool:
        """False if a move that a player sent that long ago may still be on its way."""


class Observers:
    __slots__ = ("all", "muted")

    def __init__(self) -> None:
        self.all: tuple[Observer, ...] = ()
        self.muted = False
        """True while the room is rebuilt from its journal."""

    @property
    def keep_awake(self) -> bool:
        # This runs for every move, and a generator would cost more than the search.
        for observer in self.all:  # noqa: SIM110
            if observer.keeps_awake:
                return True
        return False

    def connect(self, account: int, *, beside: Observer) -> bool:
        """Whether the account is at its seat through another observer."""
        return any(observer.connects(account) for observer in self.all if observer is not beside)

    def add(self, observer: Observer) -> None:
        self.all = (*self.all, observer)

    def remove(self, observer: Observer) -> None:
        self.all = tuple(other for other in self.all if other is not observer)

    def notify(self, event: Event) -> None:
        if not self.muted:
            for observer in self.all:
                observer.notify(event)
