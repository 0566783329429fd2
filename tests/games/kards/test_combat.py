import pytest

from games.kards import Keyword, LineType, UnitCombatRules
from tests.games.kards.field import advance, arranged, next_round, refusal, strike, unit

TYPES = "infantry", "tank", "artillery", "fighter", "bomber"
REACH = {  # from support: front, support, HQ. From the front: support, HQ. Past a Guard. Past a fighter
    "infantry": "y-- yy - y",
    "tank": "y-- yy - y",
    "artillery": "yyy yy y y",
    "fighter": "yyy yy - y",
    "bomber": "yyy yy y -",
}
HITS_BACK = {"infantry": "yyyy--", "tank": "yyyy--", "artillery": "------", "fighter": "yyyy--", "bomber": "---y--"}


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("cell", range(7))
def test_reach(kind, cell):
    attacker, target = unit(kind), unit()
    position, aim = [
        ({"ours": [attacker], "their_front": [target]}, target),
        ({"ours": [attacker], "theirs": [target]}, target),
        ({"ours": [attacker]}, "HQ"),
        ({"our_front": [attacker], "theirs": [target]}, target),
        ({"our_front": [attacker]}, "HQ"),
        ({"our_front": [attacker], "theirs": [unit("tank", 1, 1, "guard"), target]}, target),
        ({"our_front": [attacker], "theirs": [unit("fighter"), target]}, target),
    ][cell]
    engine, allowed = arranged(**position), REACH[kind].replace(" ", "")[cell] == "y"
    piece = engine.battlefield.hq(1) if aim == "HQ" else aim
    assert UnitCombatRules.can_attack_target(attacker, piece, engine.battlefield) is allowed
    assert strike(engine, attacker, aim)["success"] is allowed


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("cell", range(6))
def test_return_damage(kind, cell):
    attacker, defenders = unit(kind), [unit(other, 3) for other in TYPES[cell : cell + 1]]
    engine, answers = arranged(our_front=[attacker], theirs=defenders), HITS_BACK[kind][cell] == "y"
    defender = engine.battlefield.support[1][-1]
    assert UnitCombatRules.can_counter_attack(defender, attacker) is answers
    result = strike(engine, attacker, defender)
    assert (result["damage_dealt"], result["counter_damage"]) == (2, 3 * answers)
    assert attacker.stats.current_defense == 5 - 3 * answers


def test_a_dying_defender_hits_back_and_the_front_line_turns_neutral():
    ours, theirs = unit("tank", 9, 2), unit("infantry", 2, 1)
    engine = arranged([ours], their_front=[theirs])
    result = strike(engine, ours, theirs)
    assert (result["damage_dealt"], result["target_destroyed"], result["attacker_destroyed"]) == (9, True, True)
    assert engine.get_game_state()["front_line_controller"] == ""


def test_fighter_cover_holds_for_its_own_row_and_hq_even_pinned_and_suppressed():
    bomber, fighter, forward = unit("bomber"), unit("fighter"), unit()
    engine = arranged([bomber], [unit(), fighter], their_front=[forward])
    engine.pin_unit(fighter.id)
    engine.suppress_unit(fighter.id)
    assert UnitCombatRules.get_valid_targets(bomber, engine.battlefield) == [forward, fighter]
    assert "only fighters" in refusal(engine, lambda: strike(engine, bomber, "HQ"))


def test_a_bomber_may_attack_a_guarded_fighter_which_hits_back():
    bomber, fighter = unit("bomber"), unit("fighter", 3)
    assert strike(arranged([bomber], [fighter, unit("tank", 1, 1, "guard")]), bomber, fighter)["counter_damage"] == 3


def test_guard_covers_its_neighbours_in_either_row_but_never_another_guard():
    ours, guards, near, far = unit("fighter"), [unit("tank", 1, 9, "guard") for _ in range(3)], [unit(), unit()], unit()
    engine = arranged([ours], [guards[0], guards[1], near[0], far], their_front=[near[1], guards[2]])
    assert UnitCombatRules.get_valid_targets(ours, engine.battlefield) == [guards[2], *guards[:2], far]
    assert UnitCombatRules.is_protected_by_guard(engine.battlefield.hq(1), engine.battlefield)
    assert [UnitCombatRules.can_ignore_guard(unit(kind)) for kind in TYPES] == [False, False, True, False, True]
    engine.retreat_unit(near[0].id)
    assert "Guard" in refusal(engine, lambda: strike(engine, ours, far))


