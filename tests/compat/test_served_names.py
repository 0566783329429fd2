"""The routes, events, text codes and metrics of release 1 may only grow."""

from tests.compat.served_names import listed, missing
from tests.compat.servers import RECORDED, started


async def test_the_server_has_every_name_of_release_1(tmp_path):
    async with started(tmp_path) as site:
        assert await missing(site) == []


def test_a_transcript_holds_each_event_that_the_server_sends():
    lines = [line for path in (RECORDED / "transcripts").iterdir() for line in path.read_text().splitlines()]
    assert {name for _, name in listed("server_event")} - {line.partition(" ")[0] for line in lines} == set()
