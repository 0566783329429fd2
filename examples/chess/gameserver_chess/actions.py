"""What a player may do."""

from gameserver import Action


class Move(Action, tag="move"):
    uci: str
    """Such as e2e4, e1g1 to castle, or e7e8q to promote."""


class OfferDraw(Action, tag="offer_draw"):
    pass


class AcceptDraw(Action, tag="accept_draw"):
    pass


class DeclineDraw(Action, tag="decline_draw"):
    pass


class Resign(Action, tag="resign"):
    pass


ChessAction = Move | OfferDraw | AcceptDraw | DeclineDraw | Resign
