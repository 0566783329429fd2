"""Starts a rematch when it is due: a new private room, with the code and the players of a finished one."""

from functools import partial

from gameserver.game.refusals import Rejected
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.registry import Registry
from gameserver.rooms import rematch
from gameserver.rooms.commands import Begin, Cancel


class Rematches:
    def __init__(self, registry: Registry) -> None:
        self.due: dict[HostedRoom, None] = {}
        self._registry = registry
        registry.seat_listeners.append(self._review)

    def advance(self, now: float) -> None:
        while self.due:
            hosted, _ = self.due.popitem()
            if _is_due(hosted):
                self._start(hosted, now)

    def _review(self, hosted: HostedRoom) -> None:
        if _is_due(hosted):
            self.due[hosted] = None

    def _start(self, finished: HostedRoom, now: float) -> None:
        registry, plugin, old = self._registry, finished.plugin, finished.room.record
        try:
            policy = registry.policy_for(plugin, old.options, "private")
        except Rejected:
            registry.run(finished, Cancel("game_error"), now)
            return
        observers = finished.observers.all
        # The closing takes every seat for away, so they are copied before it.
        prepare = partial(rematch.carry_over, rematch.copy_of(old))
        registry.run(finished, Cancel(for_rematch=True), now)
        hosted = registry.open(
            plugin,
            old.options,
            "private",
            policy,
            now,
            code=old.code,
            opened_from=finished.opened_from,
            prepare=prepare,
        )
        hosted.take_over_stakes(finished, registry.batch)
        for observer in observers:
            observer.follow_rematch(hosted, now)
        if not registry.run(hosted, Begin(), now) and hosted.is_open:
            registry.run(hosted, Cancel("game_error"), now)


def _is_due(hosted: HostedRoom) -> bool:
    return hosted.is_open and rematch.is_due(hosted.room.record, hosted.plugin.game.min_players)
