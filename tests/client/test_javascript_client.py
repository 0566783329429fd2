"""The packed JavaScript client and the types of games: one run of the compiler, and then the programs that it wrote."""

import asyncio
import json
import os
import re
import shutil
import subprocess
from contextlib import AsyncExitStack, suppress
from types import SimpleNamespace

import msgspec
import pytest

from gameserver.adapters.protocol2.messages import ChatLine, Document, ResultEntry, SeatEntry
from gameserver.adapters.protocol2.requests import ROOM_EVENTS
from gameserver.rooms.reasons import Reason
from gameserver.runtime.plugins import discover
from gameserver.testing import Table
from gameserver.tools.choice import one_game_of
from gameserver.tools.typescript.command import typescript_of
from gameserver.tools.typescript.declarations import Declarations, Use
from tests.support.every_type import Shapes
from tests.support.live import PATIENCE, ROOT, free_port, need, need_program, output_of, serving, spawned

SCRIPTS, SUPPORT = ROOT / "tests/js", ROOT / "tests/support"
MODULES = SCRIPTS / "node_modules"
MANUAL = (ROOT / "docs/clients.md").read_text()
EXAMPLES = "blobs", "chess", "holdem", "werewolf"


def example_in_manual(language):
    return MANUAL.split(f"```{language}\n")[1].partition("```")[0]


def values_of(plugin):
    """What a match of the game really sends, by the member of `Game` that must describe it."""
    game = plugin.game
    table = Table(type(game), max(2, game.min_players))
    values = {"options": [game.options_type()], "loadout": [game.loadout_type()]}
    if plugin.realtime:
        return values | {"entity": list({type(each): each for each in game.entities(table.state).values()}.values())}
    while not game.to_act(table.state):
        table.advance(1)
    seat = game.to_act(table.state)[0]
    views = [game.view(table.state, viewer) for viewer in (seat, None)]
    return values | {"view": views, "action": game.legal_actions(table.state, seat)[:20]}


def module_with(name, values):
    lines = [f'const {key}: Game["{key}"][] = {msgspec.json.encode(each).decode()};' for key, each in values.items()]
    return "\n".join([f'import type {{ Game }} from "./types/{name}.js";', *lines])


