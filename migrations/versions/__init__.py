"""One module for each format of the database. A released one is never edited.

To change a column or a constraint, use `gameserver.migrations.tables.altering`. On SQLite, foreign keys are off during
a migration, so a delete does not cascade. There the last moves before a crash are also not in `journal` yet: the
server copies them from `daybook` after it has migrated.
"""
