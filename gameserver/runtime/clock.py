"""The server's one clock."""

import time


class Clock:
    """Unix time that never jumps, so that setting the machine's clock expires no turn."""

    def __init__(self) -> None:
        self._epoch = time.time() - time.monotonic()

    def now(self) -> float:
        return self._epoch + time.monotonic()
