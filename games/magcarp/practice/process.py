"""A bot's command as a process: how it is told where to play, what it prints, and how it is stopped."""

import asyncio
import logging
import os
import shlex
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, cast

MOST_LOG_BYTES = 100 * 1024 * 1024
_TAIL_BYTES = 2000
_STOP_SECONDS = 1  # for each step: to end by itself, and then to obey SIGTERM


def with_arguments(command: str) -> str:
    """A command that asks for neither the URL nor the token gets both at its end, as the starter takes them."""
    if any(name in command for name in ("{url}", "{token}", "MAGCARP_URL", "MAGCARP_TOKEN")):
        return command
    return command.rstrip() + " {url} {token}"


def command_line(command: str, url: str, token: str, seed: int) -> str:
    command = with_arguments(command)
    for name, value in ("url", url), ("token", token), ("seed", str(seed)):
        command = command.replace(f"{{{name}}}", shlex.quote(value))
    return command


def _environment(url: str, token: str, seed: int) -> dict[str, str]:
    # A Python bot then walks its sets in the same order in each run, and its last words are not lost in a buffer.
    defaults = {"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1"}
    no_proxy = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
    given = {"MAGCARP_URL": url, "MAGCARP_TOKEN": token, "MAGCARP_SEED": str(seed), "MAGCARP_PRACTICE": "1"}
    return defaults | os.environ | given | {"no_proxy": no_proxy, "NO_PROXY": no_proxy}


class BotProcess(asyncio.SubprocessProtocol):
    """It has a process group of its own, so Ctrl-C does not reach it, and its children end with it."""

    def __init__(self, log: BinaryIO | None, on_exit: Callable[[int], None]) -> None:
        self._log, self._on_exit = log, on_exit
        self._log_room = MOST_LOG_BYTES
        self._tail = b""
        self._terminating = False
        self._exited, self._silent = asyncio.Event(), asyncio.Event()

    @property
    def last_output(self) -> str:
        return self._tail.decode(errors="replace")

    async def start(self, command: str, url: str, token: str, seed: int) -> None:
        await asyncio.get_running_loop().subprocess_shell(
            lambda: self,
            command_line(command, url, token, seed),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            env=_environment(url, token, seed),
            start_new_session=True,
        )

    async def stop(self) -> None:
        """It may first end by itself, having heard that the run is over."""
        await _wait_a_moment(self._exited)
        if not self._exited.is_set():
            self._signal(signal.SIGTERM)
            # The shell obeys at once. The pipe stays open while the bot itself is still saving its work.
            self._terminating = True
            await _wait_a_moment(self._silent)
            self._signal(signal.SIGKILL)
            await self._exited.wait()
        await _wait_a_moment(self._silent)
        self._transport.close()

    def kill(self) -> None:
        if not self._exited.is_set():
            self._signal(signal.SIGKILL)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._tail = (self._tail + data[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        if self._log is None:
            return
        try:
            self._log_room -= self._log.write(data[: self._log_room])
        except OSError as error:
            logging.getLogger(__name__).error("%s gets no more output: %s", self._log.name, error.strerror)
            self._log = None

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._silent.set()

    def process_exited(self) -> None:
        if not self._terminating:
            self._signal(signal.SIGKILL)
        self._exited.set()
        self._on_exit(self._transport.get_returncode() or 0)

    def _signal(self, number: int) -> None:
        # macOS refuses with PermissionError when only zombies are left in the group.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._transport.get_pid(), number)


async def _wait_a_moment(event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), _STOP_SECONDS)
