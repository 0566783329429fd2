"""One module for each format of the database. A released one is never edited."""
