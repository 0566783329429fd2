"""The Alembic history of the database. It is installed as `gameserver.migrations`."""
