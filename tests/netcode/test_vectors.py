"""One file of vectors holds both clients to the same results."""

import json
import subprocess
from operator import attrgetter
from types import SimpleNamespace

import pytest

from gameserver.client import Link, Netcode, Prediction, Replica
from tests.support.live import ROOT, need_program

VECTORS = json.loads((ROOT / "tests/netcode/vectors.json").read_text())


def step(entity, sent):
    entity["x"] += sent["dx"]
    entity["y"] += sent["dy"]
    return entity


def in_python(vector):
    clock, sent, arrived = [0], [], []
    source = sent if vector["make"] == "Link" else arrived
    wire = SimpleNamespace(
        send=lambda *message: not sent.append(message), poll=lambda: [source.pop(0) for _ in source[:]]
    )
    subject = {
        "Replica": Replica,
        "Prediction": lambda: Prediction(step),
        "Link": lambda: Link(wire, lambda: clock[0], **vector["with"]),
        "Netcode": lambda: Netcode(wire, lambda: clock[0]),
    }[vector["make"]]()
    if isinstance(subject, Netcode):
        subject.predict(step)
    for name, given, *_ in vector["steps"]:
        if name == "wait":
            clock[0] += given
        elif name == "arrive":
            arrived.append(given)
        elif name == "sent" or given is None:
            yield sent[:] if name == "sent" else attrgetter(name)(subject)
        elif name in ("visual", "send_input") and isinstance(given[-1], dict):
            yield getattr(subject, name)(*given[:-1], **given[-1])
        else:
            yield attrgetter(name)(subject)(*given)


@pytest.fixture(scope="module")
def in_javascript():
    need_program("node")
    return json.loads(subprocess.run(["node", ROOT / "tests/js/vectors.js"], stdout=subprocess.PIPE, check=True).stdout)


def rounded(results):
    return json.loads(json.dumps(list(results)), parse_float=lambda text: round(float(text), 7))


def expected(name):
    return rounded(each[-1] for each in VECTORS[name]["steps"] if each[0] not in ("wait", "arrive"))


@pytest.mark.parametrize("name", VECTORS)
def test_python(name):
    assert rounded(in_python(VECTORS[name])) == expected(name)


@pytest.mark.parametrize("name", VECTORS)
def test_javascript(name, in_javascript):
    assert rounded(in_javascript[name]) == expected(name)
