"""Under limited sight, no way of watching shows the present world."""

import pytest

from tests.games.magcarp.calls import WORLDS, clocked, push
from tests.support.live import eventually

WATCH = "/api/visualizer/move"
LIMITED = """
[[world]]
id = "late"
watch_delay = 2
config = { rules = "contest", anomaly_quota = 3, bounty_quota = 30, carpet_count = 2 }

[[world]]
id = "hidden"
watch_delay = "end"
config = { rules = "contest", anomaly_quota = 3, bounty_quota = 30, carpet_count = 2 }
"""


@pytest.fixture
async def hub(tmp_path, monkeypatch):
    (tmp_path / "worlds.toml").write_text(LIMITED + WORLDS)
    monkeypatch.setenv("GAMESERVER_MAGCARP_WORLDS", str(tmp_path / "worlds.toml"))
    async with clocked(tmp_path) as hub:
        # Coins appear only in fields, and those of so few anomalies may all be off the map.
        state = hub.arena.state
        state.coins.serial[:1], state.coins.position[0], state.coins.value[0] = state.new_serials(1), 0, 1
        yield hub


async def watch(hub, room=""):
    status, seen = await hub.call("POST", f"{WATCH}?room={room}")
    assert status == 200, seen
    return seen


def lists_of(seen):
    return [seen[key] for key in ("anomalies", "bounties", "enemies", "wantedList", "transports")]


def rounded(value):
    """Entities have hundredths. The order of a list does not count."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return sorted(map(rounded, value), key=str)
    return round(value, 2) + 0.0 if isinstance(value, float) else value


async def test_the_watchers_route_gives_the_answer_that_a_live_watcher_got_two_seconds_ago(hub, monkeypatch):
    token = await hub.team("Kites")
    carpet, _ = (await hub.desert(token))["transports"]
    await hub.desert(token, push(carpet, 5) | {"activateShield": True})
    hub.arena.state.teams[0].streak = 5
    await hub.wait(1)
    assert lists_of(await watch(hub)) == [[]] * 5
    with monkeypatch.context() as undelayed:
        undelayed.setattr(type(hub.arena.state), "watch_delay", 0)
        live = await watch(hub)
    assert all(lists_of(live)[:4])
    await hub.desert(await hub.team("Latecomers"))
    await hub.wait(2)
    late = await watch(hub)
    assert late.pop("errors") == ["watchers see the world 2 s late"]
    assert rounded(late | {"errors": []}) == rounded(live)


@pytest.mark.parametrize(
    ("round_keys", "note"),
    [
        ('world = "contest"', "once the round is over"),
        ('world = "contest"\ncounts = false', "60 s late"),
        ('world = "contest"\nwatch_delay = 5', "5 s late"),
        ('world = "late"', "2 s late"),
    ],
)
async def test_a_round_that_counts_is_hidden_unless_a_delay_is_chosen(tmp_path, monkeypatch, round_keys, note):
    (tmp_path / "cup.toml").write_text(f'id = "cup"\n[[round]]\nid = "one"\n{round_keys}\n{LIMITED}')
    monkeypatch.setenv("GAMESERVER_MAGCARP_CONTEST", str(tmp_path / "cup.toml"))
    async with clocked(tmp_path) as hub:
        assert (await watch(hub))["errors"] == [f"watchers see the world {note}"]


async def test_a_socket_gets_the_delayed_map_and_the_present_standings(hub):
    await hub.desert(await hub.team("Kites"))
    fan = await hub.site.socket("fan")
    await fan.tell("watch", (await hub.get("/api/worlds"))["active"]["room"])
    await hub.wait(1)
    anomalies = hub.arena.state.anomalies
    name, x = f"a{anomalies.serial[0]}", anomalies.position[0, 0].round(2)
    await hub.wait(1.8)
    hub.arena.state.teams[0].name = "Renamed"
    await hub.wait(0.2)
    await eventually(lambda: fan.replica.tick == 15)
    assert (fan.entities[name]["x"], fan.entities["t0"]["name"]) == (x, "Renamed")
    assert {entity["kind"] for entity in fan.entities.values()} == {
        "world",
        "team",
        "delay",
        "anomaly",
        "coin",
        "carpet",
    }


async def test_a_private_rooms_world_is_hidden_until_its_end(hub):
    player, fan = await hub.site.socket("ana"), await hub.site.player("fan")
    code = await player.match("magcarp", options={"world": "hidden", "seconds": 3})
    await fan.ok("watch", code)
    await hub.wait(2.8)
    seen = await watch(hub, code)
    assert (lists_of(seen), seen["errors"]) == ([[]] * 5, ["watchers see the world once the round is over"])
    await eventually(lambda: 14 in fan.ticks)
    assert fan.entities.keys() == {"world", "t0", "delay"}
    await hub.wait(0.2)
    seen = await watch(hub, code)
    assert (len(seen["enemies"]), seen["errors"]) == (2, [])
