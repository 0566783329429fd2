"""After any sequence of commands, each viewer's merged changes equal a whole document, and HTTP gives the same."""

import json
from random import Random

import pytest

from gameserver.adapters.protocol2.awake_rooms import AwakeRooms
from tests.rooms.test_any_policy import CHOICES, GAMES, a_move
from tests.support.protocol2 import Socket, lobby, public_match, sockets
from tests.support.world import World

WEIGHTS = {
    **{"act": 14, "aside": 3, "join": 8, "watch": 2, "unwatch": 1, "leave": 0.5, "drop": 1.5, "chat": 2},
    **{"start_game": 3, "add_bot": 1, "ready": 1, "kick": 0.5, "set_options": 1, "set_team": 1, "rematch": 8},
    **{"pause_game": 1, "wait": 3, "kill": 0.5, "old": 1},
}


def a_policy(random):
    return {"policy": {field: random.choice(values) for field, values in CHOICES.items() if random.random() < 0.5}}


def an_argument(random, event, document, names):
    if event in ("act", "aside"):
        move = a_move(random, document.get("now", 0)) | ({"result": []} if random.random() < 0.1 else {})
        if event == "act":
            return {"prompt": document.get("prompt") or "none", "action": {"event": "move", **move}}
        return {
            "match": document.get("match") or "none",
            "id": random.randrange(9),
            "action": {"event": "aside", **move},
        }
    return {
        "chat": {"text": "hi"},
        "ready": {"ready": random.random() < 0.5},
        "kick": {"name": random.choice([*names, "Bot 1"])},
        "set_options": {"options": a_policy(random)},
        "set_team": {"team": random.choice([None, 0, 1])},
        "pause_game": {"paused": random.random() < 0.3},
    }.get(event, {})


def comparable(document):
    return {key: value for key, value in document.items() if key not in ("now", "chat", "whole")}


def polled(world, account):
    """The documents that a poll would find in the rooms that are awake."""
    adapter = world.adapter.protocol2
    sightings = AwakeRooms(world.hub, adapter.polls, adapter.channel_of).look(account, world.now, documents=True)
    return [comparable(json.loads(each.document)) for each in sightings.stored() if each.your_turn]


@pytest.mark.parametrize("seed", range(12))
def test_merged_changes_equal_a_whole_document(seed):
    random, world = Random(seed), World(*GAMES, seed=seed)
    start = random.choice([lobby, lobby, public_match])
    code, players = start(world, 2, random.choice(GAMES).name, options=a_policy(random))
    old = world.player("old")
    players += [
        *sockets(world, 2),
        Socket(world, players[0].account, players[0].name),
        Socket(world, old.account, "old"),
    ]
    for _ in range(100):
        player, [event] = random.choice(players), random.choices(list(WEIGHTS), list(WEIGHTS.values()))
        if event == "drop":
            player.drop()
            player.connect(returns=random.random() < 0.5, actions=random.random() < 0.7)
        elif event == "wait":
            world.wait(random.choice([1, 10, 70]))
        elif event == "kill":
            world.restart(*GAMES)
            for each in *players, old:
                each.connect()
        elif event == "old":
            old.send(*random.choice([("join", code), ("join", code), ("move",), ("leave",)]))
        else:
            document = player.rooms.get(code, {})
            argument = {"room": code} | an_argument(random, event, document, [each.name for each in players])
            send = player.http if random.random() < 0.2 else player.send
            assert send("act" if event == "aside" else event, argument).get("code") != "game_error"
        for each in players:
            if code in each.rooms and each.rooms[code]["gone"] is None:
                merged = comparable(each.rooms[code])
                assert merged == comparable(each.tell("get_room", code))
                if merged["you"] is not None and "actions" in merged and random.random() < 0.1:
                    assert merged == comparable(each.http("get_room", {"room": code}))
                    is_awaited = merged["prompt"] is not None and merged["paused_by"] is None
                    assert polled(world, each.account) == ([merged] if is_awaited else [])
