"""What is recorded, on a virtual clock."""

import gzip
import json

import msgspec
import pytest

from gameserver import RecordingFile, Rejected
from gameserver.storage import recordings
from gameserver.storage.gzip_pieces import GzipOfPieces
from tests.recordings.reading import hideout_at, worlds_in
from tests.support.hideout import Hideout, Scout
from tests.support.protocol2 import match
from tests.support.race import Race
from tests.support.world import World


class RecordingWorld(World):
    def restart(self, *games, after=5):
        super().restart(*games, after=after)
        self.hub.record_matches()

    def recorded(self, match_id):
        recording, file = recordings.read(self.connection, match_id), GzipOfPieces()
        head = file.begin(b"{}\n")
        parts = [file.add(recordings.read_part(self.connection, recording, part)) for part in recording.parts]
        return worlds_in(b"".join([head, *parts, file.end()]))


def playing(game=Hideout, **options):
    world = RecordingWorld(game)
    code, [player] = match(world, 1, game.name, options=options)
    return world, code, player, player.rooms[code]["match"]


def test_every_tick_is_there_as_a_spectator_would_see_it_with_no_delay():
    world, _, _, match_id = playing(ticks=300)
    world.wait(74)
    with pytest.raises(Rejected, match="once its match is over"):
        world.recorded(match_id)
    world.wait(1)
    assert world.recorded(match_id) == {tick: hideout_at(tick) for tick in range(1, 301)}
    assert recordings.read(world.connection, match_id).parts == [1, 121, 241]


@pytest.mark.parametrize("seconds", [0.25, 1.5, 2.75])
def test_after_a_crash_it_goes_on_with_no_tick_lost_or_doubled(seconds):
    world, code, player, match_id = playing(ticks=20)
    world.wait(seconds)
    world.restart(Hideout)
    player.connect().tell("join", code)
    world.wait(5)
    assert world.recorded(match_id) == {tick: hideout_at(tick) for tick in range(1, 21)}


def test_a_clean_stop_between_two_checkpoints_loses_no_tick():
    world, code, player, match_id = playing(ticks=20)
    world.wait(2)
    world.hub.save_all(world.now)
    world.flush()
    world.restart(Hideout)
    player.connect().tell("join", code)
    world.wait(5)
    assert world.recorded(match_id) == {tick: hideout_at(tick) for tick in range(1, 21)}


def test_the_ticks_that_a_fault_has_undone_are_left_out(caplog):
    world, _, player, match_id = playing(ticks=12)
    world.wait(2)
    player.ok("input", {"seq": 1, "fail": True})
    world.wait(1)
    assert "told to fail" in caplog.text
    assert world.recorded(match_id) == {tick: hideout_at(tick) for tick in [1, 2, 3, 4, 5, 6, 10, 11, 12]}


def test_a_cancelled_match_keeps_its_recording():
    world, code, _, match_id = playing()
    world.wait(2)
    world.hub.close_room(code, world.now)
    world.flush()
    assert list(world.recorded(match_id)) == list(range(1, 9))


def test_a_large_world_loses_ticks_but_not_its_last():
    world, _, _, match_id = playing(ticks=17, ballast=100_000)
    world.wait(5)
    assert list(world.recorded(match_id)) == [1, 2, 6, 10, 14, 17]


class Unwatched(Hideout):
    def room_policy(self, options, default, *, public):
        return msgspec.structs.replace(default, spectators=False)


class OwnsTheName(Race):
    recorded = ("a", "list", "of", "its", "own")


class OwnsTheNames(Race):
    """As a game may that is older than recordings and delays."""

    spectator_delay = 5

    def recorded(self):
        raise AssertionError

    def live_entities(self, state):
        raise AssertionError


@pytest.mark.parametrize("game", [Race, OwnsTheName, OwnsTheNames, Unwatched])
def test_a_match_that_is_not_to_be_seen_is_not_recorded(game):
    world, code, *_ = playing(game)
    world.wait(5)
    assert (world.rows("recordings"), world.room(code).record.phase) == ([], "playing")


def test_a_file_has_the_same_format_and_the_same_bytes_each_time(tmp_path):
    for name in "one", "two":
        with RecordingFile(tmp_path / name, Hideout()) as recording:
            for tick in range(130):
                recording.add(tick, {1: Scout(tick)})
    file = (tmp_path / "one").read_bytes()
    assert file == (tmp_path / "two").read_bytes()
    assert worlds_in(file) == {tick: {"1": {"x": tick, "heading": 0}} for tick in range(130)}
    header, *frames = map(json.loads, gzip.decompress(file).splitlines())
    assert header == {"format": 1, "game": "hideout", "tick_seconds": 0.25}
    assert [frame["tick"] for frame in frames if frame["whole"]] == [0, 120]
    assert frames[0]["blends"] == {"1": {"heading": "angle"}}
