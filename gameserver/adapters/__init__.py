"""Translate between the hub and the outside. Only they know event names and JSON. Pure: no I/O or clock."""
