"""The same games on our server, Colyseus and boardgame.io. A ratio compares two servers within one run."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import mean

import msgspec

from benchmarks.disk import sync_milliseconds
from benchmarks.generator import GAMES, JS, Work, put
from benchmarks.processes import ours, running
from benchmarks.rows import Row

OURS = {"ours": "Ours, protocol 1", "ours2": "Ours, protocol 2", "ours2actions": "The same, with `actions`"}
PEERS = {"colyseus": "Colyseus", "boardgame": "boardgame.io"}
PACE = "{rate:,.0f} a second, generator at {busy:.0%}"


def measure(title: str, work: Work, driver: str, note: str) -> Row:
    peer = "env", "NODE_ENV=production", "node", JS / f"{driver}.js"
    with ours("--game", GAMES) if driver in OURS else running(*peer) as server:
        tally = put(msgspec.structs.replace(work, driver=driver, url=server.url), [server])
        figures = {"cpu": tally.micros[0], "p50": tally.p50, "p99": tally.p99, "mb": server.peak_megabytes()}
    rate = tally.count / tally.seconds
    figures |= {"rate": rate, "busy": tally.busy, "bytes": tally.bytes / tally.seconds / (8 * work.rooms)}
    return Row(title, (OURS | PEERS)[driver], figures, note)


def compare(title: str, work: Work, note: str, words_by_driver: Mapping[str, str]) -> list[Row]:
    """Colyseus runs before and after the others, since a machine's speed drifts. They are held against its mean."""
    first = measure(title, work, "colyseus", note)
    rows = [measure(title, work, driver, f"{note}. {words}") for driver, words in words_by_driver.items()]
    last = measure(title, work, "colyseus", note)
    colyseus = {name: mean([figure, last.figures[name]]) for name, figure in first.figures.items()}
    for row in rows:
        row.figures["ratio"] = row.figures["cpu"] / colyseus["cpu"]
        if colyseus["bytes"]:
            row.figures["byte_ratio"] = row.figures["bytes"] / colyseus["bytes"]
    return [replace(first, figures=colyseus), *rows]


def share_of_cpu(target: float | None = None) -> str:
    return "**{ratio:.2f}** of Colyseus's CPU" + ("" if target is None else f" (target {target})")


def turns() -> list[Row]:
    words = dict.fromkeys(["ours", "ours2"], share_of_cpu(1.0))
    words |= dict.fromkeys(["ours2actions", "boardgame"], share_of_cpu())
    return compare("A move, 250 rooms flat out", Work("hands", 250), PACE, words)


def paced() -> list[Row]:
    ours_words = share_of_cpu(1.3) + ". p50 is **{wait:.1f} ms** over one sync of {sync:.1f} ms (target 2)"
    words = {"ours": ours_words, "ours2": ours_words, "boardgame": share_of_cpu()}
    sync = sync_milliseconds()
    rows = compare("A move, 250 rooms paced", Work("hands", 250, rate=1000), PACE, words)
    for row in rows:
        row.figures.update(sync=sync, wait=row.figures["p50"] - sync)
    return rows


def realtime() -> list[Row]:
    note = "{bytes:,.0f} bytes a second to each client"
    words = {
        "ours": share_of_cpu() + ", and {byte_ratio:.2f} of its bytes",
        "ours2": share_of_cpu(1.0) + ", and **{byte_ratio:.2f}** of its bytes (target 1.0)",
    }
    return compare("A realtime update, 50 rooms of 8", Work("walk", 50), note, words)


def scaling() -> list[Row]:
    """Long enough for snapshots at 2,500 rooms, and with the baseline on both sides, as a machine's speed drifts."""
    first, many, last = (
        measure(f"A move, {rooms:,} rooms flat out", Work("hands", rooms, seconds), "ours", PACE)
        for rooms, seconds in ((250, 6), (2500, 24), (250, 6))
    )
    many.figures["ratio"] = many.figures["cpu"] / mean([first.figures["cpu"], last.figures["cpu"]])
    return [replace(many, note=f"{PACE}. **{{ratio:.2f}}** of the CPU at 250 rooms (target 1.3)")]
