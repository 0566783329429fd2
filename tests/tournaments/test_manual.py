"""The example of docs/tournaments.md, run as the page has it."""

import os

from tests.cluster.nodes import OPERATOR
from tests.support.live import ROOT, need_program, output_of, serving

PAGE = (ROOT / "docs/tournaments.md").read_text()


async def test_four_bots_play_a_round_robin(tmp_path):
    def example(language):
        return PAGE.partition(f"```{language}\n")[2].partition("```")[0].replace("http://127.0.0.1:8080", site.url)

    need_program("curl")
    need_program("jq")
    async with serving(tmp_path, only=["tictactoe"], game_files=[], operator_token=OPERATOR) as site:
        (tmp_path / "bot.py").write_text(example("python"))
        env = {"PATH": os.environ["PATH"], "GAMESERVER_OPERATOR_TOKEN": OPERATOR}
        phase, *table = (await output_of("sh", "-ec", example("sh"), cwd=tmp_path, env=env)).decode().splitlines()
    ranks, names, points = zip(*map(str.split, table), strict=True)
    assert (phase, ranks, sorted(names)) == ("finished", tuple("1234"), ["Ada", "Bo", "Cy", "Di"])
    assert sum(map(float, points)) == 6
