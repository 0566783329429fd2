import logging
from functools import cached_property

import pytest

from games.skirmish import Skirmish
from gameserver.game.advice import advise
from gameserver.game.plugin import Plugin
from gameserver.runtime.plugins import Catalogue, discover
from gameserver.runtime.settings import Settings
from gameserver.server.server import report_on_games
from gameserver.tools.check.report import report
from gameserver.tools.check.search import search
from gameserver.tools.check.subject import Subject
from tests.support.nim import Nim
from tests.support.race import Race


def nothing(*_, **__):
    pass


async def later(*_):
    pass


def yields(*_):
    yield


def advice_for(base, **members):
    """The class is made in a module of its own, so that no other code counts as the game's."""
    return advise(Plugin(type("Game", (base,), {"__module__": "nowhere", **members})))


@pytest.mark.parametrize(
    ("base", "member", "value", "text"),
    [
        (Nim, "on_timout", nothing, "on_timout is never called: did you mean on_timeout?"),
        (Nim, "legal_action", nothing, "legal_action is never called: did you mean legal_actions?"),
        (Nim, "onLeave", nothing, "onLeave is never called: did you mean on_leave?"),
        (Nim, "turn_secs", 5, "turn_secs is never read: did you mean turn_seconds?"),
        (Nim, "option_type", int, "option_type is never read: did you mean options_type?"),
        (Race, "visibile", nothing, "visibile is never called: did you mean visible?"),
        (Race, "turn_seconds", 5, "turn_seconds is never read, since only a TurnGame has it"),
        (Race, "on_timeout", nothing, "on_timeout is never called, since only a TurnGame has it"),
        (Nim, "visible_area", nothing, "visible_area is never called, since only a RealtimeGame has it"),
        (Skirmish, "on_start", nothing, "on_start is never called, since it is no hook: did you mean one of on_join"),
        (Nim, "on_join", nothing, "on_join is never called, since only an open table does that"),
        (Nim, "stake_value", nothing, "stake_value is never called, since the game has no take_stake"),
        (Nim, "migrate_state", nothing, "migrate_state is never called, since version is still 1"),
        (Nim, "migrate_profile", nothing, "migrate_profile is never called, since profile_version is still 1"),
        (Race, "check_loadout", nothing, "check_loadout is never called, since the game has no loadout_type"),
        (Nim, "on_alarm", nothing, "on_alarm is never called, since it counts only together with next_alarm"),
        (Nim, "bot", lambda self, state: None, "bot can never be called, since the server calls it as bot(state, "),
    ],
)
def test_a_member_that_is_never_used_is_named(base, member, value, text):
    [advice] = advice_for(base, **{member: value})
    assert (advice.member, advice.text[: len(text)], advice.is_fault) == (member, text, False)


@pytest.mark.parametrize(
    ("member", "value", "text"),
    [("on_leave", later, "on_leave is async"), ("routes", later, "routes is async"), ("apply", yields, "has a yield")],
)
def test_a_hook_whose_body_would_never_run_is_a_fault(member, value, text):
    [advice] = advice_for(Nim, **{member: value})
    assert (advice.member, text in advice.text, advice.is_fault) == (member, True, True)


def deal_again(game):
    return game.resampled()


class Helpful(Nim):
    """Each of its members looks like a mistake, and is used or is no near miss."""

    round_seconds = 5
    colour = "red"

    def step(self):
        return self.round_seconds

    def visible(self):
        return [self.step() for _ in range(2)]

    @cached_property
    def shown(self):
        return self.visible(), self.on_join(None, 0, None)

    def on_join(self, state, seat, ctx):
        pass

    def on_pass(self):
        pass

    handlers = (on_pass,)

    def resampled(self):
        pass

    def view(self, state, seat):
        return {}

    def views(self):
        pass

    def score(self):
        pass

    def _on_timout(self):
        pass

    def to_act(self, state):
        yield state.turn

    async def fetch(self):
        pass


def test_a_games_own_helpers_get_no_warning():
    assert advise(Plugin(Helpful)) == []


def test_our_games_get_no_warning():
    plugins = discover([], "en").plugins
    assert len(plugins) >= 5 and [advice for plugin in plugins.values() for advice in advise(plugin)] == []


class Misspelt(Nim):
    turn_secs = 5

    def __init__(self):
        self.max_room = 3


def test_serve_warns_as_it_loads_a_game(caplog):
    report_on_games(Settings(), Catalogue({"nim": Plugin(Misspelt)}), "nim")
    assert [(record.levelno, record.getMessage()) for record in caplog.records] == [
        (logging.WARNING, "In the game nim, turn_secs is never read: did you mean turn_seconds?"),
        (logging.WARNING, "In the game nim, max_room is never read: did you mean max_rooms?"),
    ]


def test_check_warns_of_the_same_with_the_lines():
    subject = Subject(Plugin(Misspelt), b"{}")
    findings = search(subject, [(0, 2)], 0, None)
    lines = list(report(subject, findings, [2]))
    assert findings.fault is None and lines[0] == "nim: warning: turn_secs is never read: did you mean turn_seconds?"
    assert lines[1].startswith(f"  in turn_secs, at {__file__}:")
    assert (lines[2], lines[5]) == ("    turn_secs = 5", "    self.max_room = 3")
