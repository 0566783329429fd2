"""Any turn game as a PettingZoo environment. Nothing else in the core imports this package."""

from importlib.util import find_spec

if find_spec("pettingzoo") is None:
    raise ModuleNotFoundError("gameserver.rl needs the rl extra: pip install '.[rl]' in a clone", name="pettingzoo")

from gameserver.rl.encoding import Encoding
from gameserver.rl.environment import TurnEnv as env

__all__ = ["Encoding", "env"]
