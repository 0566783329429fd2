"""A line of the table, and the median of several runs of it."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

HEAD = "| Work | Server | CPU, µs | p50, ms | p99, ms | Memory, MB | |\n|---|---|--:|--:|--:|--:|---|"
_DIGITS = {"cpu": 0, "p50": 1, "p99": 1, "mb": 0}


@dataclass
class Row:
    work: str
    server: str
    figures: dict[str, float]  # those of `_DIGITS` that apply, and those that the note names
    note: str = ""

    def __str__(self) -> str:
        cells = [
            f"{self.figures[name]:,.{digits}f}" if name in self.figures else "" for name, digits in _DIGITS.items()
        ]
        return f"| {' | '.join([self.work, self.server, *cells, self.note.format(**self.figures)])} |"


def median(runs: Sequence[Row]) -> Row:
    first = runs[0]
    figures = {name: statistics.median(run.figures[name] for run in runs) for name in first.figures}
    return Row(first.work, first.server, figures, first.note)
