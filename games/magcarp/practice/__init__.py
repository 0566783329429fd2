"""Runs bots against each other in lockstep, over the routes of the real server."""
