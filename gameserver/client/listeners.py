"""The listeners of one object, by event."""

import inspect
import logging
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

MAX_KEPT_EVENTS = 256

Listener = Callable[[Any], object]

log = logging.getLogger(__name__)


class Listeners:
    def __init__(self, events: Iterable[str], *, kept: Iterable[str] = ()) -> None:
        """The events in `kept` wait for their first listener, since some come before anybody can have added one."""
        self._by_event: dict[str, dict[Listener, None]] = {event: {} for event in events}
        self._kept: dict[str, deque[object]] = {event: deque(maxlen=MAX_KEPT_EVENTS) for event in kept}

    def add(self, event: str, listener: Listener) -> Callable[[], None]:
        if event not in self._by_event:
            raise ValueError(f"There is no event {event!r}. There are: {', '.join(self._by_event)}")
        if inspect.iscoroutinefunction(listener):
            raise TypeError("A listener is not awaited. Use a plain function, which may start a task")
        listeners = self._by_event[event]
        listeners[listener] = None
        for data in self._kept.pop(event, ()):
            self.notify(event, data)
        return lambda: listeners.pop(listener, None)

    def notify(self, event: str, data: object = None) -> None:
        if event in self._kept:
            self._kept[event].append(data)
        for listener in list(self._by_event[event]):
            try:
                listener(data)
            except Exception:
                # A listener's fault must not leave the client's own work half done.
                log.exception("A listener of %s failed", event)
