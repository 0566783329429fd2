"""Turns a stored match into a replay, if the game that played it is still here."""

import logging
from collections.abc import Iterable, Mapping

from gameserver.adapters.replay import Replay, retell
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.runtime.game_frames import GameFrames
from gameserver.storage.abandonable import AbandonableCall, Exited
from gameserver.storage.replays import Recording

REPLAY_SECONDS = 5  # for playing one whole match again

log = logging.getLogger(__name__)


def replay_of(recording: Recording, plugins: Mapping[str, Plugin], seats: Iterable[int]) -> Replay:
    """The replay, with the views of the spectator and of `seats`. This blocks, so call it off the event loop."""
    summary = recording.summary
    plugin = plugins.get(summary.game)
    if plugin is None or plugin.game.version != recording.version:
        raise Rejected("replay_unavailable")
    viewers = [None, *seats]
    call = AbandonableCall(lambda: retell(plugin, summary, recording.opening, recording.entries, viewers))
    if not call.wait(REPLAY_SECONDS):
        game_frames = GameFrames({plugin.name: plugin})
        place = game_frames.describe(game_frames.on_stack(call.current_frame()))
        call.abandon()
        log.error("The replay %s of %s was stopped after %s s, in %s", summary.id, plugin.name, REPLAY_SECONDS, place)
        raise Rejected("replay_unavailable")
    try:
        return call.result()
    except Exited as error:
        log.exception("The replay %s of %s failed: %s", summary.id, plugin.name, error)
        raise Rejected("replay_unavailable") from error
