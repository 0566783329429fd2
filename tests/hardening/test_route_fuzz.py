"""Wrong values in every field of every route: no 500, and a refusal stores nothing."""

import http.client
import json
import re
import sqlite3
import unicodedata
from contextlib import closing
from random import Random
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from games.magcarp.orders import MAX_ORDERS, Order
from gameserver.transports.pages import PAGES
from tests.hardening.junk import JUNK, as_json, as_text, is_readable, like, sample, spoiled, spoiled_fields
from tests.hardening.tables import CORE_FORMS, ROUTES
from tests.hardening.target import OPERATOR
from tests.support.live import PATIENCE

TARGET = "unlimited"
# A password that is too short is refused before its hash, which would take most of the time.
KNOWN = {"email": "fuzz@example.com", "password": "short", "game": "kards", "world": "1", "world_id": "1"}
KNOWN |= {"new_password": KNOWN["password"], "seconds": 60}
FORMS = [(*route, sample(form, **KNOWN)) for route, forms in ROUTES.items() for form in forms]
# A player is named in only one way, and the game needs two seats, or that would be the cause of every refusal.
SEAT = {"account": 0, "sub": None, "team": None, "loadout": None}
CONSISTENT = {"/api/operator/rooms": {"seats": [SEAT, SEAT]}, "/api/operator/profile": {"sub": None}}
CONSISTENT["/api/operator/tournaments"] = {"format": "swiss"}
FORMS = [(method, path, fields | CONSISTENT.get(path, {})) for method, path, fields in FORMS]
FORMS += [
    ("POST", "/data/modify_user", {"picture": 0, "board": 0}),
    ("GET", "/api/leaderboard", {"scope": "run", "run_id": 1}),
]
IN_ROOMS = "/api/votes", "/api/operator/", "/api/visualizer/", "/play/"


def takes_json(method, path):
    return method == "POST" and not path.startswith("/data/")


class Caller:
    def __init__(self, target, connection):
        self.target, self.connection, self.token, self.stored = target, connection, "", None
        self.rooms_after_refusal = None
        self.is_on_sqlite = isinstance(target.database, sqlite3.Connection)
        self.sign_in()

    def sign_in(self):
        self.token = json.loads(self.send("POST", "/api/guests", '{"name": "guest"}')[1])["token"]

    def send(self, method, path, body=None, kind="application/json", token=None):
        token = token or (OPERATOR if path.startswith("/api/operator/") else self.token).encode()
        headers = {"Content-Type": kind, "Authorization": b"Bearer " + token, "X-Auth-Token": token}
        # If the last request was refused, the rooms have just been read and need not be read again.
        just_read, self.rooms_after_refusal = self.rooms_after_refusal, None
        rooms = (just_read or self.rooms()) if method == "POST" and path.startswith(IN_ROOMS) else None
        self.connection.request(method, path, body, headers)
        reply = self.connection.getresponse()
        answer, case = reply.read(), f"{method} {path[:200]} {body!a:.200}"
        assert reply.status < 500, case
        before, self.stored = self.stored, self.target.stored()
        if reply.status >= 400:
            assert self.stored == before, case
            assert rooms is None or self.rooms() == rooms, case
            assert path.startswith("/socket.io") or json.loads(answer)["error"], case
            self.rooms_after_refusal = rooms
        return reply.status, answer

    def rooms(self):
        """Who sits where, and the arena's votes."""
        status, votes = (json.loads(self.send("GET", path)[1]) for path in ("/api/operator/status", "/api/votes"))
        return {room["code"]: room["players"] for room in status["rooms"]}, votes["worlds"]

    def submit(self, method, path, fields):
        """As the route takes them: in the query, as a form, or as JSON."""
        path = path.format(game="kards", id="0" * 16)
        if takes_json(method, path):
            return self.send(method, path, as_json(fields))
        pairs = fields if isinstance(fields, dict) else {"": fields}
        encoded = urlencode([(as_text(key), as_text(value)[:2000]) for key, value in pairs.items()])[:8000]
        if method == "GET":
            return self.send(method, f"{path}?{encoded}")
        return self.send(method, path, encoded, "application/x-www-form-urlencoded")


@pytest.fixture
def caller(target):
    with closing(http.client.HTTPConnection("127.0.0.1", target.port, timeout=PATIENCE)) as connection:
        yield Caller(target, connection)


