"""Keeps a game that has hung from being asked the same thing again too soon, since each hang stalls every room."""

FIRST_REST_SECONDS = 300
MAX_REST_SECONDS = 3600


class Rests:
    """For each game, a rest that doubles with each hang."""

    def __init__(self) -> None:
        self._rests: dict[str, tuple[float, float]] = {}  # When the rest ends, and how long it is.

    def begin(self, game: str, now: float) -> float:
        """Gives the time at which it ends."""
        seconds = min(2 * self._rests[game][1], MAX_REST_SECONDS) if game in self._rests else FIRST_REST_SECONDS
        self._rests[game] = now + seconds, seconds
        return now + seconds

    def is_resting(self, game: str, now: float) -> bool:
        return game in self._rests and now < self._rests[game][0]
