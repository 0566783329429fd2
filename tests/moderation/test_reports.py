"""Players report each other, and the server supplies the evidence."""

from gameserver.adapters import evidence
from gameserver.storage import reports
from tests.moderation.steps import id_of, moderated, order, read, refused_order, report


async def test_a_report_has_the_chat_and_stays_open_until_the_operator_closes_it(stored_site):
    site = stored_site
    ana, ben = await site.socket("Ana"), await site.player("Ben")
    code = await ana.match("nim", ben)
    await ana.tell("chat", code, text="Hello")
    await ben.ok("chat", "<b>Boo\0")
    assert await report(site, ana.token, code.lower(), "Ben", reason="Rude") is None
    assert await report(site, ana.token, code, "Ben") == "already_reported"
    [found] = (await read(site, "reports"))["reports"]
    account = await id_of(site, "Ben")
    wanted = {"reporter_name": "Ana", "reported": account, "room": code, "game": "nim", "reason": "Rude"}
    assert found | wanted == found and [line["text"] for line in found["chat"]] == ["Hello", "<b>Boo\0"]
    assert found["chat"][1]["account"] == account and not ben.seen("notice")

    await order(site, "reports/close", report=found["id"], note="Warned")
    await order(site, "reports/close", report=found["id"])
    assert (await refused_order(site, "reports/close", report=99))["code"] == "not_found"
    await site.post("/api/me/delete", ben.token)
    assert (await read(site, "reports"))["reports"] == []
    for query in {"state": "closed"}, {"account": account}:
        assert (await read(site, "reports", **query))["reports"] == [found | {"state": "closed", "note": "Warned"}]


async def test_a_player_who_has_left_the_lobby_is_reported_and_not_a_namesake(site):
    ana, ben, namesake = await site.socket("Ana"), await site.socket("Ben"), await site.socket("Ben")
    code = await ana.lobby("nim", ben)
    await ben.tell("chat", code, text="Boo")
    await ben.tell("leave", code)
    await namesake.tell("join", code)
    assert await report(site, ana.token, code, "Ben") is None
    assert (await read(site, "reports"))["reports"][0]["reported"] == 2


async def test_closed_rooms_take_reports_until_newer_ones_crowd_them_out(site, monkeypatch):
    monkeypatch.setattr(evidence, "MAX_REMEMBERED", 5)
    ana, ben = await site.socket("Ana"), await site.socket("Ben")
    codes = [await ana.match("nim", ben) for _ in range(2)]
    for code in codes:
        await ben.tell("chat", code, text="Boo")
        await ben.tell("leave", code)
        await ana.sees(code, gone="too_few")
    assert [await report(site, ana.token, code, "Ben") for code in codes] == ["unknown_room", None]
    assert (await read(site, "reports"))["reports"][0]["chat"][0]["text"] == "Boo"


WHISPERS = """
from msgspec.structs import replace

from tests.support import nim


class Whispers(nim.Nim):
    name = "whispers"
    max_players = 3

    def room_policy(self, options, default, *, public):
        return replace(default, spectators=False)

    def chat_audience(self, state, seat):
        return None if seat == 0 else [1, 2]
"""


async def test_the_evidence_is_only_what_the_reporter_could_hear(tmp_path):
    (tmp_path / "whispers.py").write_text(WHISPERS)
    async with moderated(tmp_path, game_files=[tmp_path / "whispers.py"]) as site:
        ana, ben, cy = [await site.socket(name) for name in ("Ana", "Ben", "Cy")]
        code = await ana.match("whispers", ben, cy)
        await ana.tell("chat", code, text="Aloud")
        await ben.tell("chat", code, text="In secret")
        assert [await report(site, player.token, code, "Ben") for player in (cy, ana)] == [None, None]
        heard = [
            [(line["text"], line["private"]) for line in each["chat"]]
            for each in (await read(site, "reports"))["reports"]
        ]
        assert heard == [[("Aloud", False)], [("Aloud", False), ("In secret", True)]]
        assert await report(site, await site.guest(), code, "Ben") == "unknown_room"


async def test_bad_reports_are_refused_and_count_towards_the_rate(site):
    ana = await site.socket("Ana")
    code = await ana.lobby("nim")
    await ana.tell("add_bot", code)
    assert await report(site, None, code, "Ana") == "unauthorized"
    assert await report(site, ana.token, code, "Ana", chat=["made up"]) == "bad_request"
    assert await report(site, ana.token, code, "Ana") == "bad_request"
    assert await report(site, ana.token, code, "Bot 1") == "unknown_player"
    assert [await report(site, ana.token, "?", "Ben") for _ in range(9)] == ["unknown_room"] * 8 + ["rate_limited"]
    assert (await read(site, "reports"))["reports"] == []


async def test_one_player_has_only_so_many_open_reports_and_the_list_has_pages(tmp_path):
    async with moderated(tmp_path, rate_limits=False) as site:
        ana, ben = await site.socket("Ana"), await site.socket("Ben")
        for _ in range(reports.MAX_OPEN_BY_REPORTER):
            assert await report(site, ana.token, await ana.lobby("nim", ben), "Ben") is None
        code = await ana.lobby("nim", ben)
        assert await report(site, ana.token, code, "Ben") == "too_many_reports"
        assert await report(site, ben.token, code, "Ana") is None
        first = await read(site, "reports")
        second = await read(site, "reports", before=first["reports"][-1]["id"])
        assert (first["more"], [each["id"] for each in second["reports"]], second["more"]) == (True, [1], False)
