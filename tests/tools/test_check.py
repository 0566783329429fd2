import inspect
import math
import re
from itertools import cycle

import pytest
from click.testing import CliRunner
from gameserver_blobs import Blobs
from gameserver_chess import Chess
from gameserver_holdem import Holdem
from gameserver_werewolf import Werewolf

from gameserver.game.plugin import Plugin
from gameserver.tools.check.report import report
from gameserver.tools.check.search import search
from gameserver.tools.check.subject import Subject
from gameserver.tools.cli import main
from tests.support.live import NIM, ROOT
from tests.tools import faulty, faulty_realtime, faulty_secrets, faulty_tables

GAMES = vars(faulty) | vars(faulty_realtime) | vars(faulty_secrets) | vars(faulty_tables)


@pytest.fixture(autouse=True)
def shrinking_has_time(monkeypatch):
    """Otherwise the shortest form of a fault would depend on the machine's load."""
    monkeypatch.setattr("gameserver.tools.check.search.SHRINK_SECONDS", math.inf)


def check(*arguments):
    env = {"PYTHONPATH": str(ROOT)}
    return CliRunner().invoke(main, ["check", *map(str, arguments)], env=env, catch_exceptions=False)


def source_of(name):
    return f"{inspect.getfile(GAMES[name])}:{name}"


def checked(plugin, trials, seed=0):
    """The fault, if any, and the report. It plays a number of trials and not for a time, and starts no process."""
    subject = Subject(plugin, plugin.read_options({}))
    counts = [plugin.game.min_players, min(plugin.game.max_players, plugin.game.min_players + 1)]
    findings = search(subject, zip(range(seed, seed + trials), cycle(counts)), 0, None)
    return findings.fault, "\n".join(report(subject, findings, counts))


def where(name, method, key):
    """A pattern for the line of a report that names the method, the line that is marked as wrong, and the key."""
    lines, first = inspect.getsourcelines(GAMES[name])
    [line] = [first + offset for offset, text in enumerate(lines) if text.endswith("# wrong\n")]
    place = re.escape(f"  in {method}, at {inspect.getfile(GAMES[name])}:{line}")
    return rf"\n{place}{f', key {key}' if key else ''}\n"


@pytest.mark.parametrize("game", ["tictactoe", "gatovid", "kards", "magcarp", "skirmish", NIM])
def test_our_games_pass_with_no_warning(game):
    result = check(game, "--seconds", 1)
    assert (result.exit_code, "no fault in" in result.output, "warning" in result.output) == (0, True, False), (
        result.output
    )


@pytest.mark.parametrize("game", [Blobs, Chess, Holdem, Werewolf])
def test_the_examples_pass_with_no_warning(game):
    assert re.fullmatch(rf"{game.name}: no fault in 2 games .*", checked(Plugin(game), 2)[1])


@pytest.mark.parametrize(
    "name",
    [
        *("Sound", "KeysThatAreNotText", "ReturnsItsState", "KeepsCaches", "SendsLargeNumbersThatFit"),
        *("AcceptsMoreThanItLists", "Cancels", "Migrates", "Pickles", "OpenTable", "Rolling", "RefusesExtremes"),
        *("ShowsAllButKnowsYou", "ThrowsADieForShow", "AnswersThePeeker", "CardGame", "OpensAHand", "OpensTheBids"),
        *("LosesACardByChance", "Night", "NeedsALoadout", "LetsBotsPlayForNothing"),
        *("SaysGoodbye", "OpensTheLeaversSecret", "DealsToNewcomers", "StoresItsAnswers", "DealsWhatFitsItsAnswers"),
    ],
)
def test_an_innocent_game_passes_with_no_warning(name):
    trials = 2 if issubclass(GAMES[name], faulty_tables.OpenTable) else 6
    assert re.fullmatch(rf"faulty: no fault in {trials} games .*", checked(Plugin(GAMES[name]), trials)[1])


