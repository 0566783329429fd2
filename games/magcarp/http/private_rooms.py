"""Tells a team why a private room takes no move, and how its match there ended."""

from aiohttp import web

from games.magcarp.http.answers import token_of
from gameserver import Host, Rejected, Standing

# The words are those of `/rounds/magcarp`.
_STATUS = {"not_started": "not started", "paused": "paused", "match_over": "ended"}


async def explain(host: Host, request: web.Request, refusal: Rejected) -> tuple[Rejected, dict[str, object]]:
    """The refusal to send for a move, and more keys for its body. There are none outside a private room."""
    if not (code := request.query.get("room")):
        return refusal, {}
    # A finished room closes after a while, and its code is then unknown.
    if refusal.code in ("match_over", "unknown_room"):
        team = await host.caller(request, token_of(request))
        if standings := await host.result(code, team):
            return Rejected("match_over"), ending(standings)
    return refusal, {"status": _STATUS[refusal.code]} if refusal.code in _STATUS else {}


def ending(standings: list[Standing]) -> dict[str, object]:
    lines = sorted(standings, key=lambda line: line.place)
    result = [{"rank": line.place, "team_id": line.account, "name": line.name, **line.rewards} for line in lines]
    return {"status": _STATUS["match_over"], "result": result}
