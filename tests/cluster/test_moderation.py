"""The operator, the player's socket and the room are each on another node."""

from tests.cluster.nodes import until
from tests.moderation.steps import id_of, notice, order, read, report
from tests.support.callers import callers
from tests.support.live import NIM


async def test_moderation_reaches_across_nodes_and_outlasts_the_operators_node(cluster):
    operators, rooms, sockets = await cluster.add(3, "--only", "nim", games=[NIM])
    ana, ben, old = await rooms.socket("Ana"), await sockets.socket("Ben"), await sockets.player("Old")
    code, other = await ana.match("nim", ben), await ana.lobby("nim", old)
    await ben.tell("chat", code, text="Boo")
    assert [await report(node, ana.token, code, "Ben") for node in (sockets, operators)] == [None, "already_reported"]
    assert [await report(sockets, ana.token, room, "Eve") for room in (code, "?")] == ["unknown_player", "unknown_room"]
    assert (await read(operators, "reports"))["reports"][0]["chat"][0]["text"] == "Boo"

    account = await id_of(operators, "Ben")
    assert (await rooms.post(f"/api/rooms/{code}/chat", ben.token, text="Boo"))[0] == 200
    await order(operators, "mute", account=account, reason="Rude")
    assert (await notice(ben, "muted"))["reason"] == "Rude"
    assert await ben.refusal("chat", code, text="Boo") == "muted_by_operator"
    assert (await rooms.post(f"/api/rooms/{code}/chat", ben.token, text="Boo"))[0] == 403
    await order(operators, "unmute", account=account)
    await notice(ben, "unmuted")
    await ben.tell("chat", code, text="Sorry")

    await order(operators, "remove", account=await id_of(operators, "Old"))
    await notice(old, "removed")
    assert await old.refused("join", other) == "removed_by_operator"

    await order(operators, "announcement", text="Hello")
    await order(operators, "ban", account=account, reason="Rude", seconds=3600)
    await ben.take("disconnect")
    assert [each["kind"] for each in ben.seen("notice")] == ["muted", "unmuted", "announcement", "banned"]
    assert ben.rooms[code]["gone"] == "banned"
    assert (await ana.sees(code, gone="too_few"))["seats"][1]["gone"] == "banned"
    for player in ana, old:
        assert (await notice(player, "announcement"))["text"] == "Hello"
    assert await report(sockets, old.token, code, "Ben") is None

    await operators.kill()
    logged = [each["action"].rpartition("/")[2] for each in (await read(rooms, "log"))["actions"]]
    assert logged == ["ban", "announcement", "remove", "unmute", "mute"]
    await operators.start()
    assert (await operators.call("GET", "/api/me", ben.token))[1]["code"] == "banned"
    await notice(await until(lambda: operators.socket("Late")), "announcement")


async def test_a_ban_just_after_a_node_has_died_is_stored_and_reaches_its_rooms(cluster):
    lost, survivor = await cluster.add(2, "--only", "nim", games=[NIM])
    ana, ben = await callers(lost, lost)
    code = (await ana.ok("POST", "rooms", game="nim"))["room"]
    await ben.tell("join", code)
    await lost.kill()
    await order(survivor, "ban", account=2)
    assert (await survivor.call("GET", "/api/me", ben.token))[1]["code"] == "banned"

    async def seats():
        return (await ana.on(survivor).call("GET", f"rooms/{code}"))[1].get("seats")

    assert [seat["name"] for seat in await until(seats)] == ["p0"]


async def test_a_protocol_1_player_hears_of_a_ban_before_a_room_on_another_node_lets_go(cluster):
    rooms, sockets = await cluster.add(2, "--only", "nim", games=[NIM])
    ana, old = await rooms.socket("Ana"), await sockets.player("Old")
    await ana.lobby("nim", old)
    await order(rooms, "ban", account=2, reason="Rude")
    await old.take("disconnect")
    assert [each["reason"] for each in old.seen("notice")] == ["Rude"] and old.seen("game_cancelled")
