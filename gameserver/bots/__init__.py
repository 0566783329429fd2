"""Players for any turn game, from the contract alone. Pure: no I/O, clock or global random."""
