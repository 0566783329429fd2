"""What follows from nodes having different versions of a game, as they do during a rolling upgrade."""

import hashlib
from collections.abc import Mapping

import msgspec

from gameserver.cluster.messages import About
from gameserver.game.plugin import Plugin
from gameserver.storage.leases import Versions


def options_digest(plugin: Plugin) -> str:
    """An option can be added without a new version, and a node that lacks it would ignore a player's choice."""
    schemas = [msgspec.json.schema(kind) for kind in (plugin.game.options_type, plugin.game.loadout_type)]
    return hashlib.sha256(msgspec.json.encode(schemas, order="deterministic")).hexdigest()[:16]


def versions_of(about: About) -> dict[str, Versions]:
    """By game, the stored rooms that a node can run."""
    return {game: Versions(game, version, game in about.migrates) for game, version in about.games.items()}


def games_newer_elsewhere(own: About, others: Mapping[int, About]) -> set[str]:
    """This node leaves their queues to the newer nodes, which can read every player's profile."""
    elsewhere = (each for about in others.values() for each in about.games.items())
    return {game for game, version in elsewhere if version > own.games.get(game, version)}


def better_node(game: str, version: int, own: About, others: Mapping[int, About]) -> int | None:
    """Another node for a room of that version, which this one has set aside.

    A room only ever goes to a node that is better placed to run it, so it cannot go round in circles.
    """
    ranks = {node: _rank(about, game, version) for node, about in others.items() if game not in about.held_elsewhere}
    best = max(ranks, key=ranks.__getitem__, default=None)
    return best if best is not None and ranks[best] > _rank(own, game, version) else None


def _rank(about: About, game: str, version: int) -> tuple[bool, bool, int]:
    """The room's own version is best. Of those that migrate it, a later one may have mended the migration."""
    versions = versions_of(about).get(game)
    if versions is None or not versions.include(version):
        return False, False, 0
    return True, versions.own == version, versions.own
