"""Running matches when their game changes."""

import json

import msgspec
import pytest

from gameserver import RealtimeGame, TurnGame
from gameserver.game.plugin import Plugin
from gameserver.game.stored_fields import lost_fields, show_path
from gameserver.testing import Table
from tests.support import race
from tests.support.nim import Nim, State, Take
from tests.support.puppet import the_replay
from tests.support.world import World


class Heap(msgspec.Struct):
    left: int = 21
    turn: int = 0


class Renamed(TurnGame[Heap, Take]):
    """Nim, with its field `stones` under another name."""

    name, min_players, max_players = "nim", 2, 2

    def setup(self, ctx):
        return Heap()

    def to_act(self, state):
        return [state.turn]

    def legal_actions(self, state, seat):
        return [Take(n) for n in (1, 2, 3) if n <= state.left]

    def apply(self, state, seat, action, ctx):
        state.left, state.turn = state.left - action.count, 1 - seat

    def view(self, state, seat):
        return {"left": state.left}

    def result(self, state):
        return None if state.left else [1 + (seat == state.turn) for seat in (0, 1)]


class Second(Renamed):
    version = 2

    def migrate_state(self, stored, version):
        assert version == 1
        return Heap(stored["stones"], stored["turn"])


def nim_after_a_move(world):
    code, players = world.match(2, "nim")
    players[0].ok("take", 2)
    return code, players, players[0].view["stones"]


def test_a_renamed_field_sets_the_match_aside_until_the_game_is_mended(world, caplog):
    code, (ana, _), stones = nim_after_a_move(world)
    world.restart(Renamed)
    assert ana.connect().refused("join", code) == "room_set_aside"
    assert "has the field stones, which nim no longer has" in caplog.text
    world.restart(Second)
    assert world.state(code) == Heap(stones, 1)


@pytest.mark.parametrize("asleep", [False, True])
def test_a_migrated_match_goes_on_and_its_replay_begins_at_the_migration(world, asleep):
    code, players, stones = nim_after_a_move(world)
    if asleep:
        for player in players:
            player.drop()
        world.wait(10)
    world.restart(Second)
    world.wake(code)
    world.restart(Second)
    for player in players:
        player.connect().ok("join", code)
    world.play_out(code, players)
    assert the_replay(world)["views"]["spectator"][0]["update"]["left"] == stones


def test_a_lobby_goes_on_and_a_finished_room_closes(world):
    lobby, (ana, _) = world.lobby(2, "nim")
    world.play_out(*world.match(2, "nim"))
    world.restart(Second)
    assert world.codes() == [lobby]
    ana.connect().ok("join", lobby)
    ana.ok("start_game")
    assert ana.view["left"] == 21


@pytest.mark.parametrize("migrated", [lambda stored: stored["missing"], lambda stored: Heap("many"), lambda _: Heap(0)])
def test_a_migration_that_fails_leaves_the_room_as_it_was_stored(world, caplog, migrated):
    class Broken(Second):
        def migrate_state(self, stored, version):
            return migrated(stored)

    code, _, stones = nim_after_a_move(world)
    world.restart(Broken)
    assert "nim cannot migrate it from version 1" in caplog.text
    world.restart()
    assert world.state(code).stones == stones


def test_an_older_version_sets_aside_what_a_newer_one_has_stored(world):
    class First(Nim):
        def migrate_state(self, stored, version):
            return State(1)

    code, (ana, _), _ = nim_after_a_move(world)
    world.restart(Second)
    world.restart(First)
    assert ana.connect().refused("join", code) == "room_set_aside"


def test_an_option_that_the_game_no_longer_has_is_named(world, caplog):
    class Options(msgspec.Struct):
        heaps: int = 1

    world.restart(type("Old", (Nim,), {"options_type": Options}))
    code, _ = world.match(2, "nim")
    world.restart()
    assert f"Room {code} goes on without the option heaps" in caplog.text


class Pile:
    """msgspec cannot store it."""

    def __init__(self, left=21, turn=0):
        self.left, self.turn = left, turn


class Dumping(Renamed):
    def setup(self, ctx):
        return Pile()

    def dump(self, state):
        return json.dumps([state.left, state.turn]).encode()

    def load(self, stored, kind):
        return Pile(*json.loads(stored))


def test_a_state_in_the_games_own_format_survives_and_migrates_as_bytes():
    class Later(Renamed):
        version = 2

        def migrate_state(self, stored, version):
            return Heap(*json.loads(stored))

    world = World(Dumping)
    code, (ana, _) = world.match(2, "nim")
    ana.ok("take", 2)
    world.restart(Dumping)
    assert vars(world.state(code)) == {"left": 19, "turn": 1}
    world.restart(Later)
    assert world.state(code) == Heap(19, 1)


def test_a_realtime_match_migrates_from_its_checkpoint():
    class Positions(msgspec.Struct):
        xs: list[int]

    class Later(RealtimeGame[Positions, race.Push]):
        name, min_players, max_players, version = "race", 1, 4, 2
        setup = on_join = on_leave = step = result = lambda *arguments: None

        def entities(self, state):
            return {"all": state}

        def migrate_state(self, stored, version):
            return Positions([runner["x"] for runner in stored["runners"].values()])

    world = World(race.Race)
    code, (ana, _) = world.match(2, "race")
    ana.ok("input", {"seq": 1, "forward": True})
    world.wait(2)
    world.restart(Later)
    ana.connect().ok("join", code)
    assert ana.entities == {"all": {"xs": [1, 0]}}


def test_a_lost_field_is_found_at_any_depth_and_an_omitted_default_is_not_one():
    class Card(msgspec.Struct, tag="card", rename="camel", omit_defaults=True):
        face_up: bool = False

    class Point(msgspec.Struct, array_like=True):
        x: int

    class Board(msgspec.Struct):
        hands: dict[int, list[Card]]
        at: Point

    stored = {"hands": {"3": [{"type": "card", "faceUp": False}, {"type": "card", "suit": 1}]}, "at": [1, 2], "old": 0}
    board = msgspec.convert(stored, Board, str_keys=True)
    assert [show_path(path) for path in lost_fields(stored, board)] == ["hands.3[1].suit", "at[1]", "old"]


def test_a_method_that_only_has_the_name_of_a_later_hook_is_left_alone():
    class Old(Nim):
        room_policy = "strict"

        def turn_deadline(self):
            raise AssertionError

        def dump(self, state):
            raise AssertionError

    assert [warning.split()[0] for warning in Plugin(Old).warnings] == ["room_policy", "turn_deadline", "dump"]
    table = Table(Old)
    table.advance(30)
    assert table.state.turn == 1


def test_a_validate_that_returns_false_refuses_but_a_journal_with_such_a_move_replays(world):
    class Predicate(Nim):
        def validate(self, state, seat, action):
            return action.count == 1

    code, (_, ben), stones = nim_after_a_move(world)
    world.restart(Predicate)
    ben.connect().ok("join", code)
    assert ben.refused("take", 2) == "illegal_action"
    ben.ok("take", 1)
    assert ben.view["stones"] == stones - 1
