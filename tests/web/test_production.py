"""The page "Put your game into production", block by block, with loopback for its domain and ports."""

import asyncio
import os
import re
import signal
import ssl
import subprocess
import sysconfig
import venv
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import aiohttp
import pytest
from playwright.async_api import TimeoutError as PlaywrightTimeout
from playwright.async_api import expect

from tests.support.live import PATIENCE, PROGRAM, ROOT, free_port, need, need_program, output_of
from tests.support.services import Nginx, running
from tests.web.steps import button, check_accessibility, start

pytestmark = pytest.mark.asyncio(loop_scope="module")

NODE_MODULES = ROOT / "tests/js/node_modules"
BOTH_JAVASCRIPT_CLIENTS = """
import { io } from "socket.io-client";
import { Client, Connection } from "../../gameserver/web/client/index.js";

const [url, jwt] = process.argv.slice(1);
const connection = await Connection.loginWithJwt(io, url, jwt);
const room = await connection.create("dice");
console.log(room.document.game);
await room.send("leave");
connection.close();
const client = await Client.connect(io, url, connection.token);
await client.act("create_game");
client.close();
"""


class Machine:
    """A folder with a virtual environment, which borrows the tests' packages and takes new ones itself."""

    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        self.https, self.games, self.site = free_port(), free_port(), free_port()
        self.url = f"https://localhost:{self.https}/play/"
        self.certificate, self.key = folder / "certificate.pem", folder / "key.pem"
        venv.create(folder / "venv", symlinks=True)
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder / "venv"}))
        (packages / "borrowed.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
        for name in "gameserver", "pip":
            script = folder / "venv/bin" / name
            script.write_text(f"#!{folder}/venv/bin/python\n" + PROGRAM.with_name(name).read_text().partition("\n")[2])
            script.chmod(0o755)
        self.env = os.environ | {"PATH": f"{folder}/venv/bin:{os.environ['PATH']}"}

    def blocks(self, language):
        changes = {
            "/etc/letsencrypt/live/example.com/fullchain.pem": self.certificate,
            "/etc/letsencrypt/live/example.com/privkey.pem": self.key,
            "https://example.com": f"https://localhost:{self.https}",
            "listen 443": f"listen 127.0.0.1:{self.https}",
            "8080": self.games,
            "8000": self.site,
        }
        page = (ROOT / "docs/production.md").read_text()
        assert all(old in page for old in changes)
        page = re.sub("|".join(map(re.escape, changes)), lambda found: str(changes[found[0]]), page)
        return [block.partition("```")[0] for block in page.split(f"```{language}\n")[1:]]

    async def run(self, block, **variables):
        return (await output_of("sh", "-ec", block, cwd=self.folder, env=self.env | variables)).decode()

    async def keep_running(self, block):
        how = {"cwd": self.folder, "env": self.env, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        # The last command takes the shell's place, so that signals reach it.
        before, _, last = block.strip().rpartition("\n")
        process = await asyncio.create_subprocess_exec("sh", "-ec", f"{before}\nexec {last}", **how)

        async def end():
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

        self.stack.push_async_callback(end)
        return process

    async def make_certificate(self):
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        command += ["-subj", "/CN=test", "-addext", "subjectAltName=DNS:localhost"]
        await output_of(*command, "-out", self.certificate, "-keyout", self.key, stderr=subprocess.DEVNULL)


async def line_of(process, start):
    async with asyncio.timeout(PATIENCE):
        while not (line := (await process.stdout.readline()).decode()).startswith(start):
            assert line, f"it ended before it printed {start}"
    return line


async def play_to_the_end(page):
    """Roll once and bank, until somebody wins."""
    result, bank, roll = button(page, "Play again"), button(page, "Bank"), button(page, "Roll")
    while True:
        await expect(result.or_(roll)).to_be_visible()
        if await result.is_visible():
            return
        # The match may end, or a roll of 1 the turn, between the look and the click.
        with suppress(PlaywrightTimeout):
            await (bank if await bank.is_visible() else roll).click(timeout=500)


@pytest.mark.beside
async def test_a_new_game_gets_tls_a_path_sign_in_a_webhook_and_a_backup(tmp_path, browsers):
    for program in "openssl", "curl", "node":
        need_program(program)
    need((NODE_MODULES / "socket.io-client").is_dir(), "run npm install in tests/js")
    async with AsyncExitStack() as stack:
        machine = Machine(tmp_path, stack)
        install, settings, serve, probe, run_site, back_up = machine.blocks("sh")
        await machine.run(install)
        await machine.run(settings)
        assert (tmp_path / "games.env").stat().st_mode & 0o777 == 0o600
        secrets = dict(line.split("=", 1) for line in (tmp_path / "games.env").read_text().splitlines())
        machine.env["GAMESERVER_BOT_SECONDS"] = "0"
        server = await machine.keep_running(serve)
        await line_of(server, "Listening on")

        await machine.make_certificate()
        [configuration] = machine.blocks("nginx")
        stack.enter_context(running(Nginx(tmp_path, f"events {{}} http {{\n{configuration}}}", machine.https)))
        assert await machine.run(probe, CURL_CA_BUNDLE=str(machine.certificate)) == '{"status":"ok"}'

        (tmp_path / "my_site.py").write_text(*machine.blocks("python"))
        machine.env["PYTHONUNBUFFERED"] = "1"
        site = await machine.keep_running(run_site)
        await line_of(site, "======== Running on")

        page = await browsers.visit(machine.url)
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.on("websocket", lambda socket: asked.append(socket.url))
        await expect(page.get_by_label("Your name")).to_have_count(0)
        await expect(page.get_by_role("link", name="sign up")).to_have_count(0)
        await check_accessibility(page)
        await browsers.look(page, "production-home")
        await page.get_by_role("link", name="Sign in").first.click()
        await check_accessibility(page)
        await browsers.look(page, "production-sign-in")
        await page.get_by_role("link", name="Sign in at localhost").click()
        await expect(page.get_by_text("You are signed in")).to_be_visible()
        assert page.url == machine.url
        code = await start(page, "Dice")
        assert page.url == f"{machine.url}r/{code}"
        await page.reload()
        await play_to_the_end(page)
        assert code in await line_of(site, "match.started")
        assert "user-17" in await line_of(site, "match.ended")
        assert any(url.startswith(machine.url.replace("https", "wss")) for url in asked)
        outside = [url for url in asked if not re.match(rf"(https|wss)://localhost:{machine.https}/play/", url)]
        assert [url.partition("?")[0] for url in outside] == [secrets["GAMESERVER_SIGN_IN_URL"]]

        await page.goto(f"{machine.url}operator")
        await page.get_by_label("Token").fill(secrets["GAMESERVER_OPERATOR_TOKEN"])
        await button(page, "Open").click()
        await button(page, "Games").click()
        await expect(page.locator(".panel", has_text="Loaded")).to_have_text("Loadeddice")
        await page.context.close()

        trust = ssl.create_default_context(cafile=machine.certificate)
        http = await stack.enter_async_context(aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=trust)))
        assert (await http.get(f"{machine.url}metrics")).status == 404
        elsewhere = {"next": "https://other.test/"}
        sent = await http.get(secrets["GAMESERVER_SIGN_IN_URL"], params=elsewhere, allow_redirects=False)
        address, _, jwt = sent.headers["Location"].partition("#jwt=")
        assert address == machine.url
        node = "node", "--input-type=module", "-e", BOTH_JAVASCRIPT_CLIENTS, machine.url, jwt
        trusting = os.environ | {"NODE_EXTRA_CA_CERTS": str(machine.certificate)}
        assert await output_of(*node, cwd=NODE_MODULES.parent, env=trusting) == b"dice\n"

        await machine.run(back_up)
        [backup] = tmp_path.glob("games-*.db")
        assert backup.stat().st_mode & 0o777 == 0o600

        server.send_signal(signal.SIGTERM)
        log = (await server.communicate())[0].decode()
        assert server.returncode == 0
        assert [name for name, value in secrets.items() if name.endswith(("TOKEN", "SECRET")) and value in log] == []
