"""A game whose every move says what the state becomes, for testing the room around it."""

import json

import msgspec

from gameserver import Action, TurnGame
from gameserver.runtime.replays import replay_of
from gameserver.storage import replays


class Move(Action, tag="move"):
    """A field that is left out changes nothing."""

    acting: list[int] | None = None
    deadlines: dict[int, float | None] | None = None
    alarms: list[float] | None = None
    hearers: dict[int, list[int]] | None = None
    places: list[int | None] | None = None
    result: list[int] | None = None
    cancel: bool = False
    emit: list[int] | None = None
    tell: list[int] | None = None


class Aside(Move, tag="aside"):
    """The same, out of turn."""


class State(msgspec.Struct):
    acting: list[int] = msgspec.field(default_factory=lambda: [0])
    deadlines: dict[int, float | None] = {}
    alarms: list[float] = []
    hearers: dict[int, list[int]] = {}
    places: list[int | None] | None = None
    result: list[int] | None = None
    calls: list[tuple[str, int | None, float]] = []
    """Each with its seat and `ctx.now`."""
    teams: list[int] = []
    draws: list[int] = []


class Options(msgspec.Struct):
    policy: dict[str, object] = {}


class Puppet(TurnGame[State, Move | Aside]):
    name = "puppet"
    min_players = 2
    max_players = 4
    options_type = Options
    anytime = (Aside,)
    texts = {"en": {"whisper": "{who} whispers"}}  # noqa: RUF012

    def room_policy(self, options, default, *, public):
        return msgspec.structs.replace(default, **options.policy)

    def setup(self, ctx):
        ctx.emit("dealt", ctx.seats)
        return State(teams=list(ctx.teams))

    def to_act(self, state):
        return state.acting

    def legal_actions(self, state, seat):
        return [Move()]

    def validate(self, state, seat, action):
        pass

    def apply(self, state, seat, action, ctx):
        state.calls.append(("move", seat, ctx.now))
        state.draws.append(ctx.random.getrandbits(30))
        for field in ("acting", "deadlines", "alarms", "hearers", "places", "result"):
            if getattr(action, field) is not None:
                setattr(state, field, getattr(action, field))
        if action.cancel:
            ctx.cancel()
        if action.emit is not None:
            ctx.emit("rolled", {"by": seat}, to=action.emit or None)
        if action.tell is not None:
            ctx.tell(action.tell, "whisper", who=seat)

    def view(self, state, seat):
        return {"own_moves": sum(mover == seat for _, mover, _ in state.calls) if seat is not None else 0}

    def places(self, state):
        return state.places

    def result(self, state):
        return state.result

    def chat_audience(self, state, seat):
        return state.hearers.get(seat)


class Clocked(Puppet):
    """A late seat loses its deadline, and each alarm rings once."""

    name = "clocked"

    def turn_deadline(self, state, seat):
        return state.deadlines.get(seat)

    def on_timeout(self, state, seat, ctx):
        return Move(deadlines=state.deadlines | {seat: None})

    def next_alarm(self, state):
        return state.alarms[0] if state.alarms else None

    def on_alarm(self, state, ctx):
        state.calls.append(("alarm", None, ctx.now))
        del state.alarms[0]
        state.acting = state.acting or [0]


class Open(Puppet):
    name = "open"

    def room_policy(self, options, default, *, public):
        return msgspec.structs.replace(default, open_table=True, **options.policy)

    def on_join(self, state, seat, ctx):
        state.calls.append(("join", seat, ctx.now))
        state.teams = list(ctx.teams)
        ctx.tell([seat], "welcome")

    def on_leave(self, state, seat, ctx):
        state.calls.append(("leave", seat, ctx.now))
        state.acting = [other for other in state.acting if other != seat]


def private_match(world, game="puppet", count=2, **policy):
    leader, *others = players = world.players(count)
    leader.ok("create_game", {"game": game, "options": {"policy": policy}})
    code = leader.last("create_game")["code"]
    for player in others:
        player.ok("join", code)
    leader.ok("start_game")
    return code, players


def public_match(world, game="puppet", count=2, **policy):
    players = world.players(count)
    for player in players:
        player.ok("search_game", {"game": game, "options": {"policy": policy}})
    if not players[0].seen("found_game"):
        world.wait(world.timing.search)
    code = players[0].last("found_game")["code"]
    for player in players:
        player.ok("join", code)
    return code, players


def watcher(world, code):
    spectator = world.player("watcher")
    spectator.ok("watch", code)
    return spectator


def the_replay(world, seats=(0, 1)):
    """Of the one match that has ended, as JSON has it."""
    [match] = world.rows("matches")
    recording = replays.read(world.connection, f"{match.room:016x}")
    return json.loads(msgspec.json.encode(replay_of(recording, world.plugins, seats)))
