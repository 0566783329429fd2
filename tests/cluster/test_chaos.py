from tests.cluster.chaos import weather


async def test_fifty_matches_at_once_lose_and_repeat_nothing_while_nodes_and_services_fail(cluster):
    tables = await weather(cluster, seed=1, games=50, rounds=1, say=print)
    assert min(table.finished for table in tables) >= 1
