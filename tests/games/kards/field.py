"""Positions for tests, arranged through the engine's own calls."""

import msgspec

from games.kards import BattleEngine, Keyword, LineType, Unit, UnitStats, UnitType


def unit(kind="infantry", attack=2, defense=5, *keywords, **stats):
    return Unit(kind, UnitType(kind), UnitStats(attack, defense, **stats), [Keyword(word) for word in keywords])


def arranged(ours=(), theirs=(), our_front=(), their_front=()):
    """Player 0 is to act, with 12 kredits and units that are ready. Each HQ is leftmost."""
    engine = BattleEngine("Ana", "Ben", debug_mode=True)
    for player, (support, front) in enumerate([(ours, our_front), (theirs, their_front)]):
        for each in (*front, *support):
            assert engine.deploy_unit_to_support(each, player)["success"]
            each.start_new_turn()
            if each in front:
                engine.battlefield.remove(each)
                engine.battlefield.front.append(each)
        engine.debug_set_kredits(player, 12, 12)
    return engine


def strike(engine, attacker, target):
    return engine.attack_target(attacker.id, getattr(target, "id", target), attacker.player)


def advance(engine, mover, index=None):
    return engine.move_unit(mover.id, (LineType.FRONT, index), mover.player)


def next_round(engine):
    assert engine.end_turn()["success"] and engine.end_turn()["success"]


def refusal(engine, call):
    """The reason, once it is clear that nothing changed."""
    before = msgspec.msgpack.encode(engine._battle), len(engine.events)
    result = call()
    assert (result["success"], msgspec.msgpack.encode(engine._battle), len(engine.events)) == (False, *before)
    return result["reason"]
