"""Plays turn matches of any game over real sockets."""

from tests.support.live import eventually

MOST_MOVES = 1000


async def move(players, random):
    """Whoever has the turn makes one legal move."""
    for player in players:
        if actions := (await player.ok("get_actions"))["actions"]:
            action = random.choice(_promising(actions, player.view) or actions)
            await player.ok(action.pop("event"), action)
            return


def _promising(actions, view):
    """The moves that bring the end nearer. Gatovid takes thousands of moves if all are random."""
    if "bodies" not in view:
        return [action for action in actions if action["event"] not in ("end_turn", "disarm")]
    plays = [action for action in actions if action["event"] == "play_card"]
    organs = [action for action in plays if view["hand"][action["slot"]]["card_type"] == "organ"]
    return organs or [action for action in actions if action["event"] == "play_discard"]


async def play_out(players, random):
    """Give the `game_ended` of the match, which all its players must get alike."""
    for _ in range(MOST_MOVES):
        if any(player.seen("game_ended") for player in players):
            return await ending(players)
        await move(players, random)
    raise AssertionError("the match does not end")


async def ending(players):
    endings = [await player.take("game_ended") for player in players]
    assert all(ended == endings[0] for ended in endings)
    assert endings[0]["winners"]
    return endings[0]


async def public_match(game, *players, **options):
    for player in players:
        await player.ok("search_game", {"game": game, "options": options})
    for player in players:
        code = (await player.take("found_game"))["code"]
        await player.ok("join", code)
    for player in players:
        await eventually(lambda player=player: player.view)
    return code


async def private_match(game, options, leader, *others):
    await leader.ok("create_game", {"game": game, "options": options})
    code = leader.last("create_game")["code"]
    for player in others:
        await player.ok("join", code)
    await leader.ok("start_game")
    return code


async def shown(player):
    """What a player has been shown of the room, without the time that is left."""
    room = await player.ok("get_room")
    view = {key: value for key, value in player.view.items() if key != "remaining_turn_secs" and value is not None}
    return {"room": room, "view": view, "entities": getattr(player, "entities", None)}
