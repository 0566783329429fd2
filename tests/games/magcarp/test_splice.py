import gzip
import json
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from games.magcarp.http.splice import Head, ListOfParts, stored
from tests.games.magcarp.calls import MOVE, clocked
from tests.support.live import need_program, output_of

IN_NODE = """
const reply = await fetch(process.argv[1], {method: "POST", headers: {"X-Auth-Token": process.argv[2]}});
if (reply.headers.get("Content-Encoding") === "gzip") process.stdout.write(await reply.text());
"""


@given(
    st.dictionaries(st.integers(0, 6), st.integers()), st.none() | st.integers(0, 6), st.sampled_from([0, 9, 70_000])
)
def test_any_part_can_be_left_out(parts, left_out, padding):
    items = ListOfParts({key: b"%d" % value for key, value in parts.items()})
    pieces = [*items.without(left_out), stored(b"]" + b" " * padding)]
    plain = Head(b"[").body(pieces, gzip=False)
    assert json.loads(plain) == [value for key, value in parts.items() if key != left_out]
    inflater = zlib.decompressobj(31)
    assert (inflater.decompress(Head(b"[").body(pieces, gzip=True)), inflater.eof, inflater.unused_data) == (
        plain,
        True,
        b"",
    )


@pytest.mark.parametrize("reader", ["python", "node", "curl"])
async def test_the_default_arena_decodes_to_its_plain_body(tmp_path, reader):
    if reader != "python":
        need_program(reader)
    async with clocked(tmp_path) as hub:
        url, tokens = hub.site.url + MOVE, [await hub.team(f"équipe {number}") for number in range(4)]

        async def fetch(token, encoding):
            headers = {"X-Auth-Token": token, "Accept-Encoding": encoding}
            async with hub.site.http.post(url, headers=headers, auto_decompress=False) as reply:
                return await reply.read()

        for token in tokens:
            await fetch(token, "identity")
        await hub.wait(1)
        for token in tokens:
            if reader == "python":
                decoded = gzip.decompress(await fetch(token, "gzip"))
            elif reader == "node":
                decoded = await output_of("node", "--input-type=module", "-e", IN_NODE, url, token)
            else:
                decoded = await output_of("curl", "-sS", "--compressed", "-XPOST", f"-HX-Auth-Token: {token}", url)
            assert decoded == await fetch(token, "identity")
            assert (len(json.loads(decoded)["bounties"]), len(json.loads(decoded)["enemies"])) == (5000, 15)
