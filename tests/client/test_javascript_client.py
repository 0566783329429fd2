import asyncio
import json
import shutil
from contextlib import suppress

from tests.support.live import PATIENCE, ROOT, free_port, need, need_program, output_of, spawned

MODULES = ROOT / "tests/js/node_modules"


async def test_the_packed_client_type_checks_plays_and_rejoins_after_a_restart(tmp_path):
    need_program("npm")
    need((MODULES / "typescript").is_dir(), "run npm install in tests/js")
    archive = (
        (await output_of("npm", "pack", "--silent", ROOT / "gameserver/web/client", cwd=tmp_path)).decode().strip()
    )
    shutil.unpack_archive(tmp_path / archive, tmp_path / "node_modules")
    (tmp_path / "node_modules/package").rename(tmp_path / "node_modules/authoritative-gameserver-client")
    (tmp_path / "node_modules/socket.io-client").symlink_to(MODULES / "socket.io-client")
    shutil.copy(ROOT / "tests/js/use_client.ts", tmp_path / "use.mts")
    await output_of(
        MODULES / ".bin/tsc", "--strict", "--module", "nodenext", "--target", "es2022", "use.mts", cwd=tmp_path
    )
    flags = "--port", str(free_port())
    async with spawned(tmp_path, *flags) as site:
        node = await asyncio.create_subprocess_exec("node", "use.mjs", site.url, cwd=tmp_path, stdout=-1)
        try:
            assert await asyncio.wait_for(node.stdout.readline(), PATIENCE) == b"ready\n"
            site.process.kill()
            await site.process.wait()
            async with spawned(tmp_path, *flags):
                output, _ = await asyncio.wait_for(node.communicate(), PATIENCE)
        finally:
            with suppress(ProcessLookupError):
                node.kill()
    assert json.loads(output) == {
        "badToken": "unauthorized",
        "chat": "hello",
        "illegal": "illegal_action",
        "fighters": 2,
    }
