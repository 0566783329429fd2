"""What a test client has been sent."""

import json

import msgspec

from gameserver.client import Replica


class Inbox:
    def clear(self):
        self.events = []
        self.view = {}
        self.ticks = {}  # of a realtime room, to its entities then
        self.replica = Replica()

    def record(self, event, data=None):
        self.events.append((event, data))
        if event == "game_update":
            self.view |= data
        elif event == "snapshot" and isinstance(data, list):
            if data[1] == 0:
                self.replica.tick = None  # It may be the first of another match.
            assert self.replica.apply(data)
            self.entities = self.replica.confirmed
        elif event == "snapshot":
            world = {} if data["base"] is None else self.ticks[data["base"]]
            changes = {key: fields and world.get(key, {}) | fields for key, fields in data["entities"].items()}
            self.entities = self.ticks[data["tick"]] = {k: v for k, v in (world | changes).items() if v is not None}

    def names(self):
        return [event for event, _ in self.events]

    def seen(self, event):
        return [data for name, data in self.events if name == event]

    def last(self, event):
        return self.seen(event)[-1]


def argument_of(action):
    """An action as a client sends it: the event and its argument."""
    fields = json.loads(msgspec.json.encode(action))
    return fields.pop("event"), fields
