"""How long one sync takes on the disk that the benchmarks' databases are on."""

import os
import tempfile
import time
from statistics import median

PAGE = bytes(4096)
SYNCS = 500
# A server at 1,000 moves a second leaves about this much time between two syncs.
GAP_SECONDS = 0.002


def sync_milliseconds() -> float:
    """The median time to overwrite one page of a file and sync it, which is the least that a commit does."""
    times = []
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(PAGE * SYNCS)
        os.fsync(file.fileno())
        for number in range(SYNCS):
            began = time.perf_counter()
            os.pwrite(file.fileno(), PAGE, number * len(PAGE))
            os.fdatasync(file.fileno())
            times.append(time.perf_counter() - began)
            time.sleep(GAP_SECONDS)
    return 1000 * median(times)
