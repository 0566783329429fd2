"""Matches that differ only in their secrets must look the same to villagers and spectators, in bytes and in time.

A script is a list of steps: seconds since the start, a seat, an event and its argument. The seat None is the server.
"""

from functools import partial
from random import Random

import msgspec
import pytest
from gameserver_werewolf import Werewolf

from gameserver import Rejected
from tests.support.protocol2 import Socket
from tests.support.puppet import the_replay
from tests.support.world import Player, World

NIGHT, DAY, SEATS = 30, 120, 8
SECOND_NIGHT = NIGHT + DAY
END = 2 * (NIGHT + DAY)
# These two are villagers in every deal. The second is the first night's victim.
VILLAGER, VICTIM = 3, 4
SPECTATOR, LATE_SPECTATOR = SEATS, SEATS + 1
WITNESSES = VILLAGER, VICTIM, SPECTATOR, LATE_SPECTATOR
# The wolves and the seer. The wolves win each match on the second evening, when the seats 4 to 7 have died.
DEALS = [((0, 1), 2), ((1, 2), 0), ((0, 2), 5), ((0, 1), 6), ((1, 2), 7)]


class Witness(Player):
    """Notes all that it receives, as it was encoded, with the time."""

    def __init__(self, player):
        super().__init__(player.world, player.account, player.name)
        self.received = []

    def deliver(self, messages):
        self.received.append((round(self.world.now, 6), [(event, data and bytes(data)) for event, data in messages]))
        super().deliver(messages)

    def send(self, event, *arguments):
        answer = super().send(event, *arguments)
        self.received.append((round(self.world.now, 6), [(f"answer to {event}", msgspec.json.encode(answer))]))
        return answer


def dealt(rules, wolves, seer):
    class Dealt(rules):
        def deal(self, seats, random):
            return ["wolf" if seat in wolves else "seer" if seat == seer else "villager" for seat in range(seats)]

    return Dealt


class Village:
    def __init__(self, wolves, seer, *, rules=Werewolf, public=False):
        self.rules = dealt(rules, wolves, seer)
        self.world = world = World(self.rules)
        self.people = [Witness(player) for player in world.players(SEATS + 2)]
        leader, *others = players = self.people[:SEATS]
        if public:
            for player in players:
                player.ok("search_game", {"game": "werewolf"})
            world.wait(world.timing.search)
            self.code = leader.last("found_game")["code"]
            leader.ok("join", self.code)
        else:
            leader.ok("create_game", {"game": "werewolf"})
            self.code = leader.last("create_game")["code"]
        self.people[SPECTATOR].ok("watch", self.code)
        for player in others:
            player.ok("join", self.code)
        if not public:
            leader.ok("start_game")
        self.seconds = 0

    def play(self, script, until):
        for seconds, seat, event, argument in sorted(script, key=lambda step: step[0]):
            self.wait_until(seconds)
            if seat is None:
                self.world.restart(self.rules, after=argument)
            else:
                self.step(seat, event, argument)
        self.wait_until(until)
        return self

    def wait_until(self, seconds):
        self.world.wait(seconds - self.seconds)
        self.seconds = seconds

    def step(self, seat, event, argument):
        """One who is away comes back for their step. Only a witness may be refused."""
        person = self.people[seat]
        if person.session not in self.world.connected:
            person.connect()
        if person.session.channel is None:
            person.ok("join" if seat < SEATS else "watch", self.code)
        if event == "drop":
            person.drop()
        else:
            (person.send if seat in WITNESSES else person.ok)(event, argument)

    def witnessed(self):
        """For each witness, all that it has received before the roles were revealed."""
        return [until_revealed(self.people[seat].received) for seat in WITNESSES]

    def replayed(self):
        """The same of the replay. Its last frame reveals them."""
        views = the_replay(self.world, [VILLAGER, VICTIM])["views"]
        assert [frames[-1]["update"]["winner"] for frames in views.values()] == ["wolves"] * 3
        return {viewer: msgspec.json.encode(frames[:-1]) for viewer, frames in views.items()}


def until_revealed(received):
    messages = [(when, event, data) for when, delivery in received for event, data in delivery]
    revealing = (number for number, (_, _, data) in enumerate(messages) if data and b'"winner":"' in data)
    return messages[: next(revealing, None)]


def probes(times):
    """The witnesses ask all that they can, and try every action on every seat."""
    asking = [("get_room", None), ("get_actions", None), ("chat", "Who is there?"), ("pause_game", True)]
    script = []
    for number, seconds in enumerate(times):
        trying = [(event, number % SEATS) for event in ("attack", "inspect", "vote")]
        late = [LATE_SPECTATOR] if seconds > NIGHT / 2 else []
        script += [(seconds, seat, *step) for seat in [VILLAGER, VICTIM, SPECTATOR, *late] for step in asking + trying]
    return script


