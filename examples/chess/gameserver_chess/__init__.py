"""Blitz and correspondence chess, with python-chess for the rules of the board."""

from gameserver_chess.actions import AcceptDraw, DeclineDraw, Move, OfferDraw, Resign
from gameserver_chess.rules import Chess

__all__ = ["AcceptDraw", "Chess", "DeclineDraw", "Move", "OfferDraw", "Resign"]
