"""The routes that take the operator's token."""
