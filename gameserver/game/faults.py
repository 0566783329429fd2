"""What the core raises when a game breaks the contract, or passes a limit of time or size."""


class PluginError(Exception):
    """A game broke the contract. The message is for its author."""


class LimitError(PluginError):
    """The game made something that is too large, or that cannot be stored."""


class Interrupted(BaseException):
    """A game call ran too long and was stopped. The message names the game and the method.

    It is not an `Exception`, so that a game's `except Exception` does not swallow it.
    """
