"""A game as `/api/games` describes it, with its options and actions as JSON Schema."""

from typing import Any

import msgspec

from gameserver.game.actions import tag_of
from gameserver.game.plugin import Plugin
from gameserver.game.realtime import RealtimeGame
from gameserver.game.turns import TurnGame


def describe(plugin: Plugin) -> dict[str, object]:
    game = plugin.game
    return {
        "name": plugin.name,
        "title": game.title or plugin.name.capitalize(),
        "kind": "realtime" if plugin.realtime else "turns",
        "min_players": game.min_players,
        "max_players": game.max_players,
        "max_rooms": game.max_rooms,
        "about": (type(game).__doc__ or "").strip().partition("\n")[0],
        "own_bot": plugin.overrides("bot"),
        "turn_seconds": game.turn_seconds if isinstance(game, TurnGame) else None,
        "tick_seconds": game.tick_seconds if isinstance(game, RealtimeGame) else None,
        "recorded": plugin.is_recorded,
        "anytime": [tag_of(kind) for kind in game.anytime] if isinstance(game, TurnGame) else [],
        "options": _schema(game.options_type),
        "loadout": _schema(game.loadout_type),
        "actions": {"input": _schema(plugin.move_type)}
        if plugin.realtime
        else {tag: _schema(reader.kind, without="event") for tag, reader in plugin.readers.items()},
    }


def _schema(kind: Any, without: str | None = None) -> dict[str, Any]:
    """With the type itself at the top. An action's tag is the event's name, not one of its fields."""
    schema = msgspec.json.schema(kind)
    definitions = schema.pop("$defs", {})
    name = schema.get("$ref", "").rpartition("/")[2]
    top: dict[str, Any] = dict(definitions.get(name, schema))
    if without is not None:
        top["properties"] = {key: value for key, value in top["properties"].items() if key != without}
        top["required"] = [key for key in top["required"] if key != without]
    if f'"#/$defs/{name}"'.encode() not in msgspec.json.encode(definitions):
        definitions.pop(name, None)
    return top | {"$defs": definitions} if definitions else top
