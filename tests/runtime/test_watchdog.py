"""The watchdog owns a signal, so each test runs it in a process of its own."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from gameserver.runtime.watchdog import Watchdog
from tests.support.live import PATIENCE, ROOT

METHODS = {
    "loop": "setup",
    "sleep": "view",
    "except Exception": "result",
    "bare except": "places",
    "generator": "to_act",
    "default method": "validate",
    "route": "blocking_route",
}


@contextmanager
def watched(loop, *scenarios):
    command = [sys.executable, "-m", "tests.runtime.watched", loop, *scenarios]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def report_of(process):
    output, log = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, log
    return json.loads(output), log


@pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
def test_a_call_that_blocks_the_loop_is_interrupted_and_named(loop):
    with watched(loop, *METHODS) as process:
        report, log = report_of(process)
    named = {scenario: message.split()[0] for scenario, message in report.items()}
    assert named == {scenario: f"watched.{method}" for scenario, method in METHODS.items()}
    assert [line.split()[0] for line in log.splitlines()] == list(named.values())


def test_what_is_not_one_long_game_call_is_left_alone():
    scenarios = "core", "many short calls", "route that awaits"
    with watched("uvloop", *scenarios) as process:
        assert report_of(process) == (dict.fromkeys(scenarios), "")


def test_time_in_which_the_process_was_stopped_does_not_count():
    with watched("uvloop", "stopped") as process:
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        time.sleep(1)
        process.send_signal(signal.SIGCONT)
        assert report_of(process) == ({"stopped": None}, "")


async def test_without_interval_timers_it_does_nothing(monkeypatch):
    monkeypatch.delattr(signal, "setitimer")
    handler = signal.getsignal(signal.SIGALRM)
    with Watchdog({}).running():
        assert signal.getsignal(signal.SIGALRM) is handler
