"""Answers with the state of a room. All that two teams' answers share is encoded and deflated once a tick."""

from weakref import WeakKeyDictionary

import numpy as np
from isal import isal_zlib
from msgspec.json import encode

from games.magcarp.combat import is_wanted
from games.magcarp.http import shapes
from games.magcarp.http.splice import Head, ListOfParts, stored
from games.magcarp.rules import rules_of
from games.magcarp.scores import Format
from games.magcarp.sight import Sight
from games.magcarp.state import State


class _Coins:
    """Each slot's JSON. Few change in a tick, and only those are encoded again."""

    def __init__(self, slots: int) -> None:
        self.encoded = [b""] * slots
        self._serials = np.zeros(slots, np.int64)

    def update(self, state: State) -> None:
        serials = state.coins.serial * (state.coins.value > 0)
        changed, self._serials = np.flatnonzero(serials != self._serials), serials
        for slot, coin in zip(changed.tolist(), shapes.coins(state, changed), strict=True):
            self.encoded[slot] = coin


class _Frame:
    """One tick in one format. A team that joins during the tick appears to the others in the next."""

    def __init__(self, state: State, form: Format, coins: _Coins) -> None:
        coins.update(state)
        self.tick = state.tick
        self._form, self._coins = form, coins.encoded
        constants = shapes.constants(state, form)
        self._common = b'{%b,"anomalies":%b,"bounties":[' % (constants, shapes.anomalies(state, form))
        self._enemies = shapes.enemies(state, form)
        self._transports = shapes.transports(state, slice(None), form)
        self._fleets = {seat: state.fleet(seat) for seat, team in enumerate(state.teams) if team.playing}
        self._wanted = [seat for seat in self._fleets if is_wanted(state.teams[seat])]
        self._sight = Sight(state) if rules_of(state).sight_cell else None
        self._whole_map: tuple[Head, ListOfParts] | None = None

    def body(self, state: State, seat: int | None, name: str, errors: list[str], gzip: bool) -> bytes:
        wanted = [enemy for other in self._wanted if other != seat for enemy in self._enemies[self._fleets[other]]]
        own: dict[str, object] = {"wantedList": wanted, "name": name, "points": 0, "transports": (), "errors": errors}
        if seat is not None:
            fleet = state.fleet(seat)
            own["points"] = state.teams[seat].gold
            own["transports"] = self._transports[fleet] or shapes.transports(state, fleet, self._form)
        tail = b"]," + encode(own)[1:]
        if self._sight is None or seat is None:
            head, enemies = self._whole_map = self._whole_map or self._share()
            return head.body([*enemies.without(seat), stored(tail)], gzip)
        near_coins, near_enemies = (np.flatnonzero(seen).tolist() for seen in self._sight.of(state, seat))
        coins = b",".join([self._coins[slot] for slot in near_coins])
        rivals = encode([self._enemies[carpet] for carpet in near_enemies])[1:-1]
        plain = b'%b%b],"enemies":[%b%b' % (self._common, coins, rivals, tail)
        return isal_zlib.compress(plain, 1, 31) if gzip else plain

    def _share(self) -> tuple[Head, ListOfParts]:
        head = Head(b'%b%b],"enemies":[' % (self._common, b",".join(filter(None, self._coins))))
        return head, ListOfParts({seat: encode(self._enemies[fleet])[1:-1] for seat, fleet in self._fleets.items()})


class Snapshots:
    def __init__(self) -> None:
        self._rooms: WeakKeyDictionary[State, tuple[_Coins, dict[Format, _Frame]]] = WeakKeyDictionary()

    def body(self, state: State, seat: int | None, form: Format, name: str, errors: list[str], gzip: bool) -> bytes:
        """For a seat, or with None for a watcher, who has no fleet and sees the whole map."""
        if (kept := self._rooms.get(state)) is None:
            kept = self._rooms[state] = _Coins(len(state.coins.value)), {}
        coins, frames = kept
        if (frame := frames.get(form)) is None or frame.tick != state.tick:
            frame = frames[form] = _Frame(state, form, coins)
        return frame.body(state, seat, name, errors, gzip)
