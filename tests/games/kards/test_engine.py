import subprocess
import sys
from uuid import UUID, uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from games.kards import BattleEngine, CommandParser, LineType, Unit, UnitStats, UnitType
from games.kards.duel import Duel
from tests.games.kards.field import advance, arranged, next_round, refusal, strike, unit
from tests.support.live import ROOT

FRONT, SUPPORT = LineType


def test_a_new_game():
    state = BattleEngine("Ana", "Ben").get_game_state()
    assert [line.split(" | ") for line in state.pop("battlefield").splitlines()] == [
        ["Ben support    ", "S0 HQ 20"],
        ["Front (neutral)", ""],
        ["Ana support    ", "S0 HQ 20"],
    ]
    assert state.pop("lines")["player1_support"] == [{"id": "HQ", "kind": "hq", "player": 0, "defense": 20}]
    amounts = {"player1": 1, "player2": 0, "active_player": 1}
    assert state == {
        **{"turn": 1, "turn_phase": 0, "active_player": 0, "kredits": amounts, "kredits_slots": amounts},
        **{"player1_hq": 20, "player2_hq": 20, "front_line_controller": "", "debug_mode": False},
        **{
            "units_count": {"player1_total": 0, "player2_total": 0, "front_line": 0},
            "game_over": False,
            "winner": None,
        },
    }


@pytest.mark.parametrize("names", [("Ana", "Ana"), ("", "Ben"), ("Ana", None)])
def test_names_must_tell_the_players_apart(names):
    with pytest.raises(ValueError, match="two different names"):
        BattleEngine(*names)


def test_the_results_of_a_short_game_and_its_events():
    engine, tank, heard = BattleEngine("Ana", "Ben"), Unit("T", UnitType.TANK, UnitStats(20, 1)), []
    engine.subscribe(lambda event: heard.append((event.kind, event.player)))
    assert isinstance(tank.id, UUID)
    deployed = {"success": True, "action": "deploy_to_support", "unit_id": tank.id, "player": 0, "position": 0}
    assert (engine.deploy_unit_to_support(tank, 0, 0), tank.owner) == (deployed, "Ana")
    assert "deployed this turn" in refusal(engine, lambda: advance(engine, tank))
    ended = {"success": True, "action": "end_turn", "previous_player": 0, "new_active_player": 1}
    assert engine.end_turn() == ended | {"new_turn": 1, "new_phase": 1}
    assert "not your turn" in refusal(engine, lambda: advance(engine, tank))
    assert engine.end_turn()["new_turn"] == 2
    moved = {"success": True, "action": "move", "unit_id": tank.id, "from": (SUPPORT, 0), "to": (FRONT, 0)}
    assert advance(engine, tank) == moved
    assert strike(engine, tank, "HQ") == {
        **{"success": True, "action": "attack", "attacker_id": tank.id, "target_id": "HQ", "combat_resolved": True},
        **{"damage_dealt": 20, "counter_damage": 0, "target_destroyed": True, "attacker_destroyed": False},
    }
    assert heard[-4:] == [("moved", 0), ("attacked", 0), ("damaged", 1), ("won", 0)]
    assert (engine.get_game_state()["winner"], refusal(engine, engine.end_turn)) == ("Ana", "The game is over")


def test_slots_grow_to_twelve_and_a_higher_count_is_kept():
    engine, seen = BattleEngine("Ana", "Ben", debug_mode=True), []
    engine.debug_set_kredits(1, slot=20)
    for _ in range(14):
        seen.append(engine.get_kredits(0))
        assert engine.spend_kredits(0, 1)
        next_round(engine)
    assert (seen, engine.get_kredits_slot(1)) == ([*range(1, 13), 12, 12], 20)
    assert not any(engine.spend_kredits(*call) for call in [(0, 13), (0, -1), (0, 1.0), (2, 1), (0, None)])
    assert engine.get_kredits(0) == 12


def test_rows_fill_at_any_gap_up_to_five():
    front = [unit() for _ in range(4)]
    engine = arranged([unit() for _ in range(4)], our_front=front)
    row = engine.battlefield.support[0]
    assert "full" in refusal(engine, lambda: engine.deploy_unit_to_support(unit(), 0))
    assert "from 0 to 4" in refusal(engine, lambda: advance(engine, row[1], 5))
    assert advance(engine, mover := row[1], 2)["success"] and engine.battlefield.front[2] is mover
    assert "full" in refusal(engine, lambda: advance(engine, row[1]))
    assert "only from" in refusal(engine, lambda: advance(engine, front[0], 3))
    assert "only from" in refusal(engine, lambda: engine.move_unit(front[0].id, (SUPPORT, 0), 0))


def test_an_attack_that_breaks_a_rule_costs_nothing():
    ours, dear, theirs = unit(), unit("fighter", operation_cost=13), unit()
    engine = arranged([ours, dear], [theirs])
    assert "out of reach" in refusal(engine, lambda: strike(engine, ours, theirs))
    assert "own side" in refusal(engine, lambda: strike(engine, ours, dear))
    assert "costs 13" in refusal(engine, lambda: strike(engine, dear, theirs))
    assert "not your unit" in refusal(engine, lambda: engine.attack_target(theirs.id, "HQ", 0))