FAULTS = [
    # Exceptions and wrong answers
    ("Raises", "exception: ZeroDivisionError", "apply", ""),
    ("MissesAKey", "exception: KeyError", "view", "stones"),
    ("RaisesInALibrary", "exception: IndexError", "bot", ""),
    ("RaisesAnErrorFromItself", "exception: OverflowError: too far", "setup", ""),
    ("Exits", "exception: SystemExit", "apply", ""),
    ("SettleRaises", "exception: AttributeError", "settle", ""),
    ("AnytimeRaises", "exception: AttributeError", "apply", ""),
    ("RefusesInApply", "exception: apply raised Rejected.*only validate may refuse", "apply", ""),
    ("ToActGivesANumber", r"broken contract: to_act gave \d, not a list of seats", "to_act", ""),
    ("ToActGivesNames", r"broken contract: to_act gave \['Player 1'\], not a list of seats", "to_act", ""),
    ("LegalActionsForgetsToReturn", "broken contract: legal_actions gave None, not a list", "legal_actions", ""),
    ("ViewGivesAList", "broken contract: view gave list, not a dict or a Struct", "view", ""),
    ("ViewIsNotJson", "broken contract: a view is not JSON", "view", r"pile\.top"),
    ("SetupForgetsToReturn", "broken contract: setup gave None", "setup", ""),
    ("RewardsAreText", "broken contract: rewards gave {'coins': 'many'}", "rewards", "coins"),
    ("BotForgetsToReturn", "legal action refused: bot gave None", "bot", ""),
    ("WrongSignature", "exception: TypeError", "on_timeout", ""),
    ("Stuck", "no legal action: seat . is to act", "legal_actions", ""),
    ("BadResult", r"malformed result: result gave \[0, 1\]", "result", ""),
    ("BadLeave", r"no legal action: after seat . leaves .* to_act gave \[7\]", "to_act", ""),
    ("ResampleForgetsToReturn", "broken contract: resample gave None", "resample", ""),
    ("CoreKey", "broken contract: the view key 'players' belongs to the core", "view", "players"),
    ("AsyncApply", "broken contract: apply is async", "apply", ""),
    ("HiddenCoroutine", "broken contract: validate gave a coroutine", "validate", ""),
    # Refusals
    ("RefusesALegalAction", r"legal action refused: legal_actions gave Take\(count=3\)", "validate", "too_many"),
    ("ValidateReturnsFalse", "broken contract: validate returned False", "validate", ""),
    ("ValidateReturnsItsRefusal", "broken contract: validate returned Rejected", "validate", ""),
    ("CheckOptionsReturnsFalse", "broken contract: check_options returned False", "check_options", ""),
    ("ValidateLetsTooMuchThrough", "validate lets it through: .*Take.*apply fails: IndexError", "apply", "count"),
    # The state
    ("ValidateWrites", "changes the state: validate must only read it", "validate", "notes"),
    ("ViewWrites", "changes the state: view must only read it", "view", r"secrets\[\d\]"),
    ("ToActWritesOnce", "changes the state: to_act must only read it", "to_act", "notes"),
    ("ReturnsANewState", "broken contract: apply returned a new state", "apply", "stones"),
    ("SettleReturnsANewProfile", "broken contract: settle returned a new profile", "settle", "wins"),
    ("WrongType", "does not survive storing: Expected `float`", "apply", r"notes\[0\]"),
    ("WrongTypeInADict", "does not survive storing: Expected `float`", "apply", r"by_seat\[1\]"),
    ("TooWideToStore", "does not survive storing", "apply", r"by_seat\[1\]"),
    ("Shared", "does not survive storing: .*share one object", "apply", "more"),
    ("Infinite", "non-finite number: the state", "apply", r"notes\[0\]"),
    ("CountsOnSelf", "state on self: apply changes self.moves", "apply", "moves"),
    ("ShowsWhatIsOnSelf", "state on self: apply changes self.started", "apply", "started"),
    ("PlaysBySelf", "state on self: apply changes self.taken", "apply", "taken"),
    ("KeepsAListOnItsClass", "state on self: apply changes self.history", "apply", "history"),
    ("DealsOntoSelf", "state on self: setup changes self.hands", "setup", r"hands\[0\]"),
    # Chance, time and numbers
    ("GlobalRandom", "not deterministic: it draws from the random module", "apply", ""),
    ("Clock", "not deterministic: the same seed", "apply", r"notes\[0\]"),
    ("TimeoutChance", "not deterministic: on_timeout", "on_timeout", ""),
    ("LargeIntegerInAView", "integer too large: a view has -9007199254740993", "view", r"piles\[1\]\.id"),
    ("LargeIntegerInAnEvent", "integer too large: an event", "apply", r"took\.hash"),
    ("LargeIntegerInRawJson", "integer too large: a view", "view", r"deck\.id"),
    ("LargeIntegerInATimeoutsEvent", "integer too large: an event", "on_timeout", r"took\.hash"),
    ("LargeIntegerInPlayerInfo", "integer too large: a player's info", "player_info", "id"),
    ("LargeIntegerInAWinnersInfo", "integer too large: a player's info", "player_info", "badges"),
    ("LargeIntegerInAReward", "integer too large: a reward", "rewards", "coins"),
    ("LargeIntegerInAnAction", "integer too large: a list of legal actions", "legal_actions", r"\[0\]\.count"),
    # Leaks
    ("LeakyView", "leak: .*'table.total' changes in its view", "view", r"table\.total"),
    ("LeakyActions", "leak: .*its legal actions change", "legal_actions", ""),
    ("LeakyTurn", "leak: .*to_act changes from .*secret_turns", "to_act", ""),
    ("SecretTurnsInPrivateRoomsOnly", "leak: .*to_act changes from", "to_act", ""),
    ("LeakyDeadline", "leak: .*the deadline of seat . changes", "turn_deadline", ""),
    ("LeakyTurnNumber", "leak: .*starts the deadline again", "turn_number", ""),
    ("LeakyRefusal", "leak: .*the refusal of .* changes from 'Not with", "validate", "no"),
    ("LeakyRefusalField", "leak: .*the refusal of", "validate", r"no\.best"),
    ("LeakyAudience", "leak: .*whether everybody hears seat", "chat_audience", ""),
    ("LeakyHint", "leak: the line 'hint' tells seat . of secrets", "apply", r"hint\.total"),
    ("AnnouncesTheDeal", "leak: the event 'dealt' tells seat . of secrets", "setup", r"dealt\.secrets\[\d\]"),
    ("AnnouncesTheNewDice", "leak: the event 'rolled' tells seat . of secrets", "apply", r"rolled\[\d\]"),
    ("TellsEverySeat", "leak: the line 'psst'", "apply", r"psst\.secret"),
    ("ShowsTheDrawnCard", "leak: the event 'drew'", "apply", r"drew\.card"),
    ("WritesTheDrawnCard", "leak: the line 'Player . draws the", "apply", r"Player . draws the \d+"),
    ("SaysTheBid", "leak: the line 'has_bid' tells seat . of bids", "apply", r"has_bid\.amount"),
    ("NamesTheWolf", "leak: the line 'howl' tells seat . of roles", "apply", r"howl\.player"),
    ("NamesWhoActsAtNight", "leak: the event 'acted' tells seat . of roles", "apply", r"acted\.seat"),
    ("IntroducesTheWolf", "leak: the line 'beware' tells seat . of roles", "setup", r"beware\.player"),
    ("LeaksWhenLate", "leak: the line 'took' tells seat . of secrets", "on_timeout", r"took\.secret"),
    ("LeaksAtAnyTime", "leak: the line 'sighs' tells seat . of secrets", "apply", r"sighs\.secret"),
    ("TellsTheLeaversSecret", "leak: the line 'left' tells seat . of secrets", "on_leave", r"left\.secret"),
    ("TellsASecretAsATableIsLeft", "leak: the event 'left' tells seat . of secrets", "on_leave", r"left\.secret"),
    ("TellsTheNewcomersSecret", "leak: the event 'joined' tells seat . of secrets", "on_join", r"joined\.secret"),
    ("TellsAnOldSecretOnAJoin", "leak: the line 'joined' tells seat . of secrets", "on_join", r"joined\.secret"),
    ("TellsOnlyTheNewcomerSomethingNew", "leak: the line 'joined' tells seat", "on_join", r"joined\.secret"),
    ("ForgetsItsAnswers", "leak: the line '(hit|miss)' .* of ships.*a field of its own", "apply", "(hit|miss)"),
    ("AnswersTooMuch", "leak: the event 'splash' tells seat . of ships", "apply", r"splash\.distance"),
    # Clocks, tables, stakes and formats
    ("ForgetsThePot", "stakes do not add up: after apply, stake_value gives", "stake_value", ""),
    ("TakesNothing", "stakes do not add up: take_stake gave 40, and took nothing", "take_stake", ""),
    ("ReturnsDouble", "stakes do not add up: .*return_stake put 80 back", "return_stake", "gold"),
    ("ReturnsTheBuyIn", "stakes do not add up: .*the same back for 0 as for 40", "return_stake", "gold"),
    ("NegativeValue", "broken contract: stake_value gave -1", "stake_value", ""),
    ("FailsOnAReturn", "exception: AssertionError", "on_join", ""),
    ("FailsOnANewcomer", "exception: IndexError", "on_join", ""),
    ("AlarmStandsStill", "broken contract: after on_alarm at 10.0, next_alarm gave 10.0", "next_alarm", ""),
    ("DeadlineIsText", "broken contract: turn_deadline gave 'soon'", "turn_deadline", ""),
    ("BadPublicPolicy", "broken contract: room_policy gave max_timeouts=0", "room_policy", "max_timeouts"),
    ("BadAudience", "broken contract: chat_audience has the audience", "chat_audience", ""),
    ("ForgetsThatBotsHaveNoProfile", "exception: AttributeError", "apply", ""),
    ("MigrationForgetsToReturn", "broken contract: migrate_state gave None", "migrate_state", ""),
    ("ProfileMigrationForgetsToReturn", "broken contract: migrate_profile gave None", "migrate_profile", ""),
    ("DumpLeavesSomethingOut", "does not survive storing: .*leave something out", "dump", r"view\.seat 0\.taken"),
    ("LoadRaises", "exception: UnicodeDecodeError", "load", ""),
    ("ViewEmptiesALibraryObject", "changes the state: view", "view", ""),
    # Realtime
    ("StepRaises", "exception: ZeroDivisionError.*at tick", "step", ""),
    ("ReadsASilentSeat", r"silent seat: step reads inputs\[\d\]", "step", r"inputs\[\d\]"),
    ("Overflows", r"exception: OverflowError.*sent dx=-?1e\+", "step", "dx"),
    ("ReachesInfinity", r"non-finite number: the state.*sent dx=-?1e\+", "step", r"balls\.\d\.x"),
    ("OutgrowsAnInteger", r"does not survive storing: .*sent dx=-?\d{16}", "step", "cells.*"),
    ("StepReturnsANewState", "broken contract: step returned a new state", "step", r"balls\.0"),
    ("RefusesByReturning", "broken contract: validate returned False", "validate", ""),
    ("TicksOnSelf", "state on self: step changes self.ticks", "step", "ticks"),
    ("NanEntity", "non-finite number: an entity", "entities", r"1\.size"),
    ("LargeIntegerInAnEntity", "integer too large: an entity", "entities", r"1\.owner"),
    ("LargeIntegerInATicksEvent", "integer too large: an event", "step", r"ate\[0\]"),
    ("EntitiesAreAList", "broken contract: entities gave .* not a dict", "entities", ""),
    ("SightWrites", "changes the state: visible_area must", "visible_area", r"balls\.0\.y"),
    ("BadCircle", "broken contract: visible_area gave", "visible_area", ""),
    ("FailsOnALateJoin", "exception: ZeroDivisionError", "on_join", ""),
    ("Slow", "slower than its tick: step took", "step", ""),
]


