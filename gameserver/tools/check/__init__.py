"""`gameserver check`: plays seeded games in search of a plugin's faults."""
