"""`gameserver.Server`, on which `gameserver serve` and the pytest fixture are built."""
