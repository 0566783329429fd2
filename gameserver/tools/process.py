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
        wanted = 2 * sockets + 1024  # a polling client holds two connections
        if hard != resource.RLIM_INFINITY:
            wanted = min(wanted, hard)
        with suppress(ValueError, OSError):  # macOS has a further cap that it does not report
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def calm_collector() -> None:
    """A collection walks every young object, cold, and mostly frees none. A batch of moves must not set one off."""
    gc.freeze()
    gc.set_threshold(100_000, 2, 10)
