"""A real PostgreSQL, NATS and nginx on loopback, which a test can stop and start."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from tests.support.live import PATIENCE, free_port, need


class Service:
    """`stop` and `start` block, so call them in a thread beside an event loop."""

    def __init__(self):
        self.port, self.process = free_port(), None

    def start(self):
        self.process = self.launch()
        deadline = time.monotonic() + PATIENCE
        while True:
            with suppress(OSError, psycopg.OperationalError):
                return self.probe()
            assert self.process.poll() is None and time.monotonic() < deadline, f"{self} did not start"
            time.sleep(0.05)

    def probe(self):
        socket.create_connection(("127.0.0.1", self.port)).close()

    def stop(self):
        """As a crash would."""
        if self.process is not None:
            self.process.send_signal(self.crash)
            self.process.wait()
            self.process = None


class Postgres(Service):
    crash = signal.SIGQUIT  # its children go too, and it recovers from its log

    def __init__(self, folder, primary=None):
        """With a `primary`, it is a standby of that one."""
        super().__init__()
        self.folder = folder
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        need(found, "install postgresql")
        self.programs, self.numbers = Path(found).resolve().parent, itertools.count()
        self.how = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(folder, "nobody")
            self.how["user"] = "nobody"
        if primary is None:
            program, options = "initdb", ["-U", "test", "-A", "trust", "-E", "UTF8", "--locale", "C"]
        else:
            program, options = "pg_basebackup", ["-d", primary.url("postgres"), "-R", "--checkpoint", "fast"]
        subprocess.run([self.programs / program, *options, "--no-sync", "-D", "data"], check=True, **self.how)

    def launch(self):
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder]
        # The tests crash PostgreSQL but never the machine, so whatever it has written survives without a flush.
        options += ["-c", "fsync=off"]
        return subprocess.Popen([self.programs / "postgres", *options], **self.how)

    def probe(self):
        query(self.url("postgres"), "SELECT 1")

    def url(self, name):
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    def fresh(self):
        """The URL of a new, empty database."""
        if self.process is None:
            self.start()
        query(self.url("postgres"), f"CREATE DATABASE {(name := f'test{next(self.numbers)}')}")
        return self.url(name)


class Nats(Service):
    crash = signal.SIGKILL

    def __init__(self):
        super().__init__()
        self.program, self.url = daemon("nats-server"), f"nats://test:nats%2Fsecret%40@127.0.0.1:{self.port}"

    def launch(self):
        options = ["-a", "127.0.0.1", "-p", str(self.port), "--user", "test", "--pass", "nats/secret@"]
        return subprocess.Popen([self.program, *options], stderr=subprocess.DEVNULL)


class Nginx(Service):
    crash = signal.SIGTERM

    def __init__(self, folder, configuration, port):
        """The `configuration` listens on the `port`. All that nginx writes goes into the `folder`."""
        super().__init__()
        self.port = port
        folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        log = "" if "access_log" in configuration else "access_log access.log;"
        (folder / "nginx.conf").write_text(configuration.replace("http {", "http {" + folders + log))
        self.command = [daemon("nginx"), "-p", folder, "-c", "nginx.conf", "-g", "daemon off; pid nginx.pid;"]

    def launch(self):
        return subprocess.Popen(self.command)


def daemon(name):
    need(found := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"), f"install {name}")
    return found


def query(url, statement, *values):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def running(service):
    try:
        service.start()
        yield service
    finally:
        service.stop()


@contextmanager
def postgresql(primary=None):
    with tempfile.TemporaryDirectory() as folder, running(Postgres(folder, primary)) as service:
        yield service
