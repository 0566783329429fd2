"""The files are valid in their formats, and lack no route or event."""

import json
import re
from pathlib import Path

import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator

from gameserver.adapters.protocol2.requests import ROOM_EVENTS
from gameserver.runtime.plugins import load_path
from gameserver.runtime.settings import Settings
from gameserver.transports.service import Service
from tests.specifications.described import ASYNCAPI, OPENAPI, OPERATIONS, events_of
from tests.support.live import NIM, ROOT, need, output_of, serving

HERE = Path(__file__).parent
GAME_WITH_ITS_OWN_FILE = """
from aiohttp import web
from tests.support import nim

class Documented(nim.Nim):
    def routes(self, host):
        async def own(request):
            return web.json_response({"from": "the game"})

        return [web.get("/api/openapi.json", own)]
"""


def test_the_openapi_file_is_valid():
    assert [error.message for error in OpenAPIV31SpecValidator(OPENAPI).iter_errors()] == []


async def test_the_asyncapi_file_is_valid(tmp_path):
    need((HERE / "node_modules").is_dir(), "run make tests/specifications/node_modules")
    (tmp_path / "asyncapi.json").write_text(json.dumps(ASYNCAPI))
    remarks = json.loads(await output_of("node", HERE / "validate.js", tmp_path / "asyncapi.json"))
    # More generators read 3.0 than the newest version, which the validator recommends.
    assert [remark["code"] for remark in remarks] == ["asyncapi-latest-version"], remarks


def test_the_openapi_file_has_exactly_the_routes_of_the_core():
    routes = Service(Settings(database="sqlite://"), load_path(NIM)).application().router.routes()
    served = {(route.method, route.resource.canonical.rstrip("/")) for route in routes if route.method != "HEAD"}
    served.remove(("POST", "/api/rooms/{code}/{event}"))
    served |= {("POST", f"/api/rooms/{{code}}/{event}") for event in ROOM_EVENTS}
    assert {(method, path.rstrip("/")) for method, path in OPERATIONS} == served


def events_in_table(page, heading):
    section = (ROOT / "docs" / page).read_text().split(f"## {heading}\n")[1]
    table = re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0]
    return {name for row in table.splitlines() for name in re.findall(r"`(\w+)`", row.split("|")[1])}


@pytest.mark.parametrize(("protocol", "page"), [(1, "protocol.md"), (2, "protocol2.md")])
def test_the_asyncapi_file_has_every_event_of_the_manual(protocol, page):
    """The tour in test_real_traffic.py holds it to the server."""
    received, sent = events_of(protocol, "receive"), events_of(protocol, "send")
    assert events_in_table(page, "Events from the client") <= received
    assert events_in_table(page, "Events from the server") <= sent
    assert events_in_table("protocol.md", "Realtime rooms") <= received | sent


async def test_a_game_that_serves_a_file_at_that_address_keeps_it(tmp_path, caplog):
    (tmp_path / "documented.py").write_text(GAME_WITH_ITS_OWN_FILE)
    async with serving(tmp_path, game_files=[tmp_path / "documented.py"]) as site:
        assert await site.call("GET", "/api/openapi.json") == (200, {"from": "the game"})
        assert await site.call("GET", "/api/asyncapi.json") == (200, ASYNCAPI)
    assert "in place of the core's GET /api/openapi.json" in caplog.text