@pytest.mark.parametrize("kind", TYPES)
def test_smokescreen_stops_every_type(kind):
    attacker, hidden = unit(kind), unit("infantry", 1, 1, "smokescreen")
    engine = arranged(our_front=[attacker], theirs=[hidden])
    assert "Smokescreen" in refusal(engine, lambda: strike(engine, attacker, hidden))


def test_smokescreen_goes_with_a_move_or_an_attack_and_guards_and_fighters_never_have_it():
    mover, gun = unit("tank", 1, 1, "smokescreen"), unit("artillery", 1, 1, "smokescreen")
    engine = arranged([mover, gun])
    advance(engine, mover)
    strike(engine, gun, "HQ")
    next_round(engine)
    assert mover.keywords == gun.keywords == unit("fighter", 1, 1, "smokescreen").keywords == ()
    assert unit("tank", 1, 1, "smokescreen", "guard").keywords == (Keyword.GUARD,)


@pytest.mark.parametrize(
    ("kind", "keywords", "actions", "done"),
    [
        ("infantry", [], "ma", "y-"),
        ("artillery", [], "aam", "y--"),
        ("tank", [], "maa", "yy-"),
        ("artillery", ["fury"], "aaam", "yy--"),
        ("infantry", ["fury"], "ma", "y-"),
        ("tank", ["fury"], "mamaa", "yy-y-"),
    ],
)
@pytest.mark.parametrize("fresh", [False, True], ids=["ready", "blitz"])
def test_what_a_unit_can_do_in_one_turn_and_each_is_paid_for(kind, keywords, actions, done, fresh):
    ours = unit(kind, 1, 1, *keywords, *["blitz"] * fresh, operation_cost=2)
    engine = arranged([] if fresh else [ours])
    engine.deploy_unit_to_support(ours, 0)
    results = [advance(engine, ours) if action == "m" else strike(engine, ours, "HQ") for action in actions]
    assert "".join("-y"[result["success"]] for result in results) == done
    assert engine.get_kredits(0) == 12 - 2 * done.count("y")


def test_a_tank_can_clear_the_front_line_and_then_take_it():
    tank, theirs = unit("tank", 5), unit()
    engine = arranged([tank], their_front=[theirs])
    assert "enemy holds" in refusal(engine, lambda: advance(engine, tank))
    strike(engine, tank, theirs)
    assert advance(engine, tank)["success"] and engine.get_game_state()["front_line_controller"] == "Ana"


@pytest.mark.parametrize(
    ("attacker", "defender", "dealt", "returned"),
    [
        (unit("infantry", 2, 3), "infantry", 0, 3),
        (unit("infantry", 2, 4), "infantry", 2, 3),
        (unit("tank", 2, 3, heavy_armor=1), "infantry", 2, 2),
        (unit("artillery", 2, 3), "infantry", 2, 0),
        (unit("bomber", 2, 3), "infantry", 2, 0),
        (unit("bomber", 2, 3), "fighter", 0, 3),
        (unit("fighter", 2, 3), "bomber", 2, 0),
        (unit("infantry", 2, 3, "shock"), "infantry", 2, 0),
    ],
)
def test_ambush_lands_first_only_where_there_is_a_return_hit(attacker, defender, dealt, returned):
    lurker = unit(defender, 3, 9, "ambush")
    result = strike(arranged([attacker], their_front=[lurker]), attacker, lurker)
    assert (result["damage_dealt"], result["counter_damage"]) == (dealt, returned)
    assert lurker.stats.current_defense == 9 - dealt


def test_any_first_attack_spends_an_ambush_until_the_next_turn():
    gun, first, second, lurker = unit("artillery"), unit("tank", 2, 1), unit("tank", 2, 1), unit("tank", 3, 9, "ambush")
    engine = arranged([gun, first, second], their_front=[lurker])
    strike(engine, gun, lurker)
    assert strike(engine, first, lurker)["damage_dealt"] == 2
    next_round(engine)
    assert (strike(engine, second, lurker)["damage_dealt"], lurker.stats.current_defense) == (0, 5)


