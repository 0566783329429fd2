"""Asks a running server for each name in `recorded/served_names.txt`."""

import re

from tests.cluster.nodes import OPERATOR
from tests.compat.servers import RECORDED


def listed(*kinds):
    """Each line of those kinds, as its words."""
    lines = [line.split() for line in (RECORDED / "served_names.txt").read_text().splitlines()]
    return [words for words in lines if words and words[0] in kinds]


async def missing(site):
    """The lines that this server does not satisfy."""
    player = await site.player("asker")
    games = {game["name"]: game for game in (await site.call("GET", "/api/games"))[1]["games"]}

    async def route(method, path):
        # No route takes TRACE, so the refusal lists the path's methods and nothing is changed.
        async with site.http.request("TRACE", site.url + re.sub(r"\{\w+\}", "x", path)) as reply:
            return method in re.findall(r"\w+", reply.headers.get("Allow", ""))

    async def file(path):
        async with site.http.get(site.url + path) as reply:
            return reply.status == 200

    async def keys(path, *names):
        return set(names) <= set((await site.call("GET", path, OPERATOR))[1])

    async def game_keys(*names):
        return all(set(names) <= set(game) for game in games.values())

    async def client_event(name):
        # Two arguments are one too many for any event, so that nothing is changed.
        return await player.refused(name, None, None) != "unknown_event"

    async def action(game, event, *fields):
        schema = games[game]["actions"].get(event)
        return schema is not None and set(fields) <= set(schema.get("properties", ()))

    async def text(code, *fields):
        # A text keeps the places of the fields that it was not given, and an unknown code comes back as it is.
        _, template = await site.call("GET", f"/compat/texts/{code}")
        return template != code and all(f"{{{field}}}" in template for field in fields)

    async def metric(*description):
        return await has_metric(site, *description)

    checks = {check.__name__: check for check in (route, file, keys, game_keys, client_event, action, text, metric)}
    return [" ".join([kind, *words]) for kind, *words in listed(*checks) if not await checks[kind](*words)]


async def has_metric(site, name, kind, *labels):
    async with site.http.get(f"{site.url}/metrics") as reply:
        text = await reply.text()
    sample = re.search(rf"^{name}(?:_count)?(?:\{{(.*)\}})? ", text, re.MULTILINE)
    if sample is None or f"# TYPE {name} {kind}\n" not in text:
        return False
    return set(re.findall(r'(\w+)="', sample[1] or "")) == set(labels)
