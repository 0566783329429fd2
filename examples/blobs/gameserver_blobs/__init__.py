"""Blobs: a public realtime world that newcomers drop into, and in which each player sees only what is near."""

from gameserver_blobs.game import Blobs

__all__ = ["Blobs"]
