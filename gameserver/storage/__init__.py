"""Accounts, journals, results and profiles in SQL. Blocking: the runtime calls it off the event loop."""
