"""Learns of refused inputs in protocol 1, where the server tells only those who ask for an acknowledgement."""

import math
import time
from collections.abc import Callable
from typing import Any

from gameserver.client.refusals import rejected_from
from gameserver.game.refusals import Rejected

# Acknowledging every input would double the messages that the server sends.
SAMPLE_SECONDS = 1


class InputChecks:
    def __init__(self, on_refusal: Callable[[Rejected], None]) -> None:
        self.checks_all = False
        self._on_refusal = on_refusal
        self._checked_at = -math.inf

    def callback_for(self, event: str) -> Callable[..., None] | None:
        """What is to get the acknowledgement of an event that is about to be sent, or None to ask for none."""
        now = time.monotonic()
        if event != "input" or not (self.checks_all or now >= self._checked_at + SAMPLE_SECONDS):
            return None
        self._checked_at = now
        return self._take_answer

    def _take_answer(self, answer: Any = None) -> None:
        if answer is not None:
            self._on_refusal(rejected_from(answer))
