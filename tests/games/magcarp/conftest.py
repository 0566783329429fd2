import pytest

from tests.games.magcarp.calls import WORLDS, clocked


@pytest.fixture
def small_worlds(tmp_path, monkeypatch):
    (tmp_path / "worlds.toml").write_text(WORLDS)
    monkeypatch.setenv("GAMESERVER_MAGCARP_WORLDS", str(tmp_path / "worlds.toml"))


@pytest.fixture
async def hub(request, small_worlds, tmp_path, monkeypatch):
    """Its parameter, if it has one, is the world to pin."""
    monkeypatch.setenv("GAMESERVER_MAGCARP_WORLD", getattr(request, "param", ""))
    async with clocked(tmp_path) as hub:
        yield hub
