"""The files that deploy a cluster. No test builds an image or starts a container."""

import asyncio
import os
import subprocess

import yaml

from tests.cluster.nodes import writes
from tests.support.live import ROOT, Site, eventually, free_port, need_program
from tests.support.services import Nginx, running


def deployed_nginx(folder, nodes, patience="12s"):
    """deploy/nginx.conf, with the test's addresses."""
    port = free_port()
    changes = {f"{node.name}:8080": f"127.0.0.1:{node.port}" for node in nodes}
    changes |= {"listen 8080": f"listen 127.0.0.1:{port}", "/dev/stdout": "access.log"}
    changes |= {"proxy_read_timeout 12s": f"proxy_read_timeout {patience}"}
    text = (ROOT / "deploy/nginx.conf").read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return Nginx(folder, text, port)


async def test_nginx_keeps_polling_sessions_on_their_node_also_as_another_leaves_and_returns(cluster, tmp_path):
    one, two = await cluster.add(2, "--trusted-proxies", "127.0.0.1")
    with running(deployed_nginx(tmp_path, cluster.nodes)) as nginx:
        front = Site(f"http://127.0.0.1:{nginx.port}", cluster.stack)
        kinds = [["polling"], ["polling", "websocket"], ["websocket"]] * 3
        players = [await front.player("guest", await one.guest(), kind) for kind in kinds]
        assert {player.sio.eio.sid.partition(".")[0] for player in players} == {"node1", "node2"}
        assert [player.sio.transport() for player in players] == [kind[-1] for kind in kinds]
        assert {await player.refused("leave") for player in players} == {"not_in_room"}
        assert (await front.call("GET", "/api/me?password=hush", headers={"Origin": front.url}))[0] == 401
        assert (await front.http.get(f"{front.url}/metrics")).status == 404

        await one.stop()
        ana, ben = [await front.player(name, transports=["polling"]) for name in ("ana", "ben")]
        await front.match("ledger", ana, ben)
        await one.start()
        await writes(ana, 1)
        await eventually(lambda: ben.view["marks"] == [1])
        await two.stop()
        assert [(await front.call("GET", "/healthz"))[0] for _ in range(4)] == [200] * 4

        await two.start()
        one.freeze()
        clients = await asyncio.gather(*(front.raw() for _ in range(6)))
        assert {client.opening["sid"].partition(".")[0] for client in clients} == {"node2"}
    assert "hush" not in (tmp_path / "access.log").read_text()


def compose(empty, **secrets):
    need_program("docker-compose")
    command = ["docker-compose", "--env-file", empty, "config"]
    return subprocess.run(command, cwd=ROOT, env={"PATH": os.environ["PATH"]} | secrets, capture_output=True, text=True)


def test_the_compose_file_needs_its_secrets_and_publishes_nginx_alone(tmp_path):
    (empty := tmp_path / ".env").touch()
    assert "POSTGRES_PASSWORD" in compose(empty, NATS_PASSWORD="b").stderr
    assert compose(empty, POSTGRES_PASSWORD="a").returncode != 0
    services = yaml.safe_load(compose(empty, POSTGRES_PASSWORD="a", NATS_PASSWORD="b").stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["nginx"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["node1", "node2"]
    settings = services["node2"]["environment"]
    assert settings["GAMESERVER_TRUSTED_PROXIES"] == services["nginx"]["networks"]["default"]["ipv4_address"]
    assert (settings["PGPASSWORD"], settings["GAMESERVER_NATS"]) == ("a", "nats://gameserver:b@nats:4222")
