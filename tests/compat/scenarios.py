"""The lives of rooms under protocol 1. Each step waits for an answer or an event, and never for a time."""

import asyncio
import traceback

from tests.compat.servers import started
from tests.compat.transcript import Transcript


async def open_lobby(game, leader, *others, **options):
    await leader.send("create_game", {"game": game, "options": options})
    code = leader.last("create_game")["code"]
    for player in others:
        await player.send("join", code)
    return code


async def start_private(game, leader, *others, **options):
    code = await open_lobby(game, leader, *others, **options)
    await leader.send("start_game")
    return code


async def start_public(game, *players, **options):
    """Scenarios share a server, so each one searches with a game or options of its own."""
    for player in players:
        await player.send("search_game", {"game": game, "options": options})
    for player in players:
        code = (await player.gets("found_game"))["code"]
        await player.send("join", code)
    return code


async def push(player, seq, by, places, *viewers):
    """Send an input, and wait until everybody has seen its effect."""
    await player.send("input", {"seq": seq, "by": by})
    await all_have(places, player, *viewers)


async def all_have(places, *viewers):
    for viewer in viewers:
        await viewer.has_world(places)


async def private_match(room):
    ana, twin, eve, late = await room.guests("Ana", "Ana the second", "Eve", "Leo")
    code = await open_lobby("tally", ana, goal=7)
    await ana.send("start_game")
    await ana.send("add", 1)
    await twin.send("join", f" {code.lower()} ")
    await eve.send("watch", code)
    await twin.send("start_game")
    await ana.send("add_bot")
    await late.send("join", {"code": code})
    await twin.send("chat", "  hello  ")
    await twin.send("chat", {"msg": ""})
    await eve.send("chat", "may I?")
    await twin.send("get_room", None)
    await ana.send("start_game")
    await late.send("join", code)
    await ana.send("get_actions")
    await twin.send("get_actions")
    await twin.send("add", 1)
    await ana.send("add", 3)
    await ana.send("add", "one")
    await ana.send("fly")
    await ana.send("add", 1)
    await twin.send("pause_game", True)
    await twin.send("pause_game", True)
    await twin.send("add", 1)
    await ana.send("pause_game", False)
    await late.send("watch", code)
    await late.send("leave")
    await twin.send("pause_game", {"paused": False})
    await twin.send("add", {"amount": 2})
    await ana.sees(total=4)
    await ana.send("add", 2)
    await twin.send("add", 1)
    await ana.send("add", 1)
    await late.send("watch", code)
    await twin.send("leave")
    await ana.send("create_game", {"game": "pair"})


async def lobby_changes_hands(room):
    ana, ben, cy, eve = await room.guests("Ana", "Ben", "Cy", "Eve")
    await ana.send("create_game", {"game": "tally", "options": "none"})
    await ana.send("create_game", {"game": "tally", "options": {"goal": "far"}})
    await ana.send("join", "no such code")
    code = await open_lobby("tally", ana, ben, cy)
    await eve.send("watch", code)
    await ana.send("create_game")
    await ana.send("leave")
    await ben.drop()
    await cy.gets("game_owner")
    await ana.send("join", code)
    second_cy = await room.again(cy)
    await second_cy.send("join", code)
    await ana.send("leave")
    await second_cy.send("leave")


async def private_drop_and_replaced_socket(room):
    ana, ben = await room.guests("Ana", "Ben")
    code = await start_private("tally", ana, ben)
    await ben.drop()
    await room.absent(code, "Ben")
    await ana.send("add", 1)
    ben = await room.again(ben)
    await ben.send("join", code)
    await ben.send("add", 1)
    second_ana = await room.again(ana)
    await second_ana.send("join", code)
    await ana.send("add", 1)
    await ana.send("leave")
    await second_ana.send("add", 1)
    await second_ana.send("resign")
    await ben.drop()
    await second_ana.gets("users_waiting")


async def leader_leaves_a_match(room):
    ana, ben, cy = await room.guests("Ana", "Ben", "Cy")
    code = await start_private("tally", ana, ben, cy)
    await ana.send("pause_game", True)
    await ana.send("leave")
    await ben.sees(total=1)
    await ana.send("join", code)
    await ben.send("add", 2)
    await ben.send("leave")
    await cy.send("leave")
    await cy.send("leave")


async def game_takes_a_leaver_out(room):
    ana, ben, cy = await room.guests("Ana", "Ben", "Cy")
    await start_private("roster", ana, ben, cy)
    await ana.send("add", 1)
    await cy.send("leave")
    await ben.send("add", 1)
    await ben.send("leave")
    await ana.send("leave")
    await ana.send("leave")


