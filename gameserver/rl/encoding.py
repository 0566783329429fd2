"""What the numbers of an environment mean. A survey of random matches works that out."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from gameserver.rl.action_numbers import ActionNumbers, ActionSurvey, Sent, by_places
from gameserver.rl.columns import Columns, View, choose_columns
from gameserver.rl.episode import Episode, Setting, as_sent

SURVEY_STEPS = 5000
_LONGEST_MATCH = 1000  # steps
_SAMPLED_VIEWS = 1000


class Encoding(msgspec.Struct):
    """Keep it with a trained model, which is of no use under other numbers."""

    game: str
    players: int
    _actions: ActionNumbers = msgspec.field(name="actions")
    _columns: Columns = msgspec.field(name="columns")

    @property
    def action_names(self) -> list[str]:
        return self._actions.names

    @property
    def column_names(self) -> list[str]:
        return [*(f"you are seat {seat}" for seat in range(self.players)), *self._columns.names]

    def observation(self, view: Any, seat: int) -> NDArray[np.float32]:
        """From the seat's view, or from what `prepare_view` makes of it."""
        return np.concatenate([np.arange(self.players) == seat, self._columns.row(_plain(view))], dtype=np.float32)

    def numbered(self, actions: Sequence[Sent], view: Any) -> dict[int, Sent]:
        """A seat's legal actions, as a client gets them, by their numbers."""
        numbers = self._actions.numbers_of(by_places(actions, self._columns.reading.places_of_ids(_plain(view))))
        return {number: actions[index] for number, index in numbers.items()}

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(msgspec.json.encode(self))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            return msgspec.json.decode(Path(path).read_text("utf-8-sig"), type=cls)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise ValueError(f"{path} is not a saved encoding: {error}") from None


def survey(setting: Setting, steps: int, fewest_spare: int, prepare: Callable[[Any], Any]) -> Encoding:
    """Its seed is fixed, so the same rules and arguments give the same encoding in every process."""
    random, actions = Random(0), ActionSurvey(setting.plugin)
    views: defaultdict[Episode, list[View]] = defaultdict(list)
    for episode, legal in _random_play(setting, steps):
        actions.add(legal)
        if not views or random.random() < _SAMPLED_VIEWS / steps:
            seat = random.randrange(len(setting.names)) if episode.seat is None else episode.seat
            views[episode].append(_plain(prepare(episode.view(seat))))
    columns = choose_columns(list(views.values()))
    if columns.reading.ids:
        # Only now is it known which texts are ids, so the actions are counted again.
        actions = ActionSurvey(setting.plugin)
        for episode, legal in _random_play(setting, steps):
            if legal:
                view = _plain(prepare(episode.view(episode.seat)))
                actions.add(by_places(legal, columns.reading.places_of_ids(view)))
    return Encoding(setting.plugin.name, len(setting.names), actions.numbers(fewest_spare), columns)


def _plain(view: Any) -> View:
    """Training and play on a server both come through here, so a tuple or an array reads the same in each."""
    plain = as_sent(view)
    return plain if isinstance(plain, dict) else {"view": plain}


def _random_play(setting: Setting, steps: int) -> Iterator[tuple[Episode, Sequence[Sent]]]:
    """Each position with its legal actions. The end of a match has none."""
    setting = setting._replace(max_steps=min(setting.max_steps or _LONGEST_MATCH, _LONGEST_MATCH))
    random, episode = Random(1), Episode(setting, 0)
    for _ in range(steps):
        legal = episode.legal_actions()
        yield episode, as_sent(list(legal))
        if episode.seat is None:
            episode = Episode(setting, random.getrandbits(64))
        else:
            episode.move(random.choice(legal))
