"""Fills a server's database with one of everything, and notes what the clients were told."""

from random import Random

from tests.cluster.nodes import OPERATOR, until
from tests.compat.play import move, play_out, private_match, public_match, shown

FLY = "/play/magcarp/player/move"
LOGIN = {"email": "Anna@example.com", "password": "secret-1"}


async def populate(site):
    """The caller must kill the server as soon as this returns, since the skirmish match is running."""
    random = Random(1)
    tokens = {"Anna": await site.account("Anna"), "Ben": await site.guest("Ben"), "Cy": await site.guest("Cy")}
    tokens["kites"] = (await site.post("/api/teams", name="kites", format="contest"))[1]["token"]
    await site.call("POST", FLY, headers={"X-Auth-Token": tokens["kites"]})

    async def sockets(*names):
        return [await site.player(name, tokens[name]) for name in names]

    # These matches leave results, ratings, profiles and replays. The reward of `wager` stays owed.
    for game, names in ("tictactoe", ("Anna", "Ben")), ("gatovid", ("Anna", "Ben")), ("kards", ("Anna", "Cy")):
        players = await sockets(*names)
        await (public_match(game, *players) if game == "tictactoe" else private_match(game, {}, *players))
        await play_out(players, random)
        for player in players:
            await player.ok("leave")
    for path, form in ("shop_buy", {"id": 1, "type": "profile_pic"}), ("modify_user", {"picture": 1}):
        assert (await site.call("POST", f"/data/{path}", tokens["Anna"], data=form))[0] == 200
    anna, ben = await sockets("Anna", "Ben")
    await private_match("wager", {}, anna, ben)
    await ben.ok("resign")
    assert (await site.call("GET", "/compat/coins", tokens["Anna"]))[1] == 0

    refused = await _refused_tokens(site, *await sockets("Cy"), random)

    async def arena_is_in_its_second_run():
        return (await site.call("GET", "/api/worlds"))[1]["active"]["run_id"] == 2

    await until(arena_is_in_its_second_run)
    answers = await _answers(site, tokens)
    rooms = await _open_rooms(sockets, tokens, site, random)
    return {"tokens": tokens, **refused, "answers": answers, "rooms": rooms}


async def _refused_tokens(site, rival, random):
    """One token is revoked and one account is banned. The newest account plays a match and is then deleted."""
    revoked = (await site.post("/api/login", **LOGIN))[1]["token"]
    assert (await site.post("/api/logout", revoked))[0] == 200
    _, banned = await site.post("/api/teams", name="cheats")
    assert (await site.post("/api/operator/ban", OPERATOR, account=banned["team_id"]))[0] == 200
    _, deleted = await site.post("/api/teams", name="gone")
    players = [await site.player("gone", deleted["token"]), rival]
    await public_match("tictactoe", *players)
    await play_out(players, random)
    for player in players:
        await player.ok("leave")
    assert (await site.call("POST", "/data/remove_user", deleted["token"]))[0] == 200
    tokens = revoked, banned["token"], deleted["token"]
    statuses = {token: (await site.call("GET", "/api/me", token))[0] for token in tokens}
    return {"refused_tokens": statuses, "deleted_id": deleted["team_id"]}


async def _answers(site, tokens):
    """Routes that only read, each with who asked and what the answer was."""
    asked = [(name, path) for name in tokens for path in ("/api/me", "/data/user_data", "/api/replays")]
    asked += [("kites", "/api/teams/me")]
    paths = "/data/user_stats?name=Anna", "/api/games/tictactoe/leaderboard", "/api/replays", "/api/runs?world=calm"
    asked += [(None, path) for path in (*paths, "/api/leaderboard?scope=run&run_id=1", "/api/leaderboard")]
    for replay in (await site.call("GET", "/api/replays", tokens["Anna"]))[1]["replays"]:
        path = f"/api/replays/{replay['id']}"

        # A whole replay of a card game is long, and its last step depends on all the others.
        if replay["game"] in ("gatovid", "kards"):
            steps = (await site.call("GET", f"{path}/view?seat=0", tokens["Anna"]))[1]["steps"]
            path += f"/view?seat=0&step={steps - 1}"
        asked.append(("Anna", path))
    answers = []
    for name, path in asked:
        status, answer = await site.call("GET", path, tokens.get(name))
        assert status == 200, (path, answer)
        answers.append({"who": name, "path": path, "answer": answer})
    return answers


async def _open_rooms(sockets, tokens, site, random):
    rooms = {name: await sockets("Anna", "Ben") for name in ("lobby", "tictactoe", "gatovid", "kards", "skirmish")}
    rooms["magcarp"] = await sockets("Cy")

    anna, ben = rooms["lobby"]
    await anna.ok("create_game", {"game": "tally", "options": {"goal": 9}})
    await ben.ok("join", anna.last("create_game")["code"])
    await anna.ok("add_bot")

    await public_match("tictactoe", *rooms["tictactoe"])
    await private_match("gatovid", {}, *rooms["gatovid"])
    await private_match("kards", {}, *rooms["kards"])
    for game, moves in ("tictactoe", 3), ("gatovid", 7), ("kards", 12):
        for _ in range(moves):
            await move(rooms[game], random)
    await rooms["gatovid"][1].ok("pause_game", True)

    [cy] = rooms["magcarp"]
    code = await private_match("magcarp", {"world": "contest", "seconds": 4}, cy)
    await desert(site, code, tokens)
    await _reaches_tick(cy, 10)
    await cy.ok("pause_game", True)

    # The match runs on. After 50 ticks a checkpoint holds the step that Anna took at the start.
    anna, ben = rooms["skirmish"]
    await private_match("skirmish", {"seconds": 4}, anna, ben)
    await anna.ok("input", {"seq": 1, "dx": 1, "dy": 1})
    await _reaches_tick(anna, 50)
    return {name: {player.name: await shown(player) for player in players} for name, players in rooms.items()}


async def _reaches_tick(player, tick):
    async def reached():
        latest = max(player.ticks, default=0)
        await player.ok("confirm", latest)
        return latest >= tick

    await until(reached)


async def desert(site, code, tokens):
    """What the team that plays over HTTP is shown of a magcarp room."""
    status, answer = await site.call("POST", f"{FLY}?room={code}", headers={"X-Auth-Token": tokens["kites"]})
    assert status == 200, answer
    return answer


async def note_checkpoint(site, told):
    """A crash takes magcarp's world back to its last checkpoint, so note it from a server that opened the dump."""
    code = told["rooms"]["magcarp"]["Cy"]["room"]["code"]
    told["desert"] = await desert(site, code, told["tokens"])
    cy = await site.player("Cy", told["tokens"]["Cy"])
    await cy.ok("join", code)
    assert max(cy.ticks) > 0
    told["rooms"]["magcarp"]["Cy"]["entities"] = cy.entities