@pytest.mark.parametrize(("name", "cause", "method", "key"), FAULTS, ids=[fault[0] for fault in FAULTS])
def test_each_fault_is_named_with_its_method_line_and_key(name, cause, method, key):
    fault, text = checked(Plugin(GAMES[name]), 30)
    assert fault is not None and re.search(f"faulty: {cause}.*{where(name, method, key)}", text), text


@pytest.mark.parametrize(
    ("name", "cause", "method", "key"),
    [
        ("ValidateRaises", "validate raises on Take.*IndexError", "validate", ""),
        ("TellsTheWrongSeat", "the line 'yours' tells seat . of secrets", "apply", r"yours\.secret"),
        ("IdleResample", "resample never changed anything", "resample", ""),
        ("NoResample", r"seat . cannot see secrets\[.\], and the game has no resample", "view", r"secrets\[.\]"),
        ("HidesOnlyChoices", r"seat . cannot see bids\[.\], and the game has no resample", "view", r"bids\[.\]"),
        ("NewAccountsCannotPay", "take_stake refuses .*You need 40 gold.*numbers at 1,000,000", "take_stake", ""),
        ("LetsBotsPlayForChips", "take_stake gave 40 in a room that allows bots.*bots=False", "room_policy", "bots"),
        ("NobodyCanPay", "take_stake refuses .*No game could be played.*--profile", "take_stake", ""),
    ],
)
def test_each_warning_is_named_and_is_no_fault(name, cause, method, key):
    fault, text = checked(Plugin(GAMES[name]), 1 if "Pay" in name else 6)
    assert fault is None and re.search(f"faulty: warning: {cause}.*{where(name, method, key)}", text), text


