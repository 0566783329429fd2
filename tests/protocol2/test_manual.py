import pytest

from tests.support.live import ROOT, need, output_of

MODULES = ROOT / "tests/js/node_modules"


@pytest.mark.parametrize("page", ["README.md", "docs/protocol2.md"])
async def test_the_script_plays_to_the_end(site, tmp_path, page):
    need((MODULES / "socket.io-client").is_dir(), "run npm install in tests/js")
    script = (ROOT / page).read_text().split("```js\n")[1].partition("```")[0]
    (tmp_path / "node_modules").symlink_to(MODULES)
    (tmp_path / "play.mjs").write_text(script.replace("http://127.0.0.1:8080", site.url))
    assert b"place: 1" in await output_of("node", "play.mjs", cwd=tmp_path)
