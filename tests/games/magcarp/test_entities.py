"""What a Socket.IO client is shown."""

from games.magcarp.entities import all_entities
from gameserver.netcode.history import History
from tests.games.magcarp.arena import Arena


def test_gold_and_health_are_whole_numbers_between_two_ticks():
    state, history = Arena((4000, 4000)).state, History(4)
    history.record(1, all_entities(state))
    state.teams[0].gold, state.carpets.health[0] = 25, 69
    history.record(2, all_entities(state))
    assert history.entity_at(1.5, "t0")["gold"] == 25 and history.entity_at(1.5, state.carpet_ids[0])["health"] == 69
