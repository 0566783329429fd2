"""What a move costs in a cluster, when its players are on its room's node and when all are on another."""

from contextlib import ExitStack

from benchmarks.generator import GAMES, Work, put
from benchmarks.processes import Running, ours
from benchmarks.rows import Row
from tests.support import services

NOTE = "{rate:,.0f} a second. Room's node {owner:.0f} µs, other node {other:.0f}, PostgreSQL {sql:.0f}, NATS {nats:.0f}"


def measure(relayed: bool, rate: float) -> Row:
    with ExitStack() as stack:
        postgres = stack.enter_context(services.postgresql())
        nats = stack.enter_context(services.running(services.Nats()))
        flags = "--game", GAMES, "--database", postgres.fresh(), "--nats", nats.url
        owner, other = (stack.enter_context(ours(*flags)) for _ in range(2))
        watched = [owner, other, *(Running(each.process.pid, each.port) for each in (postgres, nats))]
        tally = put(Work("hands", 250, rate=rate, url=owner.url, via=other.url if relayed else None), watched)
    figures = dict(zip(("owner", "other", "sql", "nats"), tally.micros, strict=True))
    figures |= {"cpu": sum(tally.micros), "p50": tally.p50, "p99": tally.p99, "rate": tally.count / tally.seconds}
    work = f"A {'relayed' if relayed else 'local'} move, {'paced' if rate else 'flat out'}"
    return Row(work, "Two nodes", figures, NOTE)


def moves() -> list[Row]:
    return [measure(relayed, rate) for rate in (0, 1000) for relayed in (False, True)]
