import json
from random import Random

import msgspec
import pytest

from benchmarks.kards_balance import win_rates, wins_against_random
from games.kards import HQ, Kards, Keyword
from games.kards.actions import Attack, Disarm, Move, PlayCard
from games.kards.battle import Battle
from gameserver import Context, Rejected
from tests.support.live import eventually
from tests.support.world import World

GAME = Kards()
pack = msgspec.msgpack.encode


def any_cards(seed):
    """A game whose decks, legal or not, draw on every card."""
    ctx = Context(["Ana", "Ben"], seed=seed)
    state = GAME.setup(ctx)
    for side in state.sides if seed % 2 else ():
        side.deck = ctx.random.choices(list(GAME.library.cards.values()), k=len(side.deck))
    return state, ctx


def check_invariants(state):
    field = state.field
    assert len(field.front) <= 5 and len({unit.player for unit in field.front}) <= 1
    assert not any(Keyword.SMOKESCREEN in unit.keywords for unit in field.front)
    for player, side in enumerate(state.sides):
        row, units = field.support[player], field.units(player)
        assert len(row) <= 5 and [piece.player for piece in row if type(piece) is HQ] == [player]
        assert 0 <= side.reserved <= side.kredits <= 24 and len(side.hand) <= 9
        assert side.beaten == (field.hq(player).defense <= 0)
        assert all(0 < unit.stats.current_defense <= unit.stats.defense for unit in units)
        assert sum(bool(held.card.id) for held in (*side.hand, *units)) + len(side.deck) + side.spent == 39


@pytest.mark.beside
def test_six_hundred_random_games_end_with_every_invariant_held():
    results = set()
    for seed in range(600):
        state, ctx = any_cards(seed)
        while (result := GAME.result(state)) is None:
            seat = GAME.to_act(state)[-1]
            action = ctx.random.choice(GAME.legal_actions(state, seat))
            GAME.validate(state, seat, action)
            GAME.apply(state, seat, action, ctx)
            check_invariants(state)
            assert state.turn < 100
        results.add(tuple(result))
    assert results >= {(1, 2), (2, 1)}


@pytest.mark.parametrize("seed", range(6))
def test_what_is_not_listed_is_refused_and_no_secret_shows_and_storing_loses_nothing(seed):
    (state, ctx), random = any_cards(seed), Random(seed)
    while GAME.result(state) is None:
        seat, stored = GAME.to_act(state)[0], pack(state)
        legal, keys = GAME.legal_actions(state, seat), ["HQ", *(u.key for p in (0, 1) for u in state.field.units(p))]
        for _ in range(10):
            slot, position, one, other = random.randint(-1, 9), random.randint(-1, 5), *random.choices(keys, k=2)
            tries = (
                Attack(one, other),
                Move(one, position),
                PlayCard(slot, position, random.choice([one, None])),
                Disarm(slot),
            )
            for action in set(tries) - set(legal):
                with pytest.raises(Rejected):
                    GAME.validate(state, seat, action)
        for viewer in 0, 1:
            assert pack(GAME.view(GAME.resample(state, viewer, random), viewer)) == pack(GAME.view(state, viewer))
        assert pack(GAME.view(GAME.resample(GAME.resample(state, 0, random), 1, random), None)) == pack(
            GAME.view(state, None)
        )
        untouched, state = pack(state), msgspec.msgpack.decode(stored, type=Battle)
        assert untouched == stored == pack(state)
        GAME.apply(state, seat, random.choice(legal), ctx)


def test_the_bot_beats_random_play_in_nine_games_of_ten():
    """A bot that won only nine in ten would reach this score in fewer than one sample of a hundred."""
    assert wins_against_random(100) >= 97


@pytest.mark.beside
def test_no_starter_deck_is_far_ahead_or_behind():
    """Each deck plays 160 games, so the bounds are nearly four standard errors from an even rate."""
    rates = win_rates(400)
    assert len(rates) == 5 and all(0.35 <= rate <= 0.65 for rate in rates.values()), rates


@pytest.fixture
def world():
    return World(Kards)


