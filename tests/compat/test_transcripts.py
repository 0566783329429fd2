"""Each socket is sent what release 1 sent it, in the same order."""

import asyncio

import pytest

from tests.compat.scenarios import NAMES, transcribe
from tests.compat.servers import RECORDED
from tests.support.live import PROGRAM

# Release 1 named as the winner a player who had quit, and whose bot then won.
CORRECTIONS = {
    "public_drop": [
        ('"Ana": {"coins": 5, "position": 1}', '"Ana": {"coins": 0, "position": 2}'),
        ('"Ben": {"coins": 1, "position": 2}', '"Ben": {"coins": 1, "position": 1}'),
        ('"winners": ["Ana"]', '"winners": ["Ben"]'),
    ],
}


@pytest.fixture(scope="module")
def transcripts(tmp_path_factory):
    return asyncio.run(transcribe(tmp_path_factory.mktemp("transcripts"), PROGRAM))


@pytest.mark.parametrize("name", NAMES)
def test_the_transcript_is_that_of_release_1(transcripts, name):
    expected = (RECORDED / "transcripts" / f"{name}.txt").read_text()
    for wrong, right in CORRECTIONS.get(name, []):
        expected = expected.replace(wrong, right)
    assert transcripts[name] == expected
