"""Keeps tournaments going: it pairs each round, opens its rooms, and ends those of matches that were decided early.

It holds nothing that it could not read again, and each of its steps is one transaction that is safe to repeat. So a
restart, or another node, goes on wherever it stopped.
"""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from weakref import WeakValueDictionary

import msgspec
from sqlalchemy.exc import SQLAlchemyError

from gameserver.game.faults import Interrupted
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms.reasons import Reason
from gameserver.runtime.arranger import Arranger, RoomOrder, SeatOrder
from gameserver.runtime.cluster import Cluster
from gameserver.storage import entrants, pairings, tournament_rounds, tournaments
from gameserver.storage.database import cause_of
from gameserver.storage.pairings import StoredPairing
from gameserver.tournaments.records import Tournament
from gameserver.tournaments.rounds import plan_next_round

# So many rooms are opened together, and share a commit.
OPENED_AT_ONCE = 32
# It looks this often for what other nodes have stored, and tries again what has failed.
POLL_SECONDS = 1
# However many results come, its looks are this far apart.
REST_SECONDS = 0.05

log = logging.getLogger(__name__)


class TournamentDirector:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._core = core = cluster.core
        self._database = core.database
        self._arranger = Arranger(core, issuer=None)
        self._has_work = asyncio.Event()
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()  # By tournament.
        core.writer.tournament_listeners.append(self._has_work.set)

    @contextmanager
    def running(self) -> Iterator[None]:
        task = asyncio.create_task(self._run())
        try:
            yield
        finally:
            task.cancel()

    async def follow_up(self, tournament: int) -> None:
        """A request has changed the tournament. Do what is due at once, so that the caller finds it done."""
        with _surviving_failure():
            await self._end_decided_matches()
            await self._advance(tournament)
        self._has_work.set()

    async def _run(self) -> None:
        while True:
            self._has_work.clear()
            is_idle = False
            with _surviving_failure():
                is_idle = self._core.availability.can_play and not await self._look() and not self._database.shared
            await asyncio.sleep(REST_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(None if is_idle else POLL_SECONDS):
                    await self._has_work.wait()

    async def _look(self) -> bool:
        """Whether there was anything to look after."""
        had_matches_to_end = await self._end_decided_matches()
        playing = await self._database.look_up(tournaments.read_playing)
        for tournament in playing:
            if self._cluster.holds_game(tournament.game):
                with _surviving_failure():
                    await self._advance(tournament.id)
        return had_matches_to_end or bool(playing)

    async def _advance(self, tournament: int) -> None:
        async with self._locks.setdefault(tournament, asyncio.Lock()):
            # A round that has only byes and forfeits is over as soon as it is paired.
            while await self._pair_next_round(tournament):
                pass
            while await self._open_rooms(tournament):
                pass

    async def _pair_next_round(self, tournament: int) -> bool:
        """Or finish the tournament. False if neither was due."""
        if await self._database.look_up(pairings.has_undecided, tournament):
            return False
        whole = await self._database.read(tournament_rounds.read_between_rounds, tournament, time.time())
        if whole is None:
            return False
        entered, next_round = await asyncio.to_thread(plan_next_round, *whole)
        await self._database.run(tournament_rounds.advance, whole.tournament, entered, next_round)
        return True

    # Rooms

    async def _open_rooms(self, tournament_id: int) -> bool:
        """Whether to go on with more. One node opens a game's rooms, since some games need all of theirs on one."""
        waiting = await self._database.look_up(pairings.read_waiting, tournament_id, OPENED_AT_ONCE)
        tournament = await self._database.look_up(tournaments.read, tournament_id)
        if not self._cluster.holds_game(tournament.game):
            return False
        # After a refusal, one room is tried alone.
        tried = waiting if tournament.delay is None else waiting[:1]
        refusals = await asyncio.gather(*(self._open_room(tournament, stored) for stored in tried))
        delay = next(filter(None, refusals), None)
        if delay != tournament.delay:
            if delay is not None:
                log.warning("Tournament %s waits, since a room of it was refused with %s", tournament_id, delay)
            await self._database.run(tournaments.note_delay, tournament_id, delay)
        return bool(tried) and delay is None

    async def _open_room(self, tournament: Tournament, stored: StoredPairing) -> str | None:
        """Gives the code of a refusal for which neither player is to blame."""
        plugin, players = self._core.plugins[tournament.game], stored.pairing.players
        loadouts = await self._database.look_up(entrants.read_loadouts, tournament.id, players)
        try:
            seats = [SeatOrder(account=each, loadout=_if_still_valid(plugin, loadouts.get(each))) for each in players]
            options = msgspec.json.decode(tournament.options)
            order = RoomOrder(plugin.name, seats, options, tournament.wait_seconds, stored.key)
            await self._arranger.arrange(plugin, order, "tournament")
        except Rejected as refusal:
            if not isinstance(account := refusal.fields.get("account"), int):
                return refusal.code
            await self._database.run(pairings.forfeit_unopened, tournament.id, stored.key, account)
            self._has_work.set()
        except SQLAlchemyError:
            raise
        except (Exception, Interrupted, SystemExit):
            # The game's checks of options and loadouts may raise anything. It is tried again, but logged only once.
            if tournament.delay != "game_error":
                log.exception("Tournament %s: a room of %s could not be opened", tournament.id, plugin.name)
            return "game_error"
        return None

    async def _end_decided_matches(self) -> bool:
        """Whether there are any. Every node does this for those whose rooms it has."""
        closing = await self._database.look_up(pairings.read_closing)
        for tournament, _, _, pairing in closing:
            assert pairing.room is not None and pairing.code is not None
            losers: dict[int, Reason] = {}
            if pairing.winner is not None and (loser := pairing.opponent_of(pairing.winner)) is not None:
                status = await self._database.look_up(entrants.read_status, tournament, loser)
                losers[loser] = "removed" if status == "removed" else "left"
            # A room that cannot be reached now must not hold up the others.
            with suppress(Rejected):
                await self._cluster.wake(pairing.code)
                self._core.hub.end_arranged_room(pairing.room, pairing.code, losers, self._core.runner.admit())
        if closing:
            await self._core.runner.flush()
        return bool(closing)


def _if_still_valid(plugin: Plugin, loadout: dict[str, object] | None) -> dict[str, object] | None:
    """The game may have changed since the entry. Its default then serves."""
    try:
        plugin.read_loadout(loadout)
    except Rejected:
        return None
    return loadout


@contextmanager
def _surviving_failure() -> Iterator[None]:
    """What has failed is still due at the next look."""
    try:
        yield
    except (SQLAlchemyError, Rejected) as error:
        log.warning("Tournaments wait for now: %s", cause_of(error))
    except Exception:
        log.exception("A tournament could not go on")
