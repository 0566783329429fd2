"""The whole truth about a village, which only the server has."""

from typing import Annotated, Literal

import msgspec

Role = Literal["wolf", "seer", "villager"]
Team = Literal["wolves", "village"]
Phase = Literal["night", "day"]


class Options(msgspec.Struct):
    night_seconds: Annotated[int, msgspec.Meta(ge=5, le=600)] = 30
    day_seconds: Annotated[int, msgspec.Meta(ge=5, le=1800)] = 120


class Death(msgspec.Struct, frozen=True):
    seat: int
    phase: Phase


class State(msgspec.Struct):
    roles: list[Role]
    phase: Phase = "night"
    phase_number: int = 0
    """Nights and days are counted together, from 1."""
    began_at: float = 0
    ends_at: float = 0
    choices: dict[int, int] = {}
    """For each seat that has acted in this phase, the seat that it named."""
    inspected: list[int] = []
    """The seats whose roles the seer has seen."""
    deaths: list[Death] = []

    @property
    def living(self) -> list[int]:
        dead = {death.seat for death in self.deaths}
        return [seat for seat in range(len(self.roles)) if seat not in dead]

    @property
    def wolves(self) -> list[int]:
        """Those that live."""
        return [seat for seat in self.living if self.roles[seat] == "wolf"]

    @property
    def prey(self) -> list[int]:
        """All others that live."""
        return [seat for seat in self.living if self.roles[seat] != "wolf"]

    @property
    def winner(self) -> Team | None:
        wolves = len(self.wolves)
        if not wolves:
            return "village"
        return "wolves" if wolves >= len(self.prey) else None


def roles_for(seats: int) -> list[Role]:
    """One wolf among 5 or 6 players, two among 7 to 9, and three among more."""
    wolves = (seats - 1) // 3
    roles: list[Role] = ["seer"]
    roles += ["wolf"] * wolves
    roles += ["villager"] * (seats - wolves - 1)
    return roles


def team_of(role: Role) -> Team:
    return "wolves" if role == "wolf" else "village"
