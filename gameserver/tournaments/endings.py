"""What the end of a room means for its pairing."""

from collections.abc import Collection

from msgspec.structs import replace

from gameserver.hub.milestones import Milestone
from gameserver.tournaments.records import MAX_ATTEMPTS, Ending, Format, Pairing


def concluded(pairing: Pairing, milestone: Milestone) -> Pairing:
    """The pairing once its match has ended or been cancelled. Whoever has quit loses, whatever the game says."""
    quitters = [seat.account for seat in milestone.seats if seat.quit]
    if quitters:
        return lost_by(pairing, quitters, "forfeit" if milestone.has_started else "no_show")
    if milestone.kind == "ended" and milestone.result is not None:
        better, worse = sorted(milestone.result.standings, key=lambda standing: standing.place)
        if better.place == worse.place:
            return replace(pairing, ending="draw")
        return replace(pairing, ending="win", winner=better.account)
    if milestone.reason == "aborted" and len(milestone.timed_out) == 1:
        # Otherwise a player could get out of a match by never making the first move, if the game aborts on that.
        return lost_by(pairing, milestone.timed_out, "forfeit")
    if milestone.mover is not None and pairing.attempt == MAX_ATTEMPTS:
        # One abort after a move may be chance, such as a bad deal. Aborts must not carry the better seed through.
        return lost_by(pairing, [milestone.mover], "forfeit")
    return replace(pairing, ending="cancelled")


def lost_by(pairing: Pairing, losers: Collection[int | None], ending: Ending) -> Pairing:
    """If both have lost, it has no winner."""
    winner = next((account for account in pairing.players if account not in losers), None)
    return replace(pairing, ending=ending, winner=winner)


def next_attempt(pairing: Pairing, format: Format) -> Pairing | None:
    """The match that must follow one that has decided nothing."""
    if pairing.attempt == MAX_ATTEMPTS or pairing.second is None:
        return None
    place = pairing.round, pairing.board, pairing.attempt + 1
    if pairing.ending == "cancelled":
        return Pairing(*place, pairing.first, pairing.second)
    if pairing.ending == "draw" and format == "knockout":
        return Pairing(*place, pairing.second, pairing.first)
    return None
