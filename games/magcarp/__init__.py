"""magcarp: fleets of flying carpets gather coins among drifting anomalies."""

from games.magcarp.game import Magcarp

__all__ = ["Magcarp"]
