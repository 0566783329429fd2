"""Starts a server on loopback, and reads what it costs from Linux's /proc."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Running:
    pid: int
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def cpu_seconds(self) -> float:
        """User and system time of all its threads, and of its children."""
        ticks = 0
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):  # it has just ended
                fields = stat.read_text().rpartition(")")[2].split()
                if str(self.pid) in (stat.parent.name, fields[1]):
                    ticks += sum(map(int, fields[11:15]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        return self._memory("VmRSS")

    def peak_megabytes(self) -> float:
        return self._memory("VmHWM")

    def _memory(self, name: str) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().partition(f"{name}:")[2].split()[0]) / 1024


@contextmanager
def running(*command: str | Path) -> Iterator[Running]:
    """The command runs in an empty folder, and must print `Listening on http://HOST:PORT`."""
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process,
    ):
        try:
            assert process.stdout is not None
            line = next(line for line in process.stdout if line.startswith("Listening on"))
            yield Running(process.pid, int(line.rpartition(":")[2]))
        finally:
            process.terminate()


def ours(*flags: str | Path) -> AbstractContextManager[Running]:
    """With the journal on, in an SQLite file unless the flags say otherwise."""
    return running(Path(sys.executable).with_name("gameserver"), "serve", "--port", "0", "--no-rate-limits", *flags)
