"""The Python client: rooms for every game, and netcode for realtime ones."""

from gameserver.client.rooms import Client
from gameserver.game.refusals import Rejected
from gameserver.netcode.link import Link, Transport
from gameserver.netcode.prediction import Prediction
from gameserver.netcode.replica import Replica
from gameserver.netcode.session import Netcode

__all__ = ["Client", "Link", "Netcode", "Prediction", "Rejected", "Replica", "Transport"]
