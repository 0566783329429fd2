"""What each viewer knows, and a village that a player could not tell from the true one."""

from copy import deepcopy
from random import Random

import msgspec

from gameserver_werewolf.state import Death, Phase, Role, State, Team


class View(msgspec.Struct):
    seat: int | None
    """The viewer's own. A spectator has none."""
    phase: Phase
    phase_number: int
    began_at: float
    ends_at: float
    living: list[int]
    deaths: list[Death]
    roles: list[Role | None]
    """By seat, as far as the viewer knows."""
    choices: list[int | None]
    """By seat, whom it has named in this phase, as far as the viewer knows."""
    winner: Team | None


def view_for(state: State, viewer: int | None) -> View:
    seats, winner = range(len(state.roles)), state.winner
    return View(
        seat=viewer,
        phase=state.phase,
        phase_number=state.phase_number,
        began_at=state.began_at,
        ends_at=state.ends_at,
        living=state.living,
        deaths=state.deaths,
        roles=[state.roles[seat] if winner or _knows_role(state, viewer, seat) else None for seat in seats],
        choices=[state.choices.get(seat) if _knows_choice(state, viewer, seat) else None for seat in seats],
        winner=winner,
    )


def _acts_with(state: State, viewer: int | None, seat: int) -> bool:
    """A player knows all about their own seat, and a wolf about the other wolves."""
    return viewer is not None and (viewer == seat or state.roles[viewer] == state.roles[seat] == "wolf")


def _knows_role(state: State, viewer: int | None, seat: int) -> bool:
    is_seer = viewer is not None and state.roles[viewer] == "seer"
    return _acts_with(state, viewer, seat) or (is_seer and seat in state.inspected)


def _knows_choice(state: State, viewer: int | None, seat: int) -> bool:
    return state.phase == "day" or _acts_with(state, viewer, seat)


def imagine(state: State, viewer: int, random: Random) -> State:
    """Deal the unknown roles anew. Their holders have not acted tonight, and an unknown seer has seen nobody."""
    imagined = deepcopy(state)
    if state.winner:
        return imagined
    unknown = [seat for seat in range(len(state.roles)) if not _knows_role(state, viewer, seat)]
    roles = [state.roles[seat] for seat in unknown]
    while True:
        random.shuffle(roles)
        for seat, role in zip(unknown, roles, strict=True):
            imagined.roles[seat] = role
        if _explains_the_deaths(imagined):
            break
    imagined.choices = {seat: named for seat, named in state.choices.items() if _knows_choice(state, viewer, seat)}
    if state.roles[viewer] != "seer":
        imagined.inspected = []
    return imagined


def _explains_the_deaths(state: State) -> bool:
    """No wolf dies at night, and the match has gone on after each death."""
    return all(
        (death.phase == "day" or state.roles[death.seat] != "wolf")
        and State(state.roles, deaths=state.deaths[:count]).winner is None
        for count, death in enumerate(state.deaths, 1)
    )
