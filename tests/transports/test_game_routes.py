"""What a game's routes get from their `Host` when a stored profile cannot be used."""

from gameserver.storage import profiles
from gameserver.transports import game_host
from gameserver.transports.game_host import GameHost
from tests.support.live import ROOT, serving


async def test_a_bad_profile_is_refused_to_its_owner_and_left_out_of_the_members(tmp_path, monkeypatch):
    monkeypatch.setattr(game_host, "MEMBERS_AT_ONCE", 1)
    async with serving(tmp_path, game_files=[ROOT / "tests/support/stuck.py"]) as site:
        core = site.server.core
        ana, bob = await site.guest("ana"), await site.guest("bob")
        await core.database.run(lambda db: profiles.write(db, 1, "stuck", b'{"paid":"much"}', is_new=True))
        assert (await site.post("/stuck/profile", bob, note="fine"))[0] == 200

        assert (await site.call("GET", "/stuck/profile", ana))[1]["code"] == "bad_profile"
        assert (await site.post("/stuck/profile", ana, note="lost"))[1]["code"] == "bad_profile"
        assert await core.database.run(profiles.read, 1, "stuck") == b'{"paid":"much"}'
        members = await GameHost(core.plugins["stuck"], core).members()
        assert [(account.name, profile.note) for account, profile in members] == [("bob", "fine")]

        player = await site.player("ana", ana)
        assert await player.refused("create_game", {"game": "stuck"}) == "bad_profile"
        await player.ok("create_game", {"game": "sound"})
