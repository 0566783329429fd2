"""The same games on our server, Colyseus and boardgame.io. A ratio compares two servers within one run."""

from dataclasses import replace
from statistics import mean

import msgspec

from benchmarks.generator import GAMES, JS, Work, put
from benchmarks.processes import ours, running
from benchmarks.rows import Row

NAMES = {"ours": "Ours", "colyseus": "Colyseus", "boardgame": "boardgame.io"}
PACE = "{rate:,.0f} a second, generator at {busy:.0%}"


def measure(title: str, work: Work, driver: str, note: str) -> Row:
    peer = "env", "NODE_ENV=production", "node", JS / f"{driver}.js"
    with ours("--game", GAMES) if driver == "ours" else running(*peer) as server:
        tally = put(msgspec.structs.replace(work, driver=driver, url=server.url), [server])
        figures = {"cpu": tally.micros[0], "p50": tally.p50, "p99": tally.p99, "mb": server.peak_megabytes()}
    rate = tally.count / tally.seconds
    figures |= {"rate": rate, "busy": tally.busy, "bytes": tally.bytes / tally.seconds / (8 * work.rooms)}
    return Row(title, NAMES[driver], figures, note)


def beside(base: Row, other: Row, words: str) -> Row:
    ratio = {"ratio": base.figures["cpu"] / other.figures["cpu"]}
    return replace(other, figures=other.figures | ratio, note=f"{other.note}. {words}")


def compare(title: str, work: Work, note: str, targets: dict[str, str]) -> list[Row]:
    own = measure(title, work, "ours", note)
    words = "Ours takes **{ratio:.2f}** of its CPU"
    return [own, *(beside(own, measure(title, work, peer, note), words + target) for peer, target in targets.items())]


def turns() -> list[Row]:
    targets = {"colyseus": " (target 2.0)", "boardgame": " (target 0.6)"}
    return compare("A move, 250 rooms flat out", Work("hands", 250), PACE, targets)


def paced() -> list[Row]:
    return compare("A move, 250 rooms paced", Work("hands", 250, rate=1000), PACE, {"colyseus": "", "boardgame": ""})


def realtime() -> list[Row]:
    note = "{bytes:,.0f} bytes a second to each client"
    return compare("A realtime update, 50 rooms of 8", Work("walk", 50), note, {"colyseus": " (target 1.5)"})


def scaling() -> list[Row]:
    """Long enough for snapshots at 2,500 rooms, and with the baseline on both sides, as a machine's speed drifts."""
    first, many, last = (
        measure(f"A move, {rooms:,} rooms flat out", Work("hands", rooms, seconds), "ours", PACE)
        for rooms, seconds in ((250, 6), (2500, 24), (250, 6))
    )
    many.figures["ratio"] = many.figures["cpu"] / mean([first.figures["cpu"], last.figures["cpu"]])
    return [replace(many, note=f"{PACE}. **{{ratio:.2f}}** of the CPU at 250 rooms (target 1.3)")]
