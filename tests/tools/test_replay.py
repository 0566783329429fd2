import msgspec
from click.testing import CliRunner

from gameserver.adapters.replay import Finisher, Frame, Replay
from gameserver.tools.cli import main


def test_it_prints_events_and_who_quit(tmp_path):
    frames = [Frame(1.5, {"current_turn": None}, events=[{"name": "rang\x1b", "data": {"rings": 1}}])]
    players = [Finisher("Ana", 1), Finisher("Ben", 2, quit=True)]
    file = tmp_path / "match.json"
    file.write_bytes(msgspec.json.encode(Replay("id", "vigil", False, 0, 2, players, {"spectator": frames})))
    headline, *steps = CliRunner().invoke(main, ["replay", str(file)]).stdout.splitlines()
    assert headline.endswith('"Ana" (1), "Ben" (2, quit)')
    assert steps == ["Step 0, at 1.5 s", '  {"current_turn": null}', '  event "rang\\u001b": {"rings": 1}']
