"""Runs the migrations inside the transaction that the server hands over, so they apply whole or not at all."""

from alembic import context

from gameserver.storage.schema import metadata

# Alembic takes the naming convention for new constraints from the metadata.
context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, transactional_ddl=True)
context.run_migrations()
