"""How long rooms wait, in seconds."""

import msgspec


class Timing(msgspec.Struct, frozen=True):
    """The journal records which timer fired, so a change here never alters a replay."""

    search: float = 10
    join: float = 10
    hold: float = 10  # the seat of a client that returns by itself, before its drop counts
    pause: float = 300
    bot: float = 0.6
    grace: float = 60
    abandon: float = 3600
    linger: float = 300
