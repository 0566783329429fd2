"""Werewolf: wolves hide among villagers, and nothing that the server sends gives them away."""

from gameserver_werewolf.actions import Attack, Inspect, Vote
from gameserver_werewolf.rules import Werewolf

__all__ = ["Attack", "Inspect", "Vote", "Werewolf"]
