"""Takes stakes and gives them back as the server does, and checks that no chip is made or lost on the way."""

from gameserver.engine.base import Engine
from gameserver.game.plugin import Plugin
from gameserver.game.policy import Policy
from gameserver.rooms.stakes import checked_amount
from gameserver.tools.check.faults import Fault, GameWarning
from gameserver.tools.check.subject import Subject
from gameserver.tools.check.trees import differences, plain, value_at

_KIND = "stakes do not add up"


def take(subject: Subject, before: bytes | None, loadout: bytes | None) -> tuple[int, bytes]:
    """The amount and the profile afterwards. Raises `Rejected`."""
    plugin = subject.plugin
    profile = plugin.profile(before)
    given = plugin.game.take_stake(profile, plugin.options(subject.options), plugin.loadout(loadout))
    amount, after = checked_amount(given, "take_stake"), plugin.profiles.write(profile, before)
    if amount:
        _check_way_back(plugin, before, after, amount)
    return amount, after


def give_back(plugin: Plugin, before: bytes | None, amount: int) -> bytes:
    profile = plugin.profile(before)
    plugin.game.return_stake(profile, amount)
    return plugin.profiles.write(profile, before)


def value_of(engine: Engine, seat: int, stake: int) -> int:
    if not engine.plugin.overrides("stake_value"):
        return stake
    return checked_amount(engine.plugin.game.stake_value(engine.state, seat), "stake_value")


def warn_of_bots(subject: Subject, policy: Policy, stake: int) -> None:
    """Without `stake_value` each player gets back their own stake, so nothing can be won from a bot."""
    if stake and policy.bots and subject.plugin.overrides("stake_value"):
        text = (
            f"take_stake gave {stake:,} in a room that allows bots. A bot has no stake, so chips that are won from one "
            "are made from nothing. Have room_policy give bots=False wherever the stake is not 0"
        )
        subject.warn("stakes with bots", GameWarning(text, "room_policy", ("bots",)))


def _check_way_back(plugin: Plugin, before: bytes | None, after: bytes, amount: int) -> None:
    """A profile may also count its buy-ins, so only the numbers that have fallen must come back."""
    at_first, paid = plain(plugin.profile(before)), plain(plugin.profile(after))
    if paid == at_first:
        raise Fault(_KIND, f"take_stake gave {amount:,}, and took nothing out of the profile", "take_stake")
    fallen = [path for path, old, new in differences(at_first, paid) if type(old) is type(new) is int and new < old]
    if not fallen:
        return
    repaid = plain(plugin.profile(give_back(plugin, after, amount)))
    had, kept, has = (sum(value_at(tree, path) or 0 for path in fallen) for tree in (at_first, paid, repaid))
    if has != had:
        cause = (
            f"take_stake gave {amount:,} and took {had - kept:,}. For that amount, return_stake put {has - kept:,} back"
        )
        raise Fault(_KIND, cause, "return_stake" if had - kept == amount else "take_stake", key=fallen[0])
    if give_back(plugin, after, 0) == give_back(plugin, after, amount):
        raise Fault(_KIND, f"return_stake puts the same back for 0 as for {amount:,}", "return_stake", key=fallen[0])