def test_players_bring_decks_and_a_fault_is_named(world):
    ana, ben = world.players(2)
    answer = ana.send("create_game", {"game": "kards", "loadout": {"deck": {"nation": "usa", "cards": {}}}})
    assert answer == {"code": "bad_deck", "error": "Bad deck: a deck has 39 cards beside its HQ, not 0"}
    ana.ok("create_game", {"game": "kards", "loadout": {"deck": "Japan"}})
    cards = [card.id for card in GAME.library.deck("usa")[1]]
    deck = {"nation": "usa", "cards": {key: cards.count(key) for key in cards}}
    ben.ok("join", {"code": ana.last("create_game")["code"], "loadout": {"deck": deck}})
    ana.ok("start_game")
    assert [side["nation"] for side in ana.view["sides"]] == ["japan", "usa"]
    assert not any(key in json.dumps(ana.events) for key in cards)


def test_the_rival_is_sent_nothing_when_a_countermeasure_is_armed(world):
    code, players = world.match(2, "kards")
    for player in players:
        player.ok("mulligan")
    state = world.state(code)
    side, rival = state.sides[state.active], players[1 - state.active]
    side.hand[0] = msgspec.structs.replace(side.hand[0], card=GAME.library.cards["sucking-mud"])
    sent = len(rival.events)
    players[state.active].ok("play_card", {"card": 0})
    assert (len(rival.events), side.spendable) == (sent, 0)


@pytest.mark.parametrize("event", ["surrender", "leave"])
def test_giving_up_out_of_turn_loses(world, event):
    _, players = world.match(2, "kards")
    for player in players:
        player.ok("mulligan", [0])
    active = players[0].view["active"]
    for name in "debug_set_kredits", "setk", "reset":
        assert players[active].refused(name) == "unknown_event"
    players[1 - active].ok(event)
    assert players[active].last("game_ended")["winners"] == [players[active].name]


def test_deadlines_keep_the_hand_and_end_turns_until_a_bot_takes_the_public_seat(world):
    code, [ana, ben] = world.public_match(2, "kards")
    ana.ok("mulligan")
    world.wait(90)
    assert ben.view["phase"] == "battle"
    while world.room(code).record.seats[1].holder == "player":
        ana.send("end_turn")
        world.wait(90)
    world.play_out(code, [ana])
    assert ana.view["phase"] == "over"


def test_a_crash_changes_no_card_and_no_id_even_if_the_cards_were_edited(world, tmp_path, monkeypatch):
    code, players = world.match(2, "kards")
    for moves in 1, 20, 9:
        goal = world.room(code).record.seq + moves
        world.play_out(code, players, until=lambda goal=goal: world.room(code).record.seq >= goal)
        before = pack(world.state(code))
        edit = '[cards.{}]\nname = "X"\nkind = "tank"\ndefense = 1\nnation = "{}"\n'
        (tmp_path / "x.toml").write_text("".join(edit.format(c.id, c.nation) for c in GAME.library.cards.values()))
        monkeypatch.setenv("GAMESERVER_KARDS_CARDS", str(tmp_path / "x.toml"))
        world.restart(Kards)
        assert pack(world.state(code)) == before
        for player in players:
            player.connect().ok("join", code)
    assert world.state(code).field.units(0) + world.state(code).field.units(1)


async def test_two_sockets_finish_a_match(site):
    assert len((await site.call("GET", "/api/kards/cards"))[1]["cards"]) == len(GAME.library.cards)
    players, random = [await site.player(name) for name in ("Ana", "Ben")], Random(1)
    await site.match("kards", *players)
    while not players[0].view.get("finished"):
        for player in players:
            if actions := (await player.ok("get_actions"))["actions"]:
                action = random.choice(actions)
                await player.ok(action.pop("event"), action)
    for player in players:
        await eventually(lambda player=player: player.seen("game_ended"))
    losers = [
        row for row in players[1].view["support"] for piece in row if piece["id"] == "HQ" and piece["defense"] <= 0
    ]
    assert len(losers) == len(players[1].last("game_ended")["winners"])
