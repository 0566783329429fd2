"""The games that ship with the server, each written on the public API alone."""
