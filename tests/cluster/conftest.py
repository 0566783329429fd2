import pytest

from tests.cluster.nodes import clustered
from tests.games.magcarp.calls import WORLDS


@pytest.fixture
async def cluster(tmp_path, postgres):
    (tmp_path / "worlds.toml").write_text(WORLDS)
    async with clustered(tmp_path, postgres, {"GAMESERVER_MAGCARP_WORLDS": "worlds.toml"}) as cluster:
        yield cluster
