"""The public Python names, the flags and the variables of release 1 may only grow."""

import json

import pytest

from tests.compat.growth import losses
from tests.compat.python_names import signature
from tests.compat.servers import RECORDED, printed_by


async def test_nothing_of_release_1_is_removed_or_changed():
    released = json.loads((RECORDED / "python_names.json").read_text())
    assert losses(released, await printed_by("python_names.py")) == []


@pytest.mark.parametrize(
    ("changed", "allowed"),
    [
        (lambda a, b=1, *, c=2: None, True),
        (lambda a, b=1, d=0, *, e=0, c=2: None, True),
        (lambda a=0, b=1, c=2, **more: None, True),
        (lambda a, *, c=2: None, False),
        (lambda a, d=0, b=1, *, c=2: None, False),
        (lambda z, b=1, *, c=2: None, False),
        (lambda a, b=5, *, c=2: None, False),
        (lambda a, b, *, c=2: None, False),
        (lambda a, /, b=1, *, c=2: None, False),
        (lambda a, b=1, *, c=2, d: None, False),
    ],
)
def test_a_signature_may_change_only_so_that_old_calls_work(changed, allowed):
    old = {"f": signature(lambda a, b=1, *, c=2: None)}
    assert (losses(old, {"f": signature(changed), "g": {}}) == []) is allowed
