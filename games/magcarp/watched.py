"""Turns the entities that a delayed watcher is shown back into a state, from which the usual answer can be made."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from games.magcarp.state import Anomalies, Coins, Floats, Ints, State, empty_state

Entities = Mapping[str, Mapping[str, Any]]


def watched_state(present: State, entities: Entities) -> State:
    """Of the present it has only the world, the tick and the teams."""
    state = empty_state(present.world, present.ticks, present.salt)
    state.tick, state.carpet_ids = present.tick, present.carpet_ids.copy()
    flying = {entity["owner"] for entity in entities.values() if entity["kind"] == "carpet"}
    state.teams = [msgspec.structs.replace(team, playing=seat in flying) for seat, team in enumerate(present.teams)]
    serials, table = _numbered(entities, "anomaly", ["x", "y", "vx", "vy", "core", "field", "strength"])
    state.anomalies = Anomalies(serials, table[:, :2], table[:, 2:4], *table[:, 4:].T)
    serials, table = _numbered(entities, "coin", ["x", "y", "value"])
    state.coins = Coins(serials, table[:, :2], table[:, 2].astype(np.int64))
    _add_carpets(state, entities)
    return state


def _numbered(entities: Entities, kind: str, fields: list[str]) -> tuple[Ints, Floats]:
    """The serials of the entities of a kind whose ids are a letter and the serial, and a row of fields for each."""
    ids = [name for name, entity in entities.items() if entity["kind"] == kind]
    return np.array([int(name[1:]) for name in ids], np.int64), _table(entities, ids, fields)


def _add_carpets(state: State, entities: Entities) -> None:
    carpets = state.carpets
    carpets.add(len(state.carpet_ids))
    rows = [row for row, name in enumerate(state.carpet_ids) if name in entities]
    table = _table(entities, [state.carpet_ids[row] for row in rows], ["x", "y", "vx", "vy", "health", "shield_ms"])
    carpets.position[rows], carpets.velocity[rows] = table[:, :2], table[:, 2:4]
    carpets.health[rows], carpets.shield_until[rows] = table[:, 4], state.now + table[:, 5]


def _table(entities: Entities, ids: list[str], fields: list[str]) -> Floats:
    return np.array([[entities[name][field] for name in ids] for field in fields], np.float64).T
