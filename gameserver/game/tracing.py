"""Gets out of game code that catches an interruption with a bare `except:` and carries on."""

import sys
from types import FrameType
from typing import Any

from gameserver.game.faults import Interrupted


def interrupt_next_line(frames: list[FrameType], message: str) -> None:
    """Raise `Interrupted` at the next line that any of these frames runs. They are this thread's, outermost first.

    Call it just before raising: the next line is then the `except:` itself, which cannot catch a second time.
    Python turns tracing off when a trace function raises, so nothing has to be undone.
    """

    def trace(frame: FrameType, event: str, _argument: object) -> Any:
        if event == "line":
            raise Interrupted(message)
        if event == "return" and frame is frames[0]:
            sys.settrace(None)
        return trace

    for frame in frames:
        frame.f_trace = trace
    # A frame's own trace function is called only while the thread has one too.
    sys.settrace(lambda _frame, _event, _argument: None)
