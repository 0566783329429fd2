"""The Python clients: `Connection` for protocol 2, `Client` for protocol 1, and netcode for realtime games."""

from gameserver.client.client import Client
from gameserver.client.connection import Connection
from gameserver.client.room import Room
from gameserver.game.refusals import Rejected
from gameserver.netcode.link import Link, Transport
from gameserver.netcode.prediction import Prediction
from gameserver.netcode.replica import Replica
from gameserver.netcode.session import Netcode

__all__ = ["Client", "Connection", "Link", "Netcode", "Prediction", "Rejected", "Replica", "Room", "Transport"]
