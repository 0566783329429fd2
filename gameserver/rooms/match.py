"""The part of a running match that every kind of game shares: pauses, the result, and the core's keys in updates."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.json import encode

from gameserver.game.host import Standing
from gameserver.game.plugin import Plugin, PluginError
from gameserver.game.refusals import Rejected
from gameserver.rooms.effects import Result
from gameserver.rooms.records import Command, Pause, Resume, RoomRecord, Timer
from gameserver.rooms.room import Room
from gameserver.rooms.timing import Timing


class MatchRoom(Room):
    __slots__ = ("_news", "state")

    def __init__(self, plugin: Plugin, record: RoomRecord, timing: Timing) -> None:
        super().__init__(plugin, record, timing)
        self.state: Any = None
        self._news: set[str] = set()  # the core's keys that the next update must carry

    def open_actions(self, index: int) -> Sequence[object]:
        return []

    def check(self, command: Command) -> None:
        if not isinstance(command, Pause):
            super().check(command)
            return
        record = self.record
        if record.public:
            raise Rejected("private_only")
        self._check_playing()
        if not command.paused and record.paused_by is not None and record.paused_by != command.seat:
            raise Rejected("not_your_pause", player=record.seats[record.paused_by].name)

    def _check_playing(self) -> None:
        if self.record.phase != "playing":
            raise Rejected("not_started" if self.record.phase == "lobby" else "match_over")

    def _run(self, command: Command) -> None:
        if not isinstance(command, Pause):
            super()._run(command)
        elif not command.paused:
            self._unpause()
        elif self.record.paused_by is None:
            self.record.paused_by = command.seat
            self.record.timers["pause"] = self._now + self.timing.pause
            self._announce_pause(True, command.seat)

    def _expire(self, timer: Timer) -> None:
        if timer == "pause":
            self._unpause()
        else:
            super()._expire(timer)

    def _resume(self, command: Resume) -> None:
        super()._resume(command)
        if "pause" in self.record.timers:
            self.record.timers["pause"] = self._now + self.timing.pause

    def _unpause(self) -> None:
        if (index := self.record.paused_by) is not None:
            self.record.paused_by = None
            self.record.timers.pop("pause", None)
            self._announce_pause(False, index)

    def _announce_pause(self, paused: bool, index: int) -> None:
        self._broadcast("game_update", encode({"paused": paused, "paused_by": self.record.seats[index].name}))

    def _finish(self, result: Sequence[int]) -> set[str]:
        """End the match, and give the keys that the last update must carry."""
        record = self.record
        if len(result) != len(record.seats) or not all(type(p) is int and 1 <= p <= 2**31 - 1 for p in result):
            raise PluginError(f"result gave {result!r}, not a place from 1 up for each of {len(record.seats)} seats")
        assert record.started_at is not None
        record.phase = "finished"
        record.timers.clear()
        self._stay_open()
        record.places, record.paused_by = list(result), None
        record.seconds_played = self._now - record.started_at
        standings = [
            Standing(seat.account, seat.name, result[index], self._rewards(index), seat.quit)
            for index, seat in enumerate(record.seats)
        ]
        self._effects.append(Result(standings, record.seconds_played, record.options, record.public, record.run))
        return {"finished", "leaderboard", "playtime_mins"}

    def _keys_for_a_newcomer(self) -> set[str]:
        record = self.record
        wanted = {
            "players": True,
            "finished": True,
            "playtime_mins": record.phase == "finished",
            "leaderboard": record.phase == "finished" or any(record.places),
            "paused": record.paused_by is not None,
        }
        return {key for key, needed in wanted.items() if needed}

    def _core_fields(self, viewer: int | None, keys: set[str]) -> dict[str, object]:
        record = self.record
        fields: dict[str, object] = {}
        if "players" in keys:
            fields["players"] = self._player_list(viewer)
        if "paused" in keys and record.paused_by is not None:
            fields |= {"paused": True, "paused_by": record.seats[record.paused_by].name}
        if "leaderboard" in keys:
            fields["leaderboard"] = self._leaderboard()
        if "finished" in keys:
            fields["finished"] = record.phase == "finished"
        if "playtime_mins" in keys:
            fields["playtime_mins"] = int(record.seconds_played // 60)
        return fields

    def _account_at(self, viewer: int | None) -> int | None:
        return None if viewer is None else self.record.seats[viewer].account

    def _rewards(self, index: int) -> dict[str, int | None]:
        return msgspec.convert(dict(self.plugin.game.rewards(self.state, index)), dict[str, int | None])

    def _leaderboard(self) -> dict[str, dict[str, int | None]]:
        return {
            seat.name: {"position": self.record.places[index], **self._rewards(index)}
            for index, seat in enumerate(self.record.seats)
            if not (seat.holder == "nobody" and seat.quit)
        }

    def _ending(self) -> bytes:
        board = self._leaderboard()
        return encode({"winners": [name for name, row in board.items() if row["position"] == 1], "leaderboard": board})
