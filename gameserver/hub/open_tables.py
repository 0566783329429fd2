"""This node's public open tables: the seats that they have promised, and their listings for matchmaking."""

from dataclasses import dataclass, field

import msgspec

from gameserver.game.plugin import MAX_SEATS
from gameserver.game.refusals import Rejected
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.listing import Listing
from gameserver.hub.placement import Placement
from gameserver.hub.table_directory import TableDirectory
from gameserver.hub.timers import Timers


@dataclass(eq=False, slots=True)
class _OpenTable:
    hosted: HostedRoom
    options: bytes
    """As a search for them would read today. An older version of the game may have stored fewer."""
    promises: dict[int, float] = field(default_factory=dict)
    """By account, until when a seat is kept for it. They are not stored."""
    listing: Listing | None = None


class OpenTables:
    """Only a table's own node promises its seats, so no two searches can be given the same one."""

    def __init__(self, directory: TableDirectory, placement: Placement, join_seconds: float) -> None:
        self._directory = directory
        self._placement = placement
        self._join_seconds = join_seconds
        self._tables: dict[str, _OpenTable] = {}
        self._expiries: Timers[str] = Timers()  # By code, when the first of its promises runs out.

    def next_deadline(self) -> float | None:
        return self._expiries.next()

    def advance(self, now: float) -> None:
        for code in self._expiries.pop_all(now):
            self._publish(self._tables[code], now)

    def recover(self, now: float) -> None:
        """Nobody could join during an outage, so every promise begins again."""
        for table in self._tables.values():
            table.promises = {
                account: max(until, now + self._join_seconds) for account, until in table.promises.items()
            }

    # Following the rooms

    def update(self, hosted: HostedRoom, now: float) -> None:
        """After anything that may have changed the seats of any room."""
        record = hosted.room.record
        if not (record.policy.open_table and record.policy.reserves_seats):
            return
        if not hosted.is_open or record.phase == "finished":
            self.forget(hosted)
            return
        if hosted.code not in self._tables:
            self._add(hosted, now)
        self._publish(self._tables[hosted.code], now)

    def _add(self, hosted: HostedRoom, now: float) -> None:
        record = hosted.room.record
        options = msgspec.json.encode(hosted.plugin.options(record.options), order="deterministic")
        # A table that comes from another node keeps the promises that it made there.
        promises = dict.fromkeys(self._directory.expected_at(hosted.code), now + self._join_seconds)
        if record.phase == "lobby":
            promises |= dict.fromkeys(record.invited, record.timers["join"])
        self._tables[hosted.code] = _OpenTable(hosted, options, promises)

    def forget(self, hosted: HostedRoom) -> None:
        if self._tables.pop(hosted.code, None) is not None:
            self._expiries.set(hosted.code, None)
            self._directory.remove("here", hosted.code)
            self._placement.unlist_table(hosted.code)

    def note_gift(self, hosted: HostedRoom, now: float) -> None:
        """The room is about to be given to another node."""
        if hosted.code in self._tables:
            self._directory.note_move("here", hosted.code, now)

    def must_stay_awake(self, hosted: HostedRoom) -> bool:
        """A sleeping table is not listed, so only a full one may sleep."""
        table = self._tables.get(hosted.code)
        if table is None:
            return False
        return bool(table.promises) or hosted.room.seats.headcount < hosted.plugin.game.max_players

    # Promises

    def promise(self, code: str, account: int, now: float) -> bool:
        """Keep a seat for the account, if the table has one for it."""
        table = self._tables.get(code)
        if table is None or not self._publish(table, now).has_seat_for(account):
            return False
        table.promises[account] = max(table.promises.get(account, now), now + self._join_seconds)
        self._publish(table, now)
        return True

    def check_join(self, hosted: HostedRoom, account: int) -> None:
        """Somebody who comes with the code does not get a seat that is promised to another."""
        table = self._tables.get(hosted.code)
        if table is None or hosted.room.seats.held_by(account) is not None:
            return
        if not _describe(table).has_seat_for(account):
            raise Rejected("room_full")

    def lobby_waits_until(self, hosted: HostedRoom, now: float) -> float | None:
        """For a lobby whose time is up: when to look again, if somebody who was sent to it late still has time."""
        table = self._tables.get(hosted.code)
        if table is None:
            return None
        self._publish(table, now)
        # Searching again renews a promise, which must not keep the lobby open for ever.
        at_the_latest = hosted.room.record.timers["join"] + self._join_seconds
        until = min(max(table.promises.values(), default=now), at_the_latest)
        return until if until > now else None

    def _publish(self, table: _OpenTable, now: float) -> Listing:
        """Drop the promises that are kept or have run out, and tell the directories of any change."""
        room = table.hosted.room
        present = _present(table.hosted)
        table.promises = {
            account: until for account, until in table.promises.items() if until > now and account not in present
        }
        self._expiries.set(table.hosted.code, min(table.promises.values(), default=None))
        listing = _describe(table)
        if room.record.phase == "lobby" and room.record.timers["join"] <= now:
            listing = msgspec.structs.replace(listing, free_seats=0)
        if listing != table.listing:
            table.listing = listing
            self._directory.put("here", listing)
            self._placement.list_table(listing)
        return listing


def _present(hosted: HostedRoom) -> frozenset[int]:
    players = hosted.room.seats.players
    return frozenset(seat.account for seat in players if seat.account is not None and not seat.is_cut_off)


def _describe(table: _OpenTable) -> Listing:
    hosted, seats = table.hosted, table.hosted.room.seats
    on_their_way = [account for account in table.promises if seats.held_by(account) is None]
    free_seats = max(0, hosted.plugin.game.max_players - seats.headcount - len(on_their_way))
    unused_numbers = MAX_SEATS - len(seats) - sum(seats.number_of(account) is None for account in on_their_way)
    cut_off = [seat.account for seat in seats if seat.account is not None and seat.is_cut_off]
    vacated = (seat for seat in seats if seat.holder != "player") if unused_numbers < free_seats else ()
    gone = hosted.room.record.departed | {seat.account: seat.gone for seat in seats if seat.account is not None}
    return Listing(
        hosted.code,
        hosted.plugin.name,
        hosted.plugin.game.version,
        table.options,
        free_seats,
        unused_numbers,
        present=_present(hosted),
        expected=frozenset([*table.promises, *cut_off]),
        former=frozenset(seat.account for seat in vacated if seat.account is not None),
        removed=frozenset(account for account, reason in gone.items() if reason == "removed"),
    )
