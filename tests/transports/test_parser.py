from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.hardening.visitors import Visitor, request

REPEATED_TYPE = request(b"GET /healthz", *[b"Content-Type: application/json"] * 2)


async def test_another_aiohttp_server_in_the_process_keeps_its_own_parser(site, caplog):
    async with TestServer(web.Application()) as other:
        visitors = [Visitor(url, site.stack, "127.0.0.1") for url in (site.url, f"http://127.0.0.1:{other.port}")]
        assert [await visitor.status_for(REPEATED_TYPE) for visitor in visitors] == [200, 400]
    assert "Duplicate 'Content-Type'" in caplog.text