def comparison_with_the_server():
    """The client's own declarations are written by hand. This module compiles only if they agree with the server's."""
    declarations = Declarations()
    for kind in Document, *ROOM_EVENTS.values():
        declarations.type_of(kind, Use("", sent=kind is not Document, notes=[]))
    pairs = [(kind.__name__, f"client.{kind.__name__}") for kind in (SeatEntry, ResultEntry, ChatLine)]
    pairs += [("keyof Document", "keyof client.RoomDocument"), (" | ".join(map(repr, Reason.__args__)), "client.Gone")]
    pairs += [
        (f'Exclude<keyof {kind.__name__}, "room">', f'Extract<keyof client.RoomRequests["{event}"][0], string>')
        for event, kind in ROOM_EVENTS.items()
        if event not in ("act", "chat") and len(kind.__struct_fields__) > 1
    ]
    lines = [
        'import type * as client from "authoritative-gameserver-client";',
        "type Same<A, B> = [A, B] extends [B, A] ? true : false;",
        *(f"true satisfies Same<{ours}, {theirs}>;" for ours, theirs in pairs),
    ]
    return "\n".join([*lines, *declarations.texts.values()])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A user's project, compiled. `errors` has the compiler's lines."""
    need_program("npm")
    need((MODULES / "typescript").is_dir(), "run npm install in tests/js")
    folder = tmp_path_factory.mktemp("project")
    pack = ["npm", "pack", "--silent", ROOT / "gameserver/web/client"]
    archive = subprocess.check_output(pack, cwd=folder, text=True, timeout=4 * PATIENCE).strip()
    shutil.unpack_archive(folder / archive, folder / "node_modules")
    (folder / "node_modules/package").rename(folder / "node_modules/authoritative-gameserver-client")
    (folder / "node_modules/socket.io-client").symlink_to(MODULES / "socket.io-client")

    files = {script.name: script.read_text() for script in SCRIPTS.glob("*.ts")}
    files |= {"manual.ts": example_in_manual("ts"), "server.ts": comparison_with_the_server()}
    games = [*discover([], "en").plugins.values(), *(one_game_of(str(ROOT / "examples" / name)) for name in EXAMPLES)]
    assert len(games) >= 9
    files |= {f"values_{plugin.name}.ts": module_with(plugin.name, values_of(plugin)) for plugin in games}
    files["values_shapes.ts"] = module_with("shapes", {"view": [Shapes().view(0, 0)]})
    games += [one_game_of(f"{SUPPORT}/every_type.py:{name}") for name in ("Shapes", "Sparks", "Unannotated")]
    files |= {f"types/{plugin.name}.ts": typescript_of(plugin)[0] for plugin in games}
    (folder / "types").mkdir()
    (folder / "package.json").write_text('{"type": "module"}')
    for name, text in files.items():
        (folder / name).write_text(text)

    command = [MODULES / ".bin/tsc", "--strict", "--module", "nodenext", "--target", "es2022", *files]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=4 * PATIENCE, check=False)
    errors = [line for line in (done.stdout + done.stderr).splitlines() if not line.startswith(" ")]
    return SimpleNamespace(folder=folder, errors=errors)


def test_clients_compile_and_the_types_fit_what_the_games_send(project):
    assert [line for line in project.errors if not line.startswith("mistakes.ts(")] == []


def test_each_wrong_field_fails_to_compile(project):
    lines = (SCRIPTS / "mistakes.ts").read_text().splitlines()
    failed = {int(number) for number in re.findall(r"^mistakes\.ts\((\d+),", "\n".join(project.errors), re.MULTILINE)}
    assert [lines[number - 1] for number in sorted(failed)] == [line for line in lines if line.endswith("// wrong")]


async def test_the_manuals_example_plays_a_match(project, site):
    (project.folder / "play.mjs").write_text(example_in_manual("js").replace("http://127.0.0.1:8080", site.url))
    result = json.loads(await output_of("node", "play.mjs", cwd=project.folder))
    assert [line["seat"] for line in result] == [0, 1]


async def test_a_connection_on_a_link_that_is_cut(tmp_path):
    need((MODULES / "socket.io-client").is_dir(), "run npm install in tests/js")
    async with serving(tmp_path, game_files=[SUPPORT / "tally.py", SUPPORT / "pot.py"]) as site:
        await output_of("node", SCRIPTS / "connection.test.js", env=os.environ | {"SERVER_URL": site.url})


async def test_both_clients_play_on_after_a_restart(project, tmp_path):
    def kill(node):
        with suppress(ProcessLookupError):
            node.kill()

    flags, nodes = ("--port", str(free_port())), []
    async with spawned(tmp_path, *flags) as site, AsyncExitStack() as stack:
        for script in "use_client.js", "use_connection.js":
            nodes.append(await asyncio.create_subprocess_exec("node", script, site.url, cwd=project.folder, stdout=-1))
            stack.callback(kill, nodes[-1])
        for node in nodes:
            assert await asyncio.wait_for(node.stdout.readline(), PATIENCE) == b"ready\n"
        site.process.kill()
        await site.process.wait()
        async with spawned(tmp_path, *flags):
            outputs = [(await asyncio.wait_for(node.communicate(), PATIENCE))[0] for node in nodes]
    assert [json.loads(output) for output in outputs] == [
        {"badToken": "unauthorized", "chat": "hello", "illegal": "illegal_action", "fighters": 2},
        {"board": [None] * 4 + ["X"] + [None] * 4, "owners": [0, 1], "kills": 1000},
    ]
