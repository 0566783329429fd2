"""One room as a state machine: typed commands go in, and typed events come out. Pure: no I/O, clock or wire format."""
