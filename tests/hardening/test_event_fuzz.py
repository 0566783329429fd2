"""Wrong values in every field of every event: each is acknowledged, and a refusal changes nothing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameserver.adapters.protocol1.requests import READERS
from gameserver.adapters.streams import STREAM_READERS
from tests.hardening.junk import as_json, like, sample, spoiled
from tests.hardening.tables import PLUGINS

TARGET = "unlimited"
OUTSIDE = {"create_game", "search_game", "stop_searching", "join", "watch"}
FAULTS = {"server_error", "game_error", "unavailable", "rate_limited"}


def events_of(game):
    """Each event that means something in that game, with a well-typed argument."""
    plugin = PLUGINS[game]
    known = {"game": game, "level": "easy", "msg": "hello"}
    known |= {"options": sample(plugin.game.options_type), "loadout": sample(plugin.game.loadout_type)}
    readers = READERS | plugin.readers | (STREAM_READERS if plugin.realtime else {})
    events = {event: sample(reader.kind, **known) for event, reader in readers.items()} | {"get_udp_ticket": {}}
    if plugin.realtime:
        events["input"] |= sample(plugin.move_type)
    return events


EVENTS = {game: events_of(game) for game in PLUGINS}


class Stage:
    """Two players, put where each event gets furthest: outside, in a lobby, or on turn in a match."""

    def __init__(self, visitor, players):
        self.visitor, self.players, self.scene, self.before = visitor, players, None, None

    async def arrange(self, game, event):
        place = "outside" if event in OUTSIDE else "lobby" if event == "add_bot" else "match"
        if self.scene == (game, place):
            return
        for player in self.players:
            await player.send("stop_searching")
            await player.send("leave")
        if place == "match":
            await self.visitor.started(game, *self.players)
            if not (await self.players[0].send("get_actions")).get("actions"):
                self.players.reverse()
        elif place == "lobby":
            await self.visitor.lobby(game, self.players[0])
        self.scene = game, place
        await self.look()
        self.before = await self.look()

    async def look(self):
        """The room, the legal moves, and whatever either has been sent since the last look."""
        seen = [await self.players[0].send("get_actions"), await self.players[1].send("get_room")]
        for player in self.players:
            seen.append([name for name in player.names() if name != "snapshot"])
            player.events.clear()
        return seen

    async def attempt(self, game, event, *arguments):
        await self.arrange(game, event)
        answer = await self.players[0].send_text(as_json([event, *arguments]))
        if answer is None or "error" not in answer:
            if event not in STREAM_READERS and not event.startswith("get_"):
                self.scene = None
            self.players[0].events.clear()
            return None
        assert answer["code"] not in FAULTS, (event, arguments)
        assert await self.look() == self.before, (event, arguments)
        return answer["code"]


@pytest.fixture
async def stage(visitor):
    return Stage(visitor, [await visitor.member(name) for name in ("ana", "ben")])


@pytest.mark.parametrize("game", PLUGINS)
async def test_junk_in_each_field_of_each_event(stage, game):
    for event, argument in EVENTS[game].items():
        # The core's other events are the same in every game, and read options and loadouts as `create_game` does.
        if game == "gatovid" or event not in READERS or event == "create_game":
            codes = {await stage.attempt(game, event, bad) for bad in spoiled(argument)}
            assert "bad_argument" in codes or event == "get_udp_ticket", event


CASES = [
    st.tuples(st.just(game), st.just(event), st.lists(like(argument), min_size=1, max_size=2))
    for game, events in EVENTS.items()
    for event, argument in events.items()
]


@settings(max_examples=50)
@given(st.one_of(CASES))
async def test_anything_as_the_arguments_of_any_event(stage, case):
    game, event, arguments = case
    await stage.attempt(game, event, *arguments)
