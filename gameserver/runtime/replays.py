"""Turns a stored match into a replay, if the game that played it is still here."""

from collections.abc import Iterable, Mapping

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms.replay import Replay, retell
from gameserver.storage.replays import Recording


def replay_of(recording: Recording, plugins: Mapping[str, Plugin], seats: Iterable[int]) -> Replay:
    plugin = plugins.get(recording.summary.game)
    if plugin is None or plugin.game.version != recording.version:
        raise Rejected("replay_unavailable")
    return retell(plugin, recording.summary, recording.opening, recording.entries, [None, *seats])