def open_script():
    """What happens in every match: the probes at night, a restart in each night, and the two days."""
    script = [(12, None, "restart", 60), (SECOND_NIGHT + 20, None, "restart", 7), (19, VILLAGER, "drop", None)]
    script += probes(start + seconds for start in (0, SECOND_NIGHT) for seconds in (0, 4, 8, 12, 16, 20, 25, 29.875))
    for dawn, accused in ((NIGHT, 5), (SECOND_NIGHT + NIGHT, 7)):
        script += [(dawn + 1 + seat, seat, "vote", accused) for seat in range(4)]
        script += [(dawn + 9, accused, "chat", "It was not me"), (dawn + 1, VILLAGER, "attack", 0)]
    return script


def secret_script(wolves, seer, random):
    """Who acts and when, whom the seer inspects, what the wolves say, and whose connection drops."""
    script = []
    for dusk, victim, living in ((0, VICTIM, range(SEATS)), (SECOND_NIGHT, 6, [0, 1, 2, 3, 6, 7])):
        steps = [(wolf, "attack", victim) for wolf in random.sample(wolves, random.randint(1, 2))]
        if seer in living and random.random() < 0.8:
            steps.append((seer, "inspect", random.choice([seat for seat in living if seat != seer])))
        steps += [(random.choice(wolves), "chat", "Grr" * random.randint(1, 9)) for _ in range(random.choice([0, 40]))]
        steps += [(seat, "drop", None) for seat in living if seat not in WITNESSES and random.random() < 0.5]
        script += [(dusk + random.randrange(8 * NIGHT) / 8, *step) for step in steps]
    return script


def whole_match(number, **how):
    wolves, seer = DEALS[number]
    return Village(wolves, seer, **how).play(open_script() + secret_script(wolves, seer, Random(number)), END)


@pytest.mark.parametrize("public", [False, True], ids=["private", "public"])
def test_villagers_and_spectators_receive_the_same_whoever_acts_at_night(public):
    first, *others = villages = [whole_match(number, public=public) for number in range(len(DEALS))]
    witnessed, replayed = first.witnessed(), first.replayed()
    for village in others:
        assert village.witnessed() == witnessed
        assert village.replayed() == replayed
    # The secrets did differ, and what was compared reaches to the last day.
    assert len({repr(village.people[0].received) for village in villages}) == len(DEALS)
    for messages in witnessed:
        assert any(data and b"It was not me" in data and when > first.world.now - DAY for when, _, data in messages)
    refusals = {msgspec.json.decode(data)["code"] for _, _, data in witnessed[0] if data and b'"error"' in data}
    assert refusals == {"not_your_turn", "no_audience", "illegal_action", "private_only" if public else "not_pausable"}


class OpenTurns(Werewolf):
    def room_policy(self, options, default, *, public):
        return msgspec.structs.replace(super().room_policy(options, default, public=public), secret_turns=False)


class EarlyDawn(Werewolf):
    def apply(self, state, seat, action, ctx):
        super().apply(state, seat, action, ctx)
        if not self.to_act(state):
            state.ends_at = ctx.now

    def view(self, state, seat):
        """With no time in the view, only the timing of the dawn can tell."""
        return msgspec.structs.replace(super().view(state, seat), began_at=0, ends_at=0)


class TellingRefusal(Werewolf):
    def chat_audience(self, state, seat):
        if state.roles[seat] == "villager" and state.choices:
            raise Rejected("too_late")
        return super().chat_audience(state, seat)


@pytest.mark.parametrize(("rules", "other_time"), [(OpenTurns, 15), (EarlyDawn, 20), (TellingRefusal, 5)])
def test_the_comparison_notices_rules_that_leak(rules, other_time):
    def night(rules, wolves, seer, seconds):
        script = [(seconds, wolf, "attack", VICTIM) for wolf in wolves] + [(seconds, seer, "inspect", VICTIM)]
        return Village(wolves, seer, rules=rules).play([*script, (10, VILLAGER, "chat", "Hello?")], NIGHT).witnessed()

    assert night(Werewolf, *DEALS[0], 15) == night(Werewolf, *DEALS[1], other_time)
    assert night(rules, *DEALS[0], 15) != night(rules, *DEALS[1], other_time)


def test_a_night_in_which_the_wolves_are_away_looks_like_any_other():
    idle = Village(*DEALS[0]).play([(1, 0, "drop", None), (1, 1, "drop", None), *probes([2, 29])], NIGHT)
    [death] = idle.people[SPECTATOR].view["deaths"]
    wolves = [seat for seat in (5, 6, 7) if seat != death["seat"]][:2]
    busy = Village(wolves, 0).play([(9, wolves[0], "attack", death["seat"]), *probes([2, 29])], NIGHT)
    assert idle.witnessed() == busy.witnessed()


