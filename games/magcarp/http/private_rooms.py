"""Tells a team why a private room takes no move, and how its match there ended."""

from aiohttp import web

from games.magcarp.http.answers import token_of
from gameserver import Account, Host, LiveRoom, Rejected, Standing

# The words are those of `/rounds/magcarp`.
_STATUS = {"not_started": "not started", "paused": "paused", "match_over": "ended"}

# Far more than the private rooms hold at once. Beyond it the oldest are forgotten.
_MOST_UNTOLD = 20_000


class PrivateRooms:
    def __init__(self, host: Host) -> None:
        self._host = host
        # By account, the code of the room whose match the team has played, and not yet been told the end of.
        self._untold: dict[int, str] = {}

    def note_playing(self, room: LiveRoom, team: Account) -> None:
        if room.run is None:
            self._untold[team.id] = room.code
            if len(self._untold) > _MOST_UNTOLD:
                del self._untold[next(iter(self._untold))]

    def check_told(self, room: LiveRoom, team: Account) -> None:
        """A rematch can take over the code between two requests. The team hears its result before it plays in that."""
        if self._untold.get(team.id) == room.code and team.id not in room.accounts:
            raise Rejected("match_over")

    async def explain(self, request: web.Request, refusal: Rejected) -> tuple[Rejected, dict[str, object]]:
        """The refusal to send for a move, and more keys for its body. There are none outside a private room."""
        if not (code := request.query.get("room")):
            return refusal, {}
        # A finished room closes after a while, and its code is then unknown.
        if refusal.code in ("match_over", "unknown_room"):
            try:
                team = await self._host.caller(request, token_of(request))
                standings = await self._host.result(code, team)
            except Rejected as trouble:
                return trouble, {}
            self._untold.pop(team.id, None)
            if standings:
                return Rejected("match_over"), ending(standings)
        return refusal, {"status": _STATUS[refusal.code]} if refusal.code in _STATUS else {}


def ending(standings: list[Standing]) -> dict[str, object]:
    lines = sorted(standings, key=lambda line: line.place)
    result = [{"rank": line.place, "team_id": line.account, "name": line.name, **line.rewards} for line in lines]
    return {"status": _STATUS["match_over"], "result": result}
