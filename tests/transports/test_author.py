"""The routes of the author's page, which show every secret."""

from tests.support.live import ROOT, serving

PATHS = "/author", "/author/", "/author/page.js", "/api/author/games", "/api/author/state/{code}"


async def statuses(site, code, headers=None):
    found = set()
    for path in PATHS:
        async with site.http.get(site.url + path.format(code=code), headers=headers) as reply:
            found.add(reply.status)
    return found


async def nim_match(site):
    return await (await site.socket("Ana")).match("nim", await site.socket("Ben"))


async def test_an_ordinary_server_has_neither_the_page_nor_its_routes(tmp_path):
    async with serving(tmp_path) as site:
        assert await statuses(site, await nim_match(site)) == {404}
        async with site.http.get(f"{site.url}/static/author/index.html") as reply:
            assert reply.status == 404


async def test_they_answer_only_the_servers_own_pages_at_localhost(tmp_path):
    async with serving(tmp_path, authors_page=True, cors_origins=["*"]) as site:
        code = await nim_match(site)
        for host in "localhost:8080", "LOCALHOST", "127.0.0.1:8080", "[::1]:8080":
            assert await statuses(site, code, {"Host": host}) == {200}, host
        for headers in (
            {"Host": "games.example.com"},
            {"Host": "localhost.example.com:8080"},
            {"Origin": "https://games.example.com"},
            {"X-Forwarded-For": "203.0.113.7"},
            {"X-Real-IP": "203.0.113.7"},
            {"Forwarded": "for=203.0.113.7"},
        ):
            assert await statuses(site, code, headers) == {404}, headers


async def test_a_caller_from_another_machine_is_refused(tmp_path, monkeypatch):
    async with serving(tmp_path, authors_page=True) as site:
        code = await nim_match(site)
        monkeypatch.setattr("aiohttp.web.BaseRequest.remote", "203.0.113.7")
        assert await statuses(site, code) == {404}


async def test_any_state_is_shown_and_so_is_a_game_that_does_not_load(tmp_path, caplog):
    (broken := tmp_path / "broken.py").write_text("import nothing_of_that_name")
    games = [ROOT / "examples/chess", ROOT / "examples/blobs", broken]
    async with serving(tmp_path, authors_page=True, game_files=games) as site:
        _, about = await site.call("GET", "/api/author/games")
        assert sorted(about["own"]) == ["blobs", "chess"]
        assert "nothing_of_that_name" in about["broken"][0]["cause"]

        ana, ben = await site.socket("Ana"), await site.socket("Ben")
        code = await ana.lobby("chess", ben)
        assert await site.call("GET", f"/api/author/state/{code}") == (200, {"state": None})
        await ana.tell("start_game", code)
        _, chess = await site.call("GET", f"/api/author/state/{code.lower()}")
        assert chess["state"]["board"].startswith("Board('rnbqkbnr/")

        _, blobs = await site.call("GET", f"/api/author/state/{await ana.match('blobs')}")
        assert sum(map(len, blobs["state"]["patches"].values())) == 2000
        assert (await site.call("GET", "/api/author/state/nowhere"))[1]["code"] == "unknown_room"
