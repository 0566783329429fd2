"""Takes a tournament from phase to phase and from round to round, each step in one transaction."""

from msgspec.structs import replace
from sqlalchemy import Connection

from gameserver.game.refusals import Rejected
from gameserver.storage import entrants, pairings, tournaments
from gameserver.storage.tournaments import Whole
from gameserver.tournaments.records import Entrant, Pairing, Tournament
from gameserver.tournaments.rounds import count_rounds


def start(connection: Connection, tournament: int, now: float) -> None:
    """Close the entries, and seed those who can still play. Raises `Rejected`."""
    found = tournaments.lock(connection, tournament)
    entrants.check_open(found)
    entered = entrants.brought_up_to_date(connection, tournaments.read_whole(connection, tournament).entrants, now)
    playing = entrants.by_rating(connection, found.game, [each for each in entered if each.status == "entered"])
    if len(playing) < 2:
        raise Rejected("too_few_entrants")
    seeds = {entrant.account: seed for seed, entrant in enumerate(playing, 1)}
    entrants.store(connection, tournament, [replace(each, seed=seeds.get(each.account, 0)) for each in entered])
    last_round = found.last_round or count_rounds(found.format, len(playing))
    tournaments.change(connection, tournament, phase="playing", last_round=last_round)


def read_between_rounds(connection: Connection, tournament: int, now: float) -> Whole | None:
    """All that the next step depends on, with the entrants as they are now. None unless a step is due."""
    whole = tournaments.read_whole(connection, tournament)
    if whole.tournament.phase != "playing" or any(pairing.ending is None for pairing in whole.pairings):
        return None
    return whole._replace(entrants=entrants.brought_up_to_date(connection, whole.entrants, now))


def advance(connection: Connection, seen: Tournament, entered: list[Entrant], next_round: list[Pairing] | None) -> None:
    """Store the next round, or with None the end. Nothing happens if the tournament has changed since it was seen."""
    if not tournaments.lock_if_unchanged(connection, seen):
        return
    entrants.store(connection, seen.id, entered)
    if next_round is None:
        tournaments.change(connection, seen.id, phase="finished", delay=None)
    else:
        pairings.add(connection, seen.id, next_round)
        tournaments.change(connection, seen.id, round=seen.round + 1)


def cancel(connection: Connection, tournament: int) -> None:
    """The results so far stay. Raises `Rejected`."""
    entrants.check_unfinished(tournaments.lock(connection, tournament))
    pairings.cancel_all(connection, tournament)
    tournaments.change(connection, tournament, phase="cancelled", delay=None)
