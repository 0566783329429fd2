"""Drives a hub on a virtual clock, for tests that have no event loop."""

from collections.abc import Callable

from gameserver.hub.hub import Hub

# A deadline that arithmetic has put this little past the end of a wait still falls within it.
TOLERANCE_SECONDS = 1e-9


class VirtualClock:
    def __init__(self, now: float = 0.0) -> None:
        self.now = now

    def advance(self, hub: Hub, seconds: float, after_each: Callable[[], None]) -> None:
        """Fire each timer at the very time when it is due."""
        until = self.now + seconds
        while (due := hub.next_deadline()) is not None and due <= until + TOLERANCE_SECONDS:
            self.now = max(self.now, due)
            hub.advance(self.now)
            after_each()
        self.now = max(self.now, until)