both_databases = pytest.mark.parametrize("target", ["unlimited", "on_postgres"], indirect=True)
# PostgreSQL refuses more values than SQLite does, and only it limits the size of an index's entry.
stricter_database = pytest.mark.parametrize("target", ["on_postgres"], indirect=True)


def test_the_fields_of_the_core_the_operator_and_the_games_are_found():
    found = {path: set(fields) for method, path, fields in FORMS if method == "POST"}
    assert found["/api/accounts"] == found["/data/signup"] == {"name", "email", "password"}
    assert found["/api/operator/ban"] == {"account", "reason", "seconds"}
    assert found["/api/votes"] == {"world_id", "token"}


@both_databases
def test_junk_in_each_field_of_each_route(caller):
    for method, path, fields in FORMS:
        if method == "GET" and "password" in fields:  # refused whatever the rest is
            continue
        if list(fields) == ["password"] and not caller.is_on_sqlite:
            continue
        # A team is registered without a token and changed with one.
        for base in [fields | {"token": token} for token in (None, caller.token)] if "token" in fields else [fields]:
            statuses = set()
            for field, bad in spoiled_fields(base):
                if not isinstance(bad, dict) and not takes_json(method, path):
                    continue
                # Neither a password nor a body that is no object reaches a database, so SQLite's turn covers them.
                if field in (None, "password") and not caller.is_on_sqlite:
                    continue
                status, answer = caller.submit(method, path, bad)
                statuses.add(status)
                if (path, status) == ("/api/me/delete", 200):
                    caller.sign_in()
                if field and (method, path) in CORE_FORMS and b'"code":"bad_request"' in answer and is_readable(bad):
                    assert field.encode() in answer, (path, field, answer)
            assert statuses - {401, 405, 429}, f"{method} {path} never looked at its fields"


@both_databases
def test_junk_in_each_path(caller):
    for method, path in ROUTES:
        # Every page is the same file, whatever its path has.
        for bad in JUNK if "{" in path and path.rstrip("/") not in PAGES[1:] else ():
            caller.send(method, re.sub(r"{\w+}", quote(as_text(bad)[:1000], safe=""), path))


def test_junk_as_the_token_or_the_body_of_each_route(caller):
    """A database sees only a digest of the token, and nothing of such a body, so one of them is enough."""
    for method, path in ROUTES:
        for token in b"\xff\xed\xa0\x80", b"x" * 5000:
            caller.send(method, path, token=token)
        for body in (b"\xff", b"[" * 100_000, b'{"a":' * 40_000, b'{"name": "a') if method == "POST" else ():
            caller.send(method, path, body)
        if caller.send("GET", "/api/me")[0] == 401:  # that route signs out
            caller.sign_in()


@stricter_database
@settings(max_examples=100)
@given(st.one_of([st.tuples(st.just(method), st.just(path), like(fields)) for method, path, fields in FORMS]))
def test_anything_in_the_fields_of_any_route(caller, case):
    caller.submit(*case)


def test_junk_in_each_field_of_a_bots_command(caller):
    """A team may send five requests in a second and one batch in a tick, so each sends one batch of many commands."""
    move = "/play/magcarp/player/move"
    commands = list(spoiled(sample(Order)))
    for start in range(0, len(commands), MAX_ORDERS):
        caller.sign_in()
        own = json.loads(caller.send("POST", move)[1])["transports"][0]["id"]
        batch = as_json({"transports": commands[start : start + MAX_ORDERS]}).replace('"word"', json.dumps(own))
        status, answer = caller.send("POST", move, batch.replace("9" * 5000, "9" * 400))
        assert status == 200 and json.loads(answer)["errors"], answer[:200]


@stricter_database
def test_a_name_and_an_email_that_grow_when_normalised_fit_the_indexes(caller):
    random, words = Random(0), [chr(code) for code in (*range(0x3300, 0x3358), 0xFDFA)]
    longest = sorted(words, key=lambda word: -len(unicodedata.normalize("NFKC", word)))[:40]
    for choice in longest[:1], longest, words:
        name, email = ("".join(random.choices(choice, k=size)) for size in (47, 250))
        form = {"name": name, "email": email + "@a.b", "password": "\0" * 6}
        assert caller.submit("POST", "/api/accounts", form)[0] == caller.submit("POST", "/api/login", form)[0] == 200
