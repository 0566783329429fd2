"""Skirmish in two teams. The tests of the netcode play it without."""

from random import Random

from games.skirmish import DAMAGE, FULL_HP, WIDTH, Skirmish
from gameserver.testing import Table


def in_a_row(**options):
    """Seats 0 and 2 are a team. Seat 0 looks through its teammate at seat 1, and seat 3 stands aside."""
    table = Table(Skirmish, 4, options={"teams": True, "rewind": False, **options})
    fighters = [soldier.fighter for soldier in table.state.soldiers.values()]
    assert [fighter.x < WIDTH / 2 for fighter in fighters] == [True, False, True, False]
    for fighter, place in zip(fighters, [(100, 100), (300, 100), (200, 100), (700, 500)], strict=True):
        fighter.x, fighter.y = place
    return table, fighters


def fire(table, seat):
    table.net(seat).send_input(fire={"x": 300, "y": 100})
    table.advance(0.5)


def test_a_shot_passes_through_a_teammate():
    table, fighters = in_a_row()
    fire(table, 0)
    assert [fighter.hp for fighter in fighters] == [FULL_HP, FULL_HP - DAMAGE, FULL_HP, FULL_HP]


def test_kills_add_up_also_those_of_one_who_has_left_and_a_team_shares_its_place():
    table, fighters = in_a_row(kills=3)
    fighters[2].kills, fighters[3].kills, fighters[1].hp = 2, 2, DAMAGE
    table.send(2, "leave")
    table.advance(0.5)
    assert sorted(each["kills"] for each in table.net(0).replica.confirmed.values()) == [0, 0, 2, 2]
    assert table.result is None
    fire(table, 0)
    assert table.result == [1, 2, 1, 2]


def test_level_teams_draw_when_the_time_is_up():
    table, fighters = in_a_row(seconds=1)
    fighters[0].kills, fighters[1].kills, fighters[3].kills = 2, 1, 1
    table.advance(1.5)
    assert table.result == [1, 1, 1, 1]


def test_a_bot_aims_at_the_other_team_though_its_own_is_nearer():
    table, _ = in_a_row()
    inputs = [Skirmish().bot(table.state, 3, Random(seed)) for seed in range(100)]
    aims = [sent.fire.x for sent in inputs if sent.fire]
    assert aims and round(sum(aims) / len(aims), -2) == 200
