"""Rooms and matchmaking as synchronous state machines. Pure: time and randomness come in as arguments."""
