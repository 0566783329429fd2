"""A bot that flees from heavier blobs, chases lighter ones and otherwise grazes. It uses only what is in its sight."""

import math

from gameserver_blobs.world import SIDE, Blob, Pellet, State, Steer

# It minds another blob when their edges are this close.
ALERT_DISTANCE = 100


def choose_input(state: State, seat: int) -> Steer:
    me = state.blobs[seat]
    in_sight = [blob for blob in state.blobs.values() if me.distance_to(blob) <= me.sight]
    close = [blob for blob in in_sight if me.distance_to(blob) <= me.radius + blob.radius + ALERT_DISTANCE]
    if hunters := [blob for blob in close if blob.outweighs(me)]:
        hunter = min(hunters, key=me.distance_to)
        return _heading(me.x - hunter.x, me.y - hunter.y)
    if prey := [blob for blob in close if me.outweighs(blob)]:
        return _towards(me, min(prey, key=me.distance_to))
    if pellets := state.pellets_near(me, me.sight).values():
        return _towards(me, min(pellets, key=me.distance_to))
    return _heading(SIDE / 2 - me.x, SIDE / 2 - me.y)


def _towards(me: Blob, food: Blob | Pellet) -> Steer:
    return _heading(food.x - me.x, food.y - me.y)


def _heading(dx: float, dy: float) -> Steer:
    angle = math.atan2(dy, dx)
    return Steer(math.cos(angle), math.sin(angle))
