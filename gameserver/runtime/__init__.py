"""Runs the rooms: the clock, the commit, recovery, accounts and limits."""
