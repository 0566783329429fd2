"""Finds the longest stop of a server's event loop, from a process of its own that does nothing else."""

import select
import subprocess
import sys
import time
from http.client import HTTPConnection
from typing import Self

PAUSE_SECONDS = 0.005


class Probe:
    """Asks for `/readyz` while the block lasts. No stop can be longer than the longest time between two answers."""

    longest_ms: float

    def __init__(self, port: int) -> None:
        self._port = port

    def __enter__(self) -> Self:
        command = [sys.executable, __file__, str(self._port)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdout is not None
        self._process.stdout.readline()
        return self

    def __exit__(self, *_error: object) -> None:
        self.longest_ms = float(self._process.communicate()[0])


def _ask_until_input_ends(port: int) -> None:
    connection = HTTPConnection("127.0.0.1", port)
    connection.connect()
    print("Connected", flush=True)
    longest, answered_at = 0.0, time.monotonic()
    while not select.select([sys.stdin], [], [], PAUSE_SECONDS)[0]:
        connection.request("GET", "/readyz")
        connection.getresponse().read()
        now = time.monotonic()
        longest, answered_at = max(longest, now - answered_at), now
    print(1000 * longest)


if __name__ == "__main__":
    _ask_until_input_ends(int(sys.argv[1]))