@pytest.mark.parametrize(
    "junk", [-1, 7, True, 0.0, "", "0", b"", [], {}, (FRONT,), (FRONT, "0"), uuid4(), object()], ids=type
)
def test_a_wrong_id_or_type_anywhere_is_a_plain_failure(junk):
    ours = unit("fighter")
    engine = arranged([ours])
    calls = [
        (engine.deploy_unit_to_support, unit(), 0, 0),
        (engine.move_unit, ours.id, (FRONT, 0), 0),
        (engine.attack_target, ours.id, "HQ", 0),
        (engine.pin_unit, ours.id),
    ]
    if type(junk) is not int:
        calls += [(engine.debug_set_unit_stats, ours.id, 1, 1, 1), (engine.debug_set_kredits, 0, 1, 1)]
        calls += [(engine.debug_set_hq_defense, 0, 5)]
    for method, *good in calls:
        for place in range(len(good)):
            assert refusal(engine, lambda: method(*good[:place], junk, *good[place + 1 :]))  # noqa: B023


def test_units_share_no_stats_and_need_sound_ones():
    stats = UnitStats(1, 3)
    one, other = (Unit("twin", UnitType.INFANTRY, stats) for _ in range(2))
    one.grow(1, 1)
    assert (other.stats.current_defense, one.id != other.id) == (3, True)
    with pytest.raises(ValueError, match="defense must be a whole number from 1"):
        UnitStats(1, 0)


def test_debug_calls_heed_no_rule_and_need_debug_mode():
    ours = unit()
    engine = arranged([ours])
    engine.debug_set_unit_stats(ours.id, defense=8)
    engine.debug_set_hq_defense(0, 0)
    engine.debug_set_hq_defense(1, -2)
    state = engine.get_game_state()
    assert (ours.stats.current_defense, state["game_over"], state["winner"]) == (8, True, None)
    engine.debug_mode, parser = False, CommandParser(engine)
    calls = [lambda line=line: parser.execute(line) for line in ("reset", "switch", "setk 1", "sets 1")]
    calls += [lambda: engine.debug_set_unit_stats(ours.id, 1), lambda: engine.debug_set_hq_defense(0, 9)]
    assert {refusal(engine, call) for call in calls} == {"That needs debug mode"}


def test_the_twelve_commands():
    engine = BattleEngine("Ana", "Ben", debug_mode=True)
    parser = CommandParser(engine)
    script = [
        ("list scout-car", "2/2 tank"),
        ("deploy scout-car-troop S0", "Ana deploys Scout Car Troop"),
        ("switch", ""),
        ("DEPLOY bicycle-scouts", "Ben deploys"),
        ("switch", ""),
        ("setk 5", ""),
        ("sets 1 3", ""),
        ("move s0 F0", "moves to the front"),
        ("info f0", "In reach: HQ, Bicycle Scouts"),
        ("attack F0 S1", "Ben's Bicycle Scouts is destroyed"),
        ("endturn", "Turn 1: Ben"),
        ("kredits", "Ana 5/1, Ben 4/4"),
        ("endturn", ""),
        ("attack F0 S0", "Ben's HQ takes 2"),
        ("show", "F0 Scout Car Troop 2/1 (tank, Blitz)"),
        ("reset", ""),
        ("show", "Front (neutral)"),
    ]
    for line, expected in script:
        result = parser.execute(line)
        assert result["success"] and expected in result["message"], (line, result)
    assert parser.commands.keys() == {line.lower().split()[0] for line, _ in script}
    assert len(parser.execute("help")["message"].splitlines()) == 12


WORDS = [
    "show",
    "info",
    "deploy",
    "move",
    "attack",
    "setk",
    "sets",
    "f0",
    "s0",
    "s1",
    "s9",
    "hq",
    "0",
    "-1",
    "²",
    "enemy",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=4))
def test_any_typed_line_is_carried_out_or_refused(words):
    result = CommandParser(arranged([unit()], [unit()])).execute(" ".join(words))
    assert result["success"] or result["reason"]


def console(typed, *flags):
    command = sys.executable, "-m", "games.kards", *flags
    return subprocess.run(command, input=typed, capture_output=True, text=True, cwd=ROOT, check=False)


def test_the_console_is_a_sandbox_or_a_match_against_the_bot():
    assert "S1 Jeep Patrol 2/2" in console("help\r\n\r\ndeploy jeep-patrol\r\n").stdout
    typed = "setk 9\nendturn\nmulligan 0 1\n" + "play 0\nplay 0 at s0 on s1\nplay 1 on my s1\nendturn\n" * 40
    output = console(typed, "--bot", "--deck", "USA", "--seed", "1").stdout
    for expected in "Unknown command 'setk'", "choose their opening hand", "Player deploys", "Bot has won":
        assert expected in output
    assert "there is no deck 'mars'" in console("", "--bot", "--deck", "mars").stderr


def test_a_command_called_directly_gives_a_result_too():
    parser = CommandParser(arranged())
    results = parser.commands["move"](["S9", "F0"]), parser.cmd_deploy(["0", "S1"]), parser.cmd_show([])
    assert [(result["success"], result["action"]) for result in results] == [
        (False, "move"),
        (True, "deploy_to_support"),
        (True, "show"),
    ]


def test_a_unit_can_be_used_again_and_arrives_fresh():
    tank, engine = unit("tank", 1, 1, "blitz"), arranged()
    engine.deploy_unit_to_support(tank, 0)
    advance(engine, tank)
    other = arranged()
    assert other.deploy_unit_to_support(tank, 0)["success"] and advance(other, tank)["success"]


def test_the_console_hides_what_the_bot_paid_for_a_countermeasure():
    duel = Duel(("usa", "usa"), 1)
    duel._battle.sides[1].kredits, duel._battle.sides[1].reserved = 5, 2
    assert "Bot 5/" in duel.execute("kredits")["message"]
