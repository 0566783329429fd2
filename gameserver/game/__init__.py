"""The contract that plugins implement. Pure: no I/O, clock or global random."""
