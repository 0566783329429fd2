"""A hand of hold'em, and its players' gold, while real nodes go from version 1 to version 2."""

from tests.cluster.nodes import clustered, until
from tests.examples.holdem_versions import SHIPPED, VERSION_1, write_version
from tests.support.live import eventually


async def comes_back(node, player, code):
    back = await node.player(player.name, player.token)

    async def joined():
        answer = await back.send("join", code)
        assert answer is None or answer["code"] in ("unavailable", "interrupted"), answer
        return answer is None

    await until(joined)
    assert back.view["cards"] == player.view["cards"]
    return back


async def has_balance(node, player, **balance):
    async def shown():
        return await node.call("GET", "/holdem/balance", player.token) == (200, balance)

    await until(shown)


async def test_a_hand_and_the_profiles_go_on_through_a_rolling_upgrade(tmp_path, postgres):
    async with clustered(tmp_path, postgres) as cluster:
        one, two = await cluster.add(2, games=[write_version(tmp_path, "holdem_1", VERSION_1)])
        ana, ben = await one.player("ana"), await two.player("ben")
        code = await one.match("holdem", ana, ben)
        await eventually(lambda: ana.view["cards"] and ben.view["cards"])
        await ana.ok("raise", 30)
        await has_balance(one, ana, coins=800, card_back="red")
        cy = await one.player("cy")
        await cy.ok("join", code)

        # The hand moves to the node that still has version 1.
        await one.upgrade(SHIPPED)
        ana = await comes_back(one, ana, code)
        await ben.ok("raise", 60)
        await ana.ok("call")
        assert "button" not in ana.view
        await has_balance(one, ana, gold=800, best_balance=1000)

        # Version 2 writes Cy's profile. Version 1 cannot read that, so what Cy takes from its table stays owed.
        elsewhere = await one.player("cy", cy.token)
        await elsewhere.ok("create_game", {"game": "holdem", "options": {"buy_in": 50}})
        await elsewhere.ok("leave")
        await (await comes_back(one, cy, code)).ok("leave")

        await two.upgrade(SHIPPED)
        ben = await comes_back(two, ben, code)
        assert (ben.view["button"], ben.view["hand_number"], ben.view["pot"]) == (0, 1, 120)
        await ben.ok("raise", 40)
        await ana.ok("fold")
        await ana.ok("leave")
        await ben.ok("leave")
        await has_balance(two, ana, gold=940, best_balance=1000)
        await has_balance(one, ben, gold=1060, best_balance=1060)
        await has_balance(two, cy, gold=1000, best_balance=1000)
