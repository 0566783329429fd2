"""What the core raises when a game passes a limit of time or size."""

from gameserver.game.plugin import PluginError


class Interrupted(BaseException):
    """A game call ran too long and was stopped. The message names the game and the method.

    It is not an `Exception`, so that a game's `except Exception` does not swallow it.
    """


class LimitError(PluginError):
    """The game made something that is too large, or that cannot be stored."""