@pytest.mark.parametrize("public", [False, True], ids=["private", "public"])
@pytest.mark.parametrize("seconds", [5, NIGHT - 0.25])
def test_neither_a_leaver_nor_the_bot_in_its_seat_shows_its_role(public, seconds):
    def seen_if_dealt(wolves, seer):
        script = [(seconds, 0, "leave", None), (1, 1, "attack", VICTIM), *probes([6, 29.875])]
        village = Village(wolves, seer, public=public).play(script, NIGHT + 0.125)
        at_night = village.witnessed()
        # Whom the bot then votes for is its own play. When it does so must not tell.
        village.wait_until(NIGHT + 5)
        assert village.people[SPECTATOR].view["choices"][0] is not None
        return at_night, [[when for when, _, _ in messages] for messages in village.witnessed()]

    assert seen_if_dealt((0, 1), 2) == seen_if_dealt((1, 2), 0) == seen_if_dealt((1, 2), 5)


def test_the_lines_that_a_dead_villager_has_missed_do_not_tell_how_much_the_wolves_said():
    def seen_if_wolves_say(lines):
        script = [(1, 0, "attack", VICTIM), (NIGHT + 1, 0, "vote", 5), (NIGHT + 2, VICTIM, "drop", None)]
        script += [(SECOND_NIGHT + 1, 5, "chat", f"Boo {number}") for number in range(55)]
        script += [(SECOND_NIGHT + 2, 0, "chat", "Grr")] * lines
        return Village(*DEALS[0]).play([*script, (SECOND_NIGHT + 3, VICTIM, "get_room", None)], 160).witnessed()

    assert seen_if_wolves_say(0) == seen_if_wolves_say(20)


class SocketWitness(Witness, Socket):
    """The same on protocol 2."""


class Covered(Werewolf):
    """Presence matters more here: a bot covers whoever is away, and the clock runs only while somebody is there."""

    def room_policy(self, options, default, *, public):
        policy = super().room_policy(options, default, public=public)
        return msgspec.structs.replace(policy, bot_covers=True, clock_runs_when_away=False)


def long_night_by_http(number, rules, callers_come):
    """All that witnesses of protocol 2 get during a night in which the wolves and the seer act by HTTP."""
    (wolves, seer), random = DEALS[number], Random(number)
    rules = dealt(rules, wolves, seer)
    world = World(rules)
    *players, spectator, stranger = [SocketWitness(player) for player in world.players(SEATS + 2)]
    code = players[0].create("werewolf", options={"night_seconds": 600})
    callers = [player for player in players if player is not players[VILLAGER]]
    for player in players[1:]:
        player.tell("join", code)
    for caller in callers if callers_come == "before the start" else ():
        caller.http("get_room", {"room": code})
    players[0].tell("start_game", code)
    spectator.tell("watch", code)

    def drop_sockets():
        for caller in callers:
            caller.drop()

    def restart():
        world.restart(rules)
        players[VILLAGER].connect().tell("join", code)
        spectator.connect().tell("watch", code)

    def look():
        stranger.received.append((round(world.now, 6), stranger.http("get_room", {"room": code})))

    def act(caller):
        document = caller.http(random.choice(["get_room", "join"]), {"room": code})
        if document["prompt"]:
            move = {"room": code, "prompt": document["prompt"], "action": random.choice(document["actions"])}
            assert "error" not in caller.http("act", move)

    steps = [(100 if callers_come == "beside sockets" else 0, drop_sockets), (300, restart)]
    steps += [(seconds, look) for seconds in range(0, 590, 20)]
    steps += [(random.randrange(580), partial(act, players[seat])) for seat in [*wolves, seer] * 6]
    seconds = 0
    for when, step in sorted(steps, key=lambda step: step[0]):
        world.wait(when - seconds)
        seconds = when
        step()
    assert world.state(code).choices
    return [witness.received for witness in (players[VILLAGER], spectator, stranger)]


@pytest.mark.parametrize("rules", [Werewolf, Covered])
@pytest.mark.parametrize("callers_come", ["before the start", "beside sockets", "when away"])
def test_neither_a_request_nor_its_lapse_shows_who_acts_at_night(rules, callers_come):
    first, *others = [long_night_by_http(number, rules, callers_come) for number in range(3)]
    assert others == [first] * 2
    assert {document["view"]["phase"] for _, document in first[2]} == {"night"}


def test_teammates_are_rated_alike():
    village = whole_match(0, public=True)
    skills = {row.account: round(row.mu, 9) for row in village.world.rows("ratings")}
    by_seat = [skills[player.account] for player in village.people[:SEATS]]
    [wolves], [others] = set(by_seat[:2]), set(by_seat[2:])
    assert wolves > 25 > others
