"""What a process with many sockets needs: the fastest event loop, enough open files, and few collections."""

import gc
import sys
from contextlib import suppress

if sys.platform == "win32":
    from asyncio import run
else:
    import resource

    from uvloop import run

__all__ = ["allow_files", "calm_collector", "run"]


def allow_files(sockets: int) -> None:
    """The usual soft limit of 1,024 open files would be met long before any limit of ours."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        # A polling client holds two connections.
        wanted = 2 * sockets + 1024
        if hard != resource.RLIM_INFINITY:
            wanted = min(wanted, hard)
        # macOS has a further cap that it does not report.
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def calm_collector() -> None:
    """Exempt what has been imported from garbage collections, and make them rare while the process starts."""
    gc.freeze()
    gc.set_threshold(100_000, 2, 10)