def test_shock_works_once_and_the_hq_does_not_use_it_up():
    ours, theirs = unit("fighter", 1, 9, "shock", "fury"), unit("infantry", 3, 9)
    engine = arranged([ours], [theirs])
    strike(engine, ours, "HQ")
    assert strike(engine, ours, theirs)["counter_damage"] == 0
    next_round(engine)
    assert strike(engine, ours, theirs)["counter_damage"] == 3


def test_heavy_armor_works_both_ways_never_below_zero_and_at_most_three():
    ours, theirs = unit("tank", 5, 5, heavy_armor=2), unit("tank", 1, 5, heavy_armor=7)
    result = strike(arranged([ours], their_front=[theirs]), ours, theirs)
    assert (result["damage_dealt"], result["counter_damage"], Keyword.HEAVY_ARMOR in ours.keywords) == (2, 0, True)


def test_mobilize_grows_in_its_owners_turn_until_real_damage():
    weak, strong, levy = unit("artillery", 1), unit("artillery", 2), unit("infantry", 1, 2, "mobilize", heavy_armor=1)
    engine = arranged([weak, strong], [levy])
    strike(engine, weak, levy)
    next_round(engine)
    assert (levy.stats.attack, levy.stats.current_defense) == (2, 3)
    strike(engine, strong, levy)
    next_round(engine)
    assert (levy.stats.attack, levy.stats.current_defense, Keyword.MOBILIZE in levy.keywords) == (2, 2, False)


def test_an_alpine_unit_grows_by_its_friends_who_came_before():
    friends = [unit("infantry", 1, 1, "alpine") for _ in range(3)]
    engine = arranged(friends[1:2], [unit("infantry", 1, 1, "alpine")], our_front=friends[:1])
    engine.deploy_unit_to_support(friends[2], 0)
    engine.retreat_unit(friends[0].id)
    assert [(friend.stats.attack, friend.stats.current_defense) for friend in friends] == [(1, 1), (2, 2), (3, 3)]


def test_a_pin_lasts_until_its_owners_next_turn_has_ended_and_it_still_hits_back():
    ours, other, theirs = unit("fighter"), unit("fighter"), unit("fighter", 1, 9, "guard")
    engine = arranged([ours, other], [theirs])
    engine.pin_unit(ours.id)
    engine.pin_unit(theirs.id)
    assert "pinned" in refusal(engine, lambda: advance(engine, ours))
    assert (strike(engine, other, theirs)["counter_damage"], theirs.keywords) == (1, (Keyword.GUARD,))
    able = []
    for _ in range(4):
        engine.end_turn()
        able.append((ours, theirs)[engine.active_player].can_attack())
    assert able == [False, False, True, True]


def test_suppress_leaves_the_printed_numbers_and_the_type():
    tank = unit("tank", 2, 5, "fury", "guard", heavy_armor=2, operation_cost=2)
    engine = arranged([tank])
    engine.debug_set_unit_stats(tank.id, attack=9, defense=9, current_defense=1)
    tank.stats.operation_cost = 0
    engine.suppress_unit(tank.id)
    stats = tank.stats
    assert (stats.attack, stats.current_defense, stats.operation_cost, stats.heavy_armor, tank.keywords) == (
        2,
        5,
        2,
        0,
        (),
    )
    assert advance(engine, tank)["success"] and strike(engine, tank, "HQ")["success"] and not tank.can_attack()
    engine.retreat_unit(tank.id)
    assert tank.suppressed
    engine.retreat_unit(tank.id)
    assert (tank.suppressed, tank.stats.heavy_armor, Keyword.FURY in tank.keywords) == (False, 2, True)


def test_a_retreat_goes_to_the_support_line_if_it_has_space_else_to_the_hand():
    front = [unit(), unit()]
    engine = arranged([unit(), unit(), unit()], our_front=front)
    for each in front:
        engine.retreat_unit(each.id)
    assert [engine.battlefield.position_of(each) for each in front] == [(LineType.SUPPORT, 4), None]
    assert [event.kind for event in engine.events][-2:] == ["retreated", "returned"]
