"""Each socket is sent what release 1 sent it, in the same order."""

import asyncio

import pytest

from tests.compat.scenarios import NAMES, transcribe
from tests.compat.servers import RECORDED
from tests.support.live import PROGRAM


@pytest.fixture(scope="module")
def transcripts(tmp_path_factory):
    return asyncio.run(transcribe(tmp_path_factory.mktemp("transcripts"), PROGRAM))


@pytest.mark.parametrize("name", NAMES)
def test_the_transcript_is_that_of_release_1(transcripts, name):
    assert transcripts[name] == (RECORDED / "transcripts" / f"{name}.txt").read_text()
