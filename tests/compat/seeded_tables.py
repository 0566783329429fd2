"""Plays seeded `Table` runs of the five games, and prints each as lines of text, in one JSON object.

It is a script of its own, so that any release's interpreter can run it. A line has a step, the spectator's events,
and a digest of all that each viewer has. With `--full` it prints plain text with the data in place of the digests.
"""

import hashlib
import json
import sys
from random import Random

from games.gatovid import Gatovid
from games.kards import Kards
from games.magcarp import Magcarp
from games.skirmish import Skirmish
from games.tictactoe import TicTacToe
from gameserver import RealtimeGame, Rejected
from gameserver.testing import Table

FULL = "--full" in sys.argv


def rounded(value):
    if isinstance(value, float):
        return round(value, 6) + 0.0  # The sum turns -0.0 into 0.0.
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    return value


def as_json(value):
    return json.dumps(rounded(value), sort_keys=True)


class Run:
    """A table, and a line for each thing that is done to it."""

    def __init__(self, game, players, seed, **how):
        self.game, self.table = game, Table(game, players, seed=seed, **how)
        self.playing = list(range(players))
        self.read = dict.fromkeys([*self.playing, None], 0)
        self.random = Random(seed)
        self.lines = []
        self.note("start")

    @property
    def over(self):
        return self.table.result is not None or ("game_cancelled", None) in self.table.events(None)

    def note(self, step):
        table, shown = self.table, []
        names = [event for event, _ in table.events(None)[self.read[None] :]]
        for seat, count in self.read.items():
            has = {"events": table.events(seat)[count:], "view": table.view(seat)}
            if issubclass(self.game, RealtimeGame):
                replica = table.net(seat).replica
                has |= {"tick": replica.tick, "seq": replica.seq, "entities": replica.confirmed}
            self.read[seat] = len(table.events(seat))
            shown.append(as_json(has) if FULL else hashlib.sha256(as_json(has).encode()).hexdigest()[:8])
        self.lines.append(f"{table.now:.2f} {step} -> [{' '.join(names)}] {' '.join(shown)} result={table.result}")

    def send(self, seat, event, argument=None):
        try:
            answer = self.table.send(seat, event, argument)
        except Rejected as refusal:
            answer = refusal.code
        self.note(f"{seat} {event} {as_json(argument)}: {as_json(answer)}")

    def wait(self, seconds):
        self.table.advance(seconds)
        self.note(f"wait {seconds}")

    def pause(self):
        self.send(0, "pause_game", True)
        self.wait(100)
        self.send(0, "pause_game", False)

    def leave(self, seat):
        self.playing.remove(seat)
        self.send(seat, "leave")

    def time_out(self):
        self.wait(self.game.turn_seconds + 0.25)

    def move(self, count):
        """Humans play legal moves at random, and wait while it is a bot's turn."""
        for _ in range(count):
            if self.over:
                return
            legal = {seat: self.table.send(seat, "get_actions")["actions"] for seat in self.playing}
            choices = [(seat, move) for seat, moves in legal.items() for move in moves]
            if choices:
                seat, move = choices[int(self.random.random() * len(choices))]
                self.send(seat, move.pop("event"), move)
            else:
                self.wait(0.7)

    def steer(self, count, choose):
        """Each human sends an input for each tick."""
        for _ in range(count):
            for seat in self.playing:
                self.table.net(seat).send_input(**choose(self, seat))
            self.wait(self.game.tick_seconds)

    def finish(self, seconds):
        """Bots, timeouts and ticks play the rest."""
        for _ in range(100):
            if self.over:
                return
            self.wait(seconds)


def turn_runs(game, players, bots):
    humans = Run(game, 2, seed=1)
    humans.move(2)
    humans.pause()
    humans.time_out()
    humans.send(1, "chat", "hello")
    humans.move(60)
    humans.finish(5 * game.turn_seconds + 0.25)

    with_bots = Run(game, 1, seed=2, bots=bots)
    with_bots.move(30)
    with_bots.finish(5 * game.turn_seconds + 0.25)

    leaver = Run(game, players, seed=3)
    leaver.move(3)
    leaver.leave(0)
    leaver.move(20)

    searching = Run(game, 1, seed=4, bots=1, level="easy")
    searching.move(8)
    return {"humans": humans, "bots": with_bots, "a leaver": leaver, "a search bot": searching}


def realtime_runs(game, choose, *choices):
    runs = {}
    for seed, options in enumerate(choices, 1):
        run = runs[as_json(options)] = Run(game, 2, seed=seed, bots=2, options=options)
        run.steer(15, choose)
        run.pause()
        run.steer(5, choose)
        run.leave(1)
        run.steer(10, choose)
        run.finish(1.01)
    return runs


def walk_and_shoot(run, seat):
    draw = run.random.random
    return {"dx": 2 * draw() - 1, "dy": 2 * draw() - 1, "fire": draw() < 0.3}


def thrust(run, seat):
    state, draw = run.table.state, run.random.random
    carpets = state.carpet_ids[state.fleet(seat)]
    return {"transports": [{"id": carpet, "acceleration": {"x": 7 * draw(), "y": -7 * draw()}} for carpet in carpets]}


def main():
    games = {
        "tictactoe": turn_runs(TicTacToe, players=2, bots=1),
        "gatovid": turn_runs(Gatovid, players=3, bots=3),
        "kards": turn_runs(Kards, players=2, bots=1),
        "skirmish": realtime_runs(Skirmish, walk_and_shoot, {"seconds": 10}, {"kills": 2, "rewind": False}),
        "magcarp": realtime_runs(
            Magcarp, thrust, {"world": "long", "seconds": 12}, {"world": "contest", "seconds": 12}
        ),
    }
    texts = {
        game: "\n".join("\n".join([f"## {title}", *run.lines, ""]) for title, run in runs.items())
        for game, runs in games.items()
    }
    print("\n".join(texts.values()) if FULL else json.dumps(texts))


if __name__ == "__main__":
    main()