def test_a_game_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr("gameserver.tools.check.turns.MAX_ACTIONS", 250)
    text = checked(Plugin(faulty.Endless), 1)[1]
    assert re.search(f"never ends: there is no result after 250 actions{where('Endless', 'result', '')}", text), text
    assert text.endswith("and 220 more")


def test_a_method_that_hangs_is_interrupted(monkeypatch):
    monkeypatch.setattr("gameserver.tools.check.faults.HANG_SECONDS", 1)
    text = checked(Plugin(faulty.Hangs), 1)[1]
    assert re.search(f"never ends: a method has not returned in 1 s{where('Hangs', 'apply', '')}", text), text


@pytest.mark.parametrize("name", ["CoarseClock", "Hour", "SetOrder"])
def test_a_game_that_plays_differently_in_another_process_is_found(name):
    result = check(source_of(name), "--seconds", 0.1)
    pattern = rf"not deterministic: another process.*{where(name, 'apply', 'notes.0.')}(?s:.*)takes 1 actions"
    assert result.exit_code == 1 and re.search(pattern, result.output), result.output


def test_a_fault_is_shown_in_its_shortest_form():
    text = checked(Plugin(faulty.Raises), 10)[1]
    assert re.search(r"--players 3\n.*takes 1 actions\n  seat 0: Take\(count=2\)$", text), text


