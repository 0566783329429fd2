"""Why somebody is out of a room."""

from typing import Literal

Reason = Literal[
    "left",
    "idle",
    "away",
    "kicked",
    "removed",
    "banned",
    "too_few",
    "forfeit",
    "aborted",
    "closed",
    "expired",
    "game_error",
    "set_aside",
    "matched",
]
