"""Reads downloads with the manual's own code."""

import io

from tests.support.live import python_blocks

_manual = {}
exec(python_blocks("docs/recordings.md")[0].partition("*_,")[0], _manual)


def worlds_in(file):
    """By tick. Each comes once, and in order."""
    worlds = [(tick, dict(world)) for tick, world in _manual["worlds"](io.BytesIO(file))]
    assert [tick for tick, _ in worlds] == sorted(dict(worlds))
    return dict(worlds)


async def download(site, recording, query=""):
    async with site.http.get(f"{site.url}/api/recordings/{recording}/download{query}") as reply:
        assert reply.status == 200, await reply.text()
        return await reply.read()


def hideout_at(tick):
    return {"1": {"x": tick + 0.1, "heading": 0}, f"flare{tick}": {"text": ""}, "score": {"points": tick}}
