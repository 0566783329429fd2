import msgspec
import pytest

from gameserver import Rejected, Schedule
from tests.support.race import Race, Runner
from tests.support.world import World


class Lap(msgspec.Struct):
    number: int = 0


class Track(Race):
    """Each run lasts a second."""

    options_type = Lap

    def standing_options(self, previous, random):
        return Lap(0 if previous is None else previous.seats)

    def step(self, state, inputs, ctx):
        super().step(state, inputs, ctx)
        if ctx.tick >= 20:
            state.runners[-1] = Runner(-1)

    def result(self, state):
        return [1] * state.seats if -1 in state.runners else None


@pytest.fixture
def world():
    return World(Track)


def arena(world):
    return world.hub.standing_room("race").room


def enter(world, name):
    player = world.player(name)
    player.ok("search_game", {"game": "race"})
    player.ok("join", player.last("found_game")["code"])
    return player


def test_it_runs_with_nobody_in_it_and_the_next_run_follows_with_no_gap(world):
    code = arena(world).record.code
    world.wait(10.025)
    assert (arena(world).record.run, arena(world).match.ticks.counters.tick, arena(world).record.code) == (11, 0, code)
    assert [row.run for row in world.rows("matches")] == list(range(1, 11))
    assert len(world.codes()) == len(world.rows("rooms")) == 1


def test_players_and_watchers_carry_over_and_the_game_chooses_the_next_options(world):
    ana, ben, watcher = enter(world, "ana"), enter(world, "ben"), world.player("watcher")
    watcher.ok("watch", arena(world).record.code)
    world.wait(1.11)
    for client in ana, ben, watcher:
        assert (client.names().count("game_ended"), client.names().count("start_game")) == (1, 2)
        assert (client.last("snapshot")["tick"], client.view["finished"]) == (2, False)
    assert ana.ok("get_room")["options"] == {"number": 2}


def test_nobody_leads_pauses_or_configures_it(world):
    ana = enter(world, "ana")
    assert {ana.refused("add_bot"), ana.refused("pause_game", True), ana.refused("start_game")} == {"private_only"}
    assert world.player("ben").refused("search_game", {"game": "race", "options": {"number": 1}}) == "bad_options"


def test_a_restart_keeps_its_code_its_run_and_its_seats(world):
    world.wait(2.5)
    ana, code = enter(world, "ana"), arena(world).record.code
    world.restart(Track)
    assert (arena(world).record.code, arena(world).record.run, arena(world).seats.number_of(ana.account)) == (
        code,
        3,
        0,
    )
    world.wait(1.01)
    assert [row.run for row in world.rows("matches")] == [1, 2, 3]


def test_a_run_of_another_version_is_replaced_and_its_number_is_not_used_twice(world, caplog):
    world.wait(1.5)
    world.restart(type("Newer", (Track,), {"version": 2}))
    world.wait(1.01)
    world.restart(Track)
    world.wait(3)
    runs = [row.run for row in world.rows("matches")]
    assert runs == sorted(set(runs)) and len(runs) >= 4
    assert "version 1 of race, not 2" in caplog.text


@pytest.mark.parametrize("restarts", [False, True])
def test_after_the_games_own_faults_it_opens_again_under_its_code(caplog, restarts):
    broken = [True]

    class Flaky(Track):
        def step(self, state, inputs, ctx):
            assert not broken[0]

    world = World(Flaky)
    code = arena(world).record.code
    world.wait(1)
    assert world.player("ana").refused("search_game", {"game": "race"}) == "unavailable"
    broken[0] = False
    if restarts:
        world.restart(Flaky)
    world.wait(10)
    assert arena(world).record.code == code
    assert enter(world, "ben").view["seat"] == 0
    assert caplog.text.count("race failed on a tick") == 3


def test_one_that_the_operator_closes_is_back_at_once_under_its_code(world):
    ana, code = enter(world, "ana"), arena(world).record.code
    world.hub.close_room(code, world.now)
    world.flush()
    assert (arena(world).record.code, arena(world).record.run, world.rows("matches")) == (code, 2, [])
    assert ana.names()[-1] == "game_cancelled"
    world.restart(Track)
    world.player("ben").ok("join", code)


class Diary(msgspec.Struct):
    began: list[float] = []
    barred: list[int] = []


class Keeper(Schedule):
    def __init__(self):
        self.notes, self.times = Diary(), []

    def options(self, run, now):
        self.notes.began.append(now)
        return Lap(run)

    def keep_time(self, state, run, now):
        self.times.append((run, now))

    def check_player(self, account):
        if account in self.notes.barred:
            raise Rejected("barred", "Not you")


class Scheduled(Track):
    def __init__(self):
        self.standing_schedule = Keeper()


def keeper(world):
    return world.plugins["race"].game.standing_schedule


def test_a_schedule_chooses_each_run_keeps_its_notes_and_hears_of_lost_time():
    world = World(Scheduled)
    world.wait(1.5)
    assert (keeper(world).times, arena(world).record.options) == ([(1, 1000), (2, 1001)], b'{"number":2}')
    world.restart(Scheduled, after=100)
    assert (keeper(world).notes.began, keeper(world).times) == ([1000, 1001], [(2, pytest.approx(1101.5))])


def test_a_schedule_keeps_players_out_and_lets_them_back_in():
    world = World(Scheduled)
    ana, code = enter(world, "ana"), arena(world).record.code
    keeper(world).notes.barred.append(ana.account)
    world.hub.save_schedule("race", world.now)
    world.flush()
    assert (arena(world).seats.held_by(ana.account), ana.refused("join", code)) == (None, "barred")
    keeper(world).notes.barred.clear()
    ana.ok("join", code)


def test_an_older_game_may_use_the_name_of_the_schedule_for_something_else():
    class Older(Track):
        def standing_schedule(self):
            raise AssertionError("This is the game's own method")

    world = World(Older)
    enter(world, "ana")
    world.wait(1.5)
    assert arena(world).record.run == 2


def test_notes_outlast_a_time_in_which_the_game_has_no_schedule_or_cannot_read_them(caplog):
    class Changed(Scheduled):
        def __init__(self):
            super().__init__()
            self.standing_schedule.notes = msgspec.defstruct("Diary", [("began", str, "")])()

    world = World(Scheduled)
    for game in Track, Changed:
        world.restart(game)
        world.wait(1.5)
    world.restart(Scheduled)
    assert keeper(world).notes.began[0] == 1000
    assert "Expected `str`, got `array`" in caplog.text
