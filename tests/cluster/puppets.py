"""The puppet games, as a file that a node can load."""

from typing import Any

import msgspec

from tests.support import puppet


class Options(msgspec.Struct):
    """A server needs a JSON Schema of them, and `object` has none."""

    policy: dict[str, Any] = {}


class Clocked(puppet.Clocked):
    options_type = Options

    def view(self, state, seat):
        return {"calls": state.calls}


class Open(puppet.Open):
    options_type = Options
    turn_seconds = 300