async def leave_from_no_room(room):
    ana, ben, cy = await room.guests("Ana", "Ben", "Cy")
    await cy.send("leave")
    code = await start_private("tally", ana, ben, cy)
    second_ana = await room.again(ana)
    await second_ana.send("leave")
    await cy.drop()
    await room.absent(code, "Cy")
    cy = await room.again(cy)
    await cy.send("leave")
    await cy.send("leave")
    await cy.send("join", code)


async def rename(room):
    """A seat takes the new name only in a game that overrides `on_rename`."""
    token = await room.site.account("Rita")
    for game, old, new in ("roster", "Rita", "Rosa"), ("tally", "Rosa", "Ruth"):
        renamed, ben = await room.connect(old, token), await room.connect(f"Ben in {game}")
        code = await start_private(game, renamed, ben)
        await renamed.drop()
        await room.absent(code, old)
        assert (await room.site.call("POST", "/data/modify_user", token, data={"name": new}))[0] == 200
        renamed = await room.connect(f"{new}, who was {old}", token)
        await renamed.send("join", code)
        await renamed.send("add", 1)
        await renamed.send("get_room")
        await ben.send("leave")
        await renamed.send("leave")


async def private_timeouts(room):
    ana, ben = await room.guests("Ana", "Ben")
    await start_private("hurried", ana, ben, goal=7)
    await ana.gets("game_ended")


async def public_match(room):
    ana, ben, eve = await room.guests("Ana", "Ben", "Eve")
    choice = {"game": "pair", "options": {"goal": 3}}
    await ana.send("stop_searching")
    await ana.send("search_game", choice)
    await ana.send("create_game")
    await ana.send("stop_searching")
    await ana.send("search_game", choice)
    ana = await room.again(ana)
    code = await start_public("pair", ana, ben, goal=3)
    await eve.send("join", code)
    await eve.send("watch", code)
    await ana.send("pause_game", True)
    await ana.send("add_bot")
    await ana.send("add", 1)
    await ben.send("add", 2)
    await ana.send("leave")


async def public_timeouts(room):
    ana, ben = await room.guests("Ana", "Ben")
    await start_public("hurried", ana, ben, goal=20)
    await ben.gets("game_cancelled")


async def public_drop(room):
    ana, ben = await room.guests("Ana", "Ben")
    code = await start_public("pair", ana, ben, goal=4)
    await ana.drop()
    await ben.sees(total=1)
    ana = await room.again(ana)
    await ana.send("join", code)
    await ana.send("leave")
    await ben.send("add", 2)
    await ben.gets("game_ended")


async def drop_and_return_in_time(room):
    ana, ben = await room.guests("Ana", "Ben", returns=True)
    code = await start_public("pair", ana, ben, goal=5)
    await ben.drop()
    await ana.send("add", 1)
    ben = await room.again(ben, returns=True)
    await ben.send("join", code)
    await ben.send("add", 1)


async def lobby_drop_and_return_in_time(room):
    ana, ben = await room.guests("Ana", "Ben", returns=True)
    code = await open_lobby("tally", ana, ben)
    await ana.drop()
    await ben.send("get_room")
    ana = await room.again(ana, returns=True)
    await ana.send("join", code)
    await ana.send("start_game")


async def drop_and_return_too_late(room):
    ana, ben = await room.guests("Ana", "Ben", returns=True)
    code = await start_public("pair", ana, ben, goal=6)
    await ana.drop()
    await ben.send("chat", "The seat is still held")
    await ben.sees(total=1)
    ana = await room.again(ana, returns=True)
    await ana.send("join", code)


async def realtime_private(room):
    ana, ben, cy, eve = await room.guests("Ana", "Ben", "Cy", "Eve")
    code = await open_lobby("sprint", ana, ben)
    await ana.send("input", {"seq": 1, "by": 1})
    await ana.send("start_game")
    await all_have({}, ana, ben)
    await ana.send("ping", 12.5)
    await ana.send("input", {"seq": 1, "by": -1})
    await push(ana, 2, 1, {0: 1}, ben)
    await eve.send("watch", code)
    await cy.send("join", code)
    await ana.waits(lambda: len(ana.view["players"]) == 3)
    await all_have({0: 1}, cy, eve)
    await push(cy, 1, 2, {0: 1, 2: 2}, ana, ben, eve)
    await ben.send("pause_game", True)
    await ana.send("input", {"seq": 3, "by": 1})
    await ben.send("pause_game", False)
    await cy.send("leave")
    await push(ben, 1, 3, {0: 1, 1: 3}, ana, eve)
    await ben.drop()
    await room.absent(code, "Ben")
    await push(ana, 4, 1, {0: 2, 1: 3}, eve)
    ben = await room.again(ben)
    await ben.send("join", code)
    await ben.has_world({0: 2, 1: 3})
    await ben.send("input", {"seq": 1, "by": 7})
    await ben.gets("game_ended")
    await ana.send("input", {"seq": 5, "by": 1})