def test_the_shortest_form_keeps_the_time_and_the_returns_that_it_needs():
    text = checked(Plugin(faulty_tables.FailsOnAReturn), 10)[1]
    assert "teams=[0, 1], profiles=[Purse(gold=60, buy_ins=1), Purse(gold=60, buy_ins=1)], stakes=[40, 40])" in text
    steps = sorted(re.sub(r"at \S+ s, |seat \d ", "", line.strip()) for line in text.split("actions\n")[1].splitlines())
    assert steps == ["leaves", "returns", "time is up"], text


@pytest.mark.parametrize("name", ["Raises", "FailsOnAReturn"])
def test_the_printed_seed_meets_the_fault_again(name):
    first = check(source_of(name), "--seed", 3)
    again = check(source_of(name), *re.search("add (.*)", first.output)[1].split())
    assert (first.exit_code, again.output) == (1, first.output)


def test_a_warning_leaves_the_exit_status_alone_and_a_profile_can_be_given(monkeypatch):
    monkeypatch.setattr("gameserver.tools.check.search.REPLAYED", 0)
    flags = source_of("NewAccountsCannotPay"), "--seconds", 0, "--players", 2
    warned, paid = check(*flags), check(*flags, "--profile", '{"gold": 50}')
    assert (warned.exit_code, "warning" in warned.output, "no fault" in warned.output) == (0, True, True)
    assert (paid.exit_code, "warning" in paid.output, "no fault" in paid.output) == (0, False, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chess"], "Installed: gatovid"),
        (["missing.py"], "no such file"),
        ([source_of("CoreTag")], "the action tag 'chat' is an event of the core"),
        (["kards", "--players", 3], "takes 2 to 2"),
        (["skirmish", "--options", '{"kils": 1}'], "no option 'kils'"),
        (["skirmish", "--options", "["], "JSON object"),
        (["gatovid", "--profile", '{"gold": 1}'], "has no field 'gold'"),
        (["gatovid", "--profile", '{"coins": "many"}'], "Expected `int`"),
    ],
)
def test_a_bad_request_is_named(arguments, cause):
    result = check(*arguments)
    assert result.exit_code and cause in result.output
