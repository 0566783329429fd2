"""A turn game behind PettingZoo's interface for agents that move one after another."""

import json
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from random import Random
from typing import Any

import msgspec
import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle
from numpy.typing import NDArray
from pettingzoo import AECEnv

from gameserver.bots.playout_clock import MOVE_SECONDS
from gameserver.game.actions import Action
from gameserver.game.base import Game
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rl.action_numbers import FEWEST_SPARE, Sent
from gameserver.rl.columns import LIMIT
from gameserver.rl.encoding import SURVEY_STEPS, Encoding, survey
from gameserver.rl.episode import Episode, Setting, as_sent
from gameserver.rooms.policy import choose_policy
from gameserver.rooms.timing import Timing
from gameserver.runtime.plugins import discover, is_path, load_path

Choice = Mapping[str, object] | msgspec.Struct
"""Options or a loadout, as its fields or as the game's own type."""

_RENDER_MODES = ["ansi", "human"]


class TurnEnv(AECEnv, EzPickle):
    """`game` is a class, the name of an installed game, or the path of a game's file or folder.

    The agent `player_N` has seat N. The manual's page on reinforcement learning explains each argument.
    """

    def __init__(
        self,
        game: type[Game] | str | Path,
        players: int | None = None,
        *,
        options: Choice | None = None,
        loadouts: Sequence[Choice | None] = (),
        max_steps: int | None = None,
        move_seconds: float = MOVE_SECONDS,
        may_wait: bool = False,
        prepare_view: Callable[[Any], Any] | None = None,
        encoding: Encoding | None = None,
        survey_steps: int = SURVEY_STEPS,
        spare_actions: int = FEWEST_SPARE,
        render_mode: str | None = None,
    ) -> None:
        plugin = _load(game)
        if render_mode not in (None, *_RENDER_MODES):
            raise ValueError(f"render_mode is {render_mode!r}, not one of: {', '.join(_RENDER_MODES)}")
        if min(survey_steps, spare_actions, 1 if max_steps is None else max_steps) < 1:
            raise ValueError("max_steps, survey_steps and spare_actions must be at least 1")
        if not 0 <= move_seconds < math.inf:
            raise ValueError(f"move_seconds is {move_seconds}, not a number from 0 up")
        if not isinstance(encoding, Encoding | None):
            raise ValueError(f"{encoding!r} is no encoding. Read a saved one with rl.Encoding.load")
        self._setting = _read_setting(plugin, players, options, loadouts, move_seconds, max_steps)
        self.possible_agents = list(self._setting.names)
        self._prepare_view, self._may_wait = prepare_view, may_wait
        self.encoding = encoding = encoding or survey(self._setting, survey_steps, spare_actions, self._prepared)
        if (encoding.game, encoding.players) != (plugin.name, len(self.possible_agents)):
            raise ValueError(f"The encoding is for {encoding.game} with {encoding.players} players")
        self.metadata = {"name": plugin.name, "render_modes": _RENDER_MODES, "is_parallelizable": False}
        self.render_mode = render_mode
        self._wait_number = len(encoding.action_names)
        self._action_count = count = self._wait_number + may_wait
        columns = len(encoding.column_names)
        self.action_spaces: dict[str, Any] = {agent: spaces.Discrete(count) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(-LIMIT, LIMIT, (columns,), np.float32),
                action_mask=spaces.Box(0, 1, (count,), np.int8),
            )
            for agent in self.possible_agents
        }
        self._seeds = Random()
        self._running: Episode | None = None
        self.agents: list[str] = []
        self.agent_selection = self.possible_agents[0]
        # A copy for another process is built from these, and needs no survey of its own.
        rules = {"options": options, "loadouts": loadouts, "max_steps": max_steps, "move_seconds": move_seconds}
        looks = {"may_wait": may_wait, "prepare_view": prepare_view, "encoding": encoding, "render_mode": render_mode}
        EzPickle.__init__(self, game, players, **rules, **looks)

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: object = None) -> None:
        """PettingZoo's `options` are ignored. The game's are fixed with the spaces."""
        if seed is not None:
            self._seeds.seed(operator.index(seed))
        self._running = Episode(self._setting, self._seeds.getrandbits(64))
        self.agents = list(self.possible_agents)
        self._scores = [0.0] * len(self.agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._skip_agent_selection = None
        self._read_position()

    def step(self, action: int | Action | Sent | None) -> None:
        """A number, or any action that the game accepts, listed or not. A `ValueError` changes nothing."""
        episode, agent = self._episode, self.agent_selection
        if episode.seat is None:
            if not self.agents:
                raise RuntimeError("The episode has ended. Call reset")
            self._was_dead_step(action)
            return
        try:
            if isinstance(action, Action | Mapping):
                self._move(as_sent(action))
            else:
                self._play_number(action)
        except Rejected as refusal:
            raise ValueError(f"{agent} cannot play {action}: {_text_of(self._setting.plugin, refusal)}") from None
        self._cumulative_rewards[agent] = 0.0
        self._read_position()
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        """Before `reset`, PettingZoo's own would end at once without a word."""
        _ = self._episode
        return super().agent_iter(max_iter)

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        seat = self.possible_agents.index(agent)
        mask = np.zeros(self._action_count, np.int8)
        if seat == self._episode.seat:
            mask[list(self._legal)] = 1
            mask[self._wait_number :] = self._episode.can_wait
        seen = self._seen if seat == self._episode.seat else self._prepared(self.view(agent))
        return {"observation": self.encoding.observation(seen, seat), "action_mask": mask}

    def view(self, agent: str) -> Any:
        """The agent's view, as a client would get it."""
        return self._episode.view(self.possible_agents.index(agent))

    def legal_actions(self) -> dict[int, Sent]:
        """By number, those of the agent whose move it is."""
        return deepcopy(self._legal)

    def render(self) -> str | None:
        """The spectators' view, as JSON."""
        text = json.dumps(self._episode.view(None), ensure_ascii=False)
        if self.render_mode != "human":
            return text
        print(text)
        return None

    def close(self) -> None:
        """It holds nothing but memory."""

    @property
    def _episode(self) -> Episode:
        if self._running is None:
            raise RuntimeError("Call reset first")
        return self._running

    def _prepared(self, view: Any) -> Any:
        return view if self._prepare_view is None else self._prepare_view(view)

    def _play_number(self, action: Any) -> None:
        number = None if action is None else operator.index(action)
        if number in self._legal:
            self._move(self._legal[number])
        elif self._may_wait and number == self._wait_number and self._episode.can_wait:
            self._episode.wait()
        else:
            raise ValueError(f"{self.agent_selection} cannot play {action}: it is not in the action_mask")

    def _move(self, sent: Sent) -> None:
        """The action is read as the server reads a client's."""
        try:
            action = msgspec.convert(sent, self._setting.plugin.move_type, str_keys=True)
        except msgspec.ValidationError as error:
            raise ValueError(f"{sent} is no action of {self._setting.plugin.name}: {error}") from None
        self._episode.move(action)

    def _read_position(self) -> None:
        episode, agents = self._episode, self.agents
        before, self._scores = self._scores, episode.scores()
        self.rewards = {agent: self._scores[seat] - before[seat] for seat, agent in enumerate(agents)}
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(agents, episode.seat is None and not episode.truncated)
        self.truncations = dict.fromkeys(agents, episode.truncated)
        self.infos: dict[str, dict[str, object]] = {agent: {} for agent in agents}
        for seat, place in enumerate(episode.engine.result or ()):
            self.infos[agents[seat]] = {"place": place, "rewards": episode.engine.rewards(seat)}
        self.agent_selection = agents[episode.seat or 0]
        self._seen = self._prepared(self.view(self.agent_selection))
        self._legal = self.encoding.numbered(as_sent(list(episode.legal_actions())), self._seen)


def _load(game: type[Game] | str | Path) -> Plugin:
    if isinstance(game, type):
        plugins = [Plugin(game)]
    elif not isinstance(game, str | Path) or not str(game).strip():
        raise ValueError(f"{game!r} is not a game's class, name or path")
    else:
        is_name = isinstance(game, str) and len(Path(game).parts) == 1 and not is_path(game)
        catalogue = discover([], "en", [str(game).strip().lower()]) if is_name else load_path(Path(game))
        for source, cause in catalogue.broken:
            raise ValueError(f"{source} cannot be loaded: {cause}")
        plugins = list(catalogue.plugins.values())
    if len(plugins) > 1:
        raise ValueError(f"{game} has several games. Choose one, as in {game}:{plugins[0].name}")
    if plugins[0].realtime:
        raise ValueError(f"{plugins[0].name} is a realtime game, and this environment is for turn games")
    return plugins[0]


def _read_setting(
    plugin: Plugin,
    players: int | None,
    options: Choice | None,
    loadouts: Sequence[Choice | None],
    move_seconds: float,
    max_steps: int | None,
) -> Setting:
    fewest, most = plugin.game.min_players, plugin.game.max_players
    try:
        stored = plugin.read_options(as_sent(options))
        brought = [plugin.read_loadout(as_sent(loadout)) for loadout in loadouts]
    except Rejected as refusal:
        raise ValueError(_text_of(plugin, refusal)) from None
    if players is None:
        # An open table may open with one player, who then has nobody to play against.
        is_open = choose_policy(plugin, stored, "private", Timing()).open_table
        players = min(most, max(fewest, 2)) if is_open else fewest
    if not fewest <= players <= most:
        raise ValueError(f"{plugin.name} takes {fewest} to {most} players, not {players}")
    if len(brought) > players:
        raise ValueError(f"There are {len(brought)} loadouts for {players} players")
    brought += [None] * (players - len(brought))
    return Setting(plugin, [f"player_{seat}" for seat in range(players)], stored, brought, move_seconds, max_steps)


def _text_of(plugin: Plugin, refusal: Rejected) -> str:
    return plugin.texts.render(refusal.code, refusal.fields, refusal.text)