async def realtime_public(room):
    ana, ben = await room.guests("Ana", "Ben")
    await start_public("dash", ana, ben)
    await all_have({}, ana, ben)
    await push(ben, 1, 4, {1: 4}, ana)
    await ben.drop()
    await ana.waits(lambda: ana.view["players"][1].get("is_ai"))
    await ana.send("input", {"seq": 1, "by": 10})
    await ana.gets("game_ended")


async def standing_room(room):
    ana, ben, eve = await room.guests("Ana", "Ben", "Eve")
    await ana.send("search_game", {"game": "marathon", "options": {"goal": 1}})
    code = await start_public("marathon", ana)
    await ana.gets("game_update", 2)
    await ana.has_world({})
    await push(ana, 1, 2, {0: 2})
    await ben.send("join", code)
    await ben.gets("game_update", 2)
    await eve.send("watch", code)
    await all_have({0: 2}, ben, eve)
    await ana.send("pause_game", True)
    await ben.drop()
    await room.absent(code, "Ben")
    await ana.send("input", {"seq": 2, "by": 8})
    await ana.gets("game_update", 6)
    await all_have({}, ana, eve)
    await push(ana, 3, 1, {0: 1}, eve)
    await ana.send("leave")


ON_ONE_SERVER = [
    private_match,
    lobby_changes_hands,
    private_drop_and_replaced_socket,
    leader_leaves_a_match,
    game_takes_a_leaver_out,
    leave_from_no_room,
    rename,
    private_timeouts,
    public_match,
    public_timeouts,
    public_drop,
    drop_and_return_in_time,
    lobby_drop_and_return_in_time,
    drop_and_return_too_late,
    realtime_private,
    realtime_public,
    standing_room,
]


async def restart(room, start_again):
    """A lobby and a room of each kind live through SIGTERM."""
    ana, ben, eve, cy, dee, fay, gus, hal, ivy, jo = await room.guests(
        "Ana", "Ben", "Eve", "Cy", "Dee", "Fay", "Gus", "Hal", "Ivy", "Jo"
    )
    private = await start_private("tally", ana, ben)
    await eve.send("watch", private)
    await ana.send("add", 1)
    await ana.send("pause_game", True)
    public = await start_public("pair", cy, dee)
    await cy.send("add", 2)
    realtime = await start_private("sprint", fay, gus)
    await all_have({}, fay, gus)
    await push(fay, 1, 3, {0: 3}, gus)
    standing = await start_public("marathon", hal)
    await hal.gets("game_update", 2)
    await hal.has_world({})
    await push(hal, 1, 4, {0: 4})
    lobby = await open_lobby("tally", ivy, jo)

    room.site.process.terminate()
    for socket in room.sockets:
        await socket.closed()
    assert await room.site.process.wait() == 0
    room.site = await start_again()
    ana, ben, eve, cy, dee, fay, gus, hal, ivy, jo = [await room.again(socket) for socket in list(room.sockets)]

    await eve.send("get_room")
    await ben.send("join", private)
    await ana.send("join", private)
    await ana.send("pause_game", False)
    await ben.send("add", 1)
    await cy.send("join", public)
    await dee.send("join", public)
    await dee.send("add", 1)
    await fay.send("join", realtime)
    await gus.send("join", realtime)
    await all_have({0: 3}, fay, gus)
    await push(gus, 1, 1, {0: 3, 1: 1}, fay)
    await hal.send("join", standing)
    await hal.has_world({0: 4})
    await push(hal, 1, 1, {0: 5})
    await jo.send("join", lobby)
    await ivy.send("leave")


NAMES = [scenario.__name__ for scenario in (*ON_ONE_SERVER, restart)]


async def transcribe(folder, program):
    """Play all the scenarios at once, and give the text of each by its name."""
    shared, restarted = await asyncio.gather(_on_one_server(folder, program), _with_restart(folder, program))
    return dict(zip(NAMES, [*shared, restarted], strict=True))


async def _on_one_server(folder, program):
    async with started(folder, "--database", "sqlite:///shared.db", program=program) as site:
        return await asyncio.gather(*(_play(scenario, site) for scenario in ON_ONE_SERVER))


async def _with_restart(folder, program):
    def server():
        return started(folder, "--database", "sqlite:///restarted.db", program=program)

    async with server() as site:
        return await _play(restart, site, lambda: site.stack.enter_async_context(server()))


async def _play(scenario, site, *arguments):
    """A scenario that fails still gives its text, in which the first line that differs shows the cause."""
    room = Transcript(site)
    try:
        await scenario(room, *arguments)
        await room.finish()
    except Exception:
        return f"{room.text()}\n{traceback.format_exc()}"
    return room.text()
