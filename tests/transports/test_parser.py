import asyncio

from aiohttp import web
from aiohttp.base_protocol import BaseProtocol
from aiohttp.test_utils import TestServer

from gameserver.transports.parser import RequestParser
from tests.hardening.visitors import Visitor, request

REPEATED_TYPE = request(b"GET /healthz", *[b"Content-Type: application/json"] * 2)


async def test_another_aiohttp_server_in_the_process_keeps_its_own_parser(site, caplog):
    """It takes `caplog` because the other server logs its refusal as an error."""
    async with TestServer(web.Application()) as other:
        visitors = [Visitor(url, site.stack, "127.0.0.1") for url in (site.url, f"http://127.0.0.1:{other.port}")]
        assert [await visitor.status_for(REPEATED_TYPE) for visitor in visitors] == [200, 400]


async def test_a_url_that_is_not_ascii_is_escaped_so_that_it_can_be_relayed():
    loop = asyncio.get_running_loop()
    parser = RequestParser(BaseProtocol(loop), loop, 1024)
    [(message, _)], _, _ = parser.feed_data(request("GET /api/runs?world=é&a=%20".encode()))
    assert (message.url.raw_path_qs, message.url.query["world"]) == ("/api/runs?world=%C3%A9&a=%20", "é")
