"""Hold'em in the real hub and journal, and on a real server."""

from random import Random

import pytest
from gameserver_holdem import Holdem

from gameserver.client import Client
from tests.examples.holdem_versions import SHIPPED
from tests.support.inbox import argument_of
from tests.support.live import spawned
from tests.support.world import World


def gold(players):
    return [player.profile("holdem").gold for player in players]


@pytest.mark.parametrize("seed", range(2))
def test_gold_is_never_made_or_lost_through_kills(seed):
    world, random, game = World(Holdem, seed=seed), Random(seed), Holdem()
    code, players = world.match(3, "holdem")
    players += world.players(4)
    for _ in range(200):
        state, roll, player = world.state(code), random.random(), random.choice(players)
        seated = [each for each in players if world.room(code).seats.held_by(each.account) is not None]
        if roll < 0.04:
            world.restart(Holdem)
            assert world.state(code) == state
            for each in players:
                each.connect()
            for each in seated:
                each.ok("join", code)
        elif roll < 0.25 and player not in seated:
            answer = player.send("join", code)
            assert answer is None or answer["code"] in ("room_full", "cannot_afford")
        elif roll < 0.17 and len(seated) > 1:
            player.ok("leave")
        elif roll < 0.2 or state.turn is None:
            world.wait(3 if state.turn is None else game.turn_seconds)
        else:
            mover = next(each for each in players if each.account == world.room(code).seats[state.turn].account)
            mover.ok(*argument_of(random.choice(game.legal_actions(state, state.turn))))
        state = world.state(code)
        at_table = state.pot + sum(each.chips for each in state.players.values() if not each.has_left)
        assert sum(gold(players)) + at_table == 7000
    assert world.state(code).hand_number > 10
    world.restart(Holdem)
    world.wait(600)
    assert (world.codes(), sum(gold(players))) == ([], 7000)


def test_a_public_search_takes_a_free_seat_at_a_table_with_the_same_buy_in():
    world = World(Holdem)
    code, (ana, ben) = world.public_match(2, "holdem")
    world.wait(3)
    cy, dear = world.players(2)
    dear.ok("search_game", {"game": "holdem", "options": {"buy_in": 500}})
    cy.ok("search_game", {"game": "holdem"})
    assert (cy.last("found_game")["code"], dear.seen("found_game")) == (code, [])
    cy.ok("join", code)
    assert (gold([ana, ben, cy, dear]), cy.view["cards"]) == ([800, 800, 800, 1000], [])

    ana.ok("leave")
    world.wait(3)
    assert [seat.get("is_ai") for seat in cy.view["players"]] == [None, None]
    assert len(cy.view["cards"]) == 2
    ben.ok("leave")
    cy.ok("leave")
    assert gold([ana, ben, cy]) == [995, 1000, 1005]
    assert world.rows("ratings") == []


async def test_the_python_client_plays_a_hand_and_the_route_shows_the_balance(tmp_path):
    async with spawned(tmp_path, "--game", SHIPPED) as site:

        async def balance(client):
            return (await site.call("GET", "/holdem/balance", client.token))[1]

        async with await Client.guest(site.url, "Ana") as ana, await Client.guest(site.url, "Ben") as ben:
            assert await balance(ana) == {"gold": 1000, "best_balance": 1000}
            await ben.join(await ana.create("holdem"))
            await ana.act("start_game")
            assert (await balance(ana))["gold"] == 800
            await ana.until(lambda: ana.view.get("cards"))
            await ana.act("raise", 30)
            await ben.act("fold")
            await ben.leave()
            await ana.leave()
            assert await balance(ana) == {"gold": 1010, "best_balance": 1010}
            assert await balance(ben) == {"gold": 990, "best_balance": 1000}
        assert (await site.call("GET", "/holdem/balance"))[0] == 401
