"""Gatovid: be the first with four healthy organs."""

from games.gatovid.game import Gatovid

__all__ = ["Gatovid"]
