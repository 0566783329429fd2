"""Runs a game's rules: turns or ticks, behind one interface. Rooms, the checker and duels all play through it."""
