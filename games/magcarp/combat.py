"""Deaths and what they cost; and, in the contest's rules, shots, shields and the wanted list."""

import numpy as np
from numpy.random import Generator

from games.magcarp.geometry import lengths
from games.magcarp.orders import Order
from games.magcarp.rules import rules_of
from games.magcarp.state import NEVER, State, Team

WANTED_STREAK = 5
KILL_PERCENT = 3
WANTED_BONUS_PERCENT = 2  # earned by a wanted shooter
MOST_PERCENT = 14


def is_wanted(team: Team) -> bool:
    return team.streak >= WANTED_STREAK


def kill_bounty(victim: Team, bonus: int = 0) -> int:
    return victim.gold * _raised(KILL_PERCENT + bonus, victim) // 100


def _raised(percent: int, victim: Team) -> int:
    return max(percent, min(MOST_PERCENT, percent + victim.streak)) if is_wanted(victim) else percent


def kill(state: State, carpet: int, percent: int | None = None) -> None:
    carpets, config = state.carpets, state.config
    loss = (
        rules_of(state).at_stake(state, carpet)
        * (config.carpet_death_loss_percent if percent is None else percent)
        // 100
    )
    state.team_of(carpet).gold -= loss
    carpets.purse[carpet] = max(0, carpets.purse[carpet] - loss)
    carpets.health[carpet] = carpets.shield_until[carpet] = 0
    carpets.velocity[carpet] = carpets.thrust[carpet] = carpets.pull[carpet] = 0
    carpets.deaths[carpet] += 1
    carpets.revive_at[carpet] = state.now + 1000 * config.revive_timeout_sec if config.enable_respawn else NEVER


def fight(state: State, orders: dict[int, Order], random: Generator) -> None:
    """Shields go up first. The shots of one tick all fire, in random order, at the places that the players saw."""
    carpets, config = state.carpets, state.config
    for carpet in [carpet for carpet, order in orders.items() if order.activate_shield]:
        carpets.shield_until[carpet] = state.now + config.shield_time_ms
        carpets.shield_ready[carpet] = state.now + config.shield_cooldown_ms
    shots = [(carpet, order.attack) for carpet, order in orders.items() if order.attack is not None]
    for turn in random.permutation(len(shots)):
        shooter, target = shots[turn]
        carpets.attack_ready[shooter] = state.now + config.attack_cooldown_ms
        in_blast = lengths(carpets.position - (target.x, target.y)) <= config.attack_explosion_radius
        for victim in np.flatnonzero(in_blast & (carpets.health > 0) & (carpets.shield_until <= state.now)).tolist():
            carpets.health[victim] -= config.attack_damage
            if carpets.health[victim] <= 0:
                _shoot_down(state, state.team_of(shooter), victim)


def _shoot_down(state: State, shooter: Team, carpet: int) -> None:
    victim = state.team_of(carpet)
    if shooter is not victim:
        shooter.gold += kill_bounty(victim, WANTED_BONUS_PERCENT * is_wanted(shooter))
        shooter.streak += not is_wanted(victim)
    kill(state, carpet, _raised(state.config.carpet_death_loss_percent, victim))
    victim.streak = 0
