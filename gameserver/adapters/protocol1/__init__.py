"""Protocol 1: a socket is in one room at a time, seats go by name, and updates are merged. See docs/protocol.md."""
