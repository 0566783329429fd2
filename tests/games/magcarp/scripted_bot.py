"""A bot for practice runs: `scripted_bot.py HABIT URL TOKEN`. It prints what it sees."""

import hashlib
import json
import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

habit, url, token = sys.argv[1:]
chance = random.Random(os.environ["MAGCARP_SEED"])


def call(method, path, body=None, token=token):
    connection = HTTPConnection(url.removeprefix("http://"))
    connection.putrequest(method, path)
    # Real bots repeat the content type, and double the slash.
    for name, value in ("X-Auth-Token", token), ("Content-Type", "text/plain"), ("Content-Type", "application/json"):
        connection.putheader(name, value)
    data = b"" if body is None else json.dumps(body).encode()
    connection.putheader("Content-Length", len(data))
    connection.endheaders(data)
    return json.load(connection.getresponse())


def move(body=None, token=token):
    return call("POST", "//play/magcarp/player/move", body, token)


def order(carpet):
    thrust = {axis: chance.uniform(-7, 7) for axis in "xy"}
    return {"id": carpet["id"], "acceleration": thrust, "attack": {"x": carpet["x"] + 40, "y": carpet["y"]}}


def fight():
    seen, desert = hashlib.sha256(), move()
    while "error" not in desert:
        seen.update(json.dumps(desert).encode())
        seen.update(json.dumps(call("GET", "/api/leaderboard?scope=run")["teams"]).encode())
        # The bots answer in another order in every run.
        time.sleep(random.random() / 200)
        desert = move({"transports": [order(carpet) for carpet in desert["transports"]]})
    print(seen.hexdigest(), json.dumps(desert))


def look():
    rounds, me = call("GET", "/rounds/magcarp/"), call("GET", "/api/teams/me")
    stranger = move(token=call("POST", "/api/teams", {"name": f"not {me['name']}"})["token"])
    [carpet, _] = move()["transports"]
    push = {"transports": [{"id": carpet["id"], "acceleration": {"x": 3, "y": 0}}]}
    thrusts = [answer["transports"][0]["selfAcceleration"]["x"] for answer in (move(push), move())]
    with ThreadPoolExecutor(3) as pool:
        places = {answer["transports"][0]["velocity"]["x"] for answer in pool.map(move, [None] * 3)}
    seen = {"rounds": rounds["rounds"], "me": me, "stranger": stranger, "thrusts": thrusts, "ticks": len(places)}
    print(json.dumps(seen | {"x": carpet["x"], "bad": move([1])["error"]}))


def read():
    while "error" not in move():
        pass


def crash():
    move()
    child = subprocess.Popen(["sleep", "600"])
    sys.exit(f"child {child.pid}")


def hang():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    move()
    move()
    print(f"pid {os.getpid()}")
    time.sleep(600)


def shout():
    print("x" * 3_000_000)
    read()


globals()[habit]()
