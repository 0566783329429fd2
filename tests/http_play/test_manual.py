"""The examples of docs/http.md, run as the page has them."""

import os
import re
import sys

from tests.support.live import ROOT, need_program, output_of

PAGE = (ROOT / "docs/http.md").read_text()
NO_PROXY = {"PATH": os.environ["PATH"]}


def example(language, site):
    return PAGE.partition(f"```{language}\n")[2].partition("```")[0].replace("http://127.0.0.1:8080", site.url)


async def test_the_game_with_curl(site):
    need_program("curl")
    need_program("jq")
    lines = (await output_of("sh", "-e", "-c", example("sh", site), env=NO_PROXY)).decode().splitlines()
    assert (lines[0], len(set(lines)), lines[-1]) == ('["Ana","Ben"]', 8, "[1,2]")


async def test_the_bot_in_ten_rooms(site):
    output = (await output_of(sys.executable, "-I", "-S", "-c", example("python", site), env=NO_PROXY)).decode()
    assert len(set(re.findall(r"^(\w{4}) place [12]$", output, re.MULTILINE))) == 10
