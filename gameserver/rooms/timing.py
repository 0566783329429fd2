"""How long rooms wait, in seconds."""

import msgspec


class Timing(msgspec.Struct, frozen=True):
    """The journal records which timer fired, so a change here never alters a replay."""

    search: float = 10
    """For a better match, once enough players are searching."""
    join: float = 10
    """For matched players to take their seats."""
    hold: float = 10
    """For a client that reconnects by itself, before its drop counts."""
    visit: float = 60
    """For the next request of a player who comes by HTTP."""
    grace: float = 60
    """For players to come back after a restart."""
    lobby: float = 600
    """For a player with a lasting seat to come back to a lobby."""
    lead: float = 60
    """For such a leader to come back, before somebody who is present leads."""
    pause: float = 300
    bot: float = 0.6
    """Before each move of a bot."""
    abandon: float = 3600
    """For a human to do something, before the room closes."""
    linger: float = 300
    """Before a finished room closes."""
    sleep: float = 2
    """For a viewer, before a turn room leaves memory."""
