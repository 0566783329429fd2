"""Replicating a realtime room: entities, deltas and the order of inputs. Pure: no I/O, clock or global random."""
