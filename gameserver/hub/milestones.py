"""What the world outside is told of a match: that it has started, ended or been cancelled."""

from typing import Literal

import msgspec

from gameserver.rooms.commands import Act, Command
from gameserver.rooms.reasons import Reason
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.results import Result

MilestoneKind = Literal["started", "ended", "cancelled"]


class Participant(msgspec.Struct, gc=False):
    account: int | None
    name: str
    team: int | None
    quit: bool


class Milestone(msgspec.Struct):
    """It has its own copy of all that it tells, since the room goes on before it is stored."""

    kind: MilestoneKind
    at: float
    game: str
    code: str
    options: bytes
    public: bool
    rated: bool
    run: int | None
    key: str | None
    seats: list[Participant]
    result: Result | None = None
    """For one that was cancelled, the forfeit by which it is rated, if it is."""
    reason: Reason | None = None
    """Why it was cancelled."""
    has_started: bool = True
    timed_out: list[int | None] = []
    """The accounts whose last turn has expired."""
    mover: int | None = None
    """The account whose move has cancelled it, if a move has."""


def milestone_of(
    kind: MilestoneKind, game: str, record: RoomRecord, result: Result | None = None, cause: Command | None = None
) -> Milestone:
    return Milestone(
        kind,
        record.now,
        game,
        record.code,
        record.options,
        record.public,
        record.policy.rated,
        record.run,
        record.key,
        _participants(record),
        result,
        record.closed_because if kind == "cancelled" else None,
        record.started_at is not None,
        [seat.account for seat in record.seats if seat.timeouts],
        record.seats[cause.seat].account if isinstance(cause, Act) else None,
    )


def _participants(record: RoomRecord) -> list[Participant]:
    seated = [Participant(seat.account, seat.name, seat.team, seat.quit) for seat in record.seats]
    if not record.arranged_for or record.started_at is not None:
        return seated
    by_account = {each.account: each for each in seated}
    return [
        by_account.get(account)
        or Participant(account, name, record.invited_teams.get(account), quit=account in record.departed)
        for account, name in record.arranged_for
    ]
