"""Prints the public Python names, the commands, their flags and the variables, as one JSON object.

It is a script of its own, so that any release's interpreter can run it.
"""

import enum
import importlib
import inspect
import json
import os
import re
from importlib.metadata import entry_points
from unittest.mock import patch

from games.kards import Kards
from games.magcarp import Magcarp
from games.skirmish import Skirmish
from gameserver import Context, RealtimeGame, Rejected, TurnGame
from gameserver.client import Client
from gameserver.testing import Table

MODULES = "gameserver", "gameserver.client", "gameserver.testing", "games.gatovid", "games.kards", "games.magcarp"
VARIABLES_OF_GAMES = {
    "GAMESERVER_MAGCARP_WORLD": Magcarp,
    "GAMESERVER_MAGCARP_WORLDS": Magcarp,
    "GAMESERVER_MAGCARP_ROOMS": Magcarp,
    "GAMESERVER_KARDS_CARDS": Kards,
}


def is_plain(value):
    return value is None or type(value) in (bool, int, float, str) or (type(value) in (tuple, dict) and not value)


def signature(function):
    """Each parameter is a list of its name, its kind and, if it has one, its default."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        described = [parameter.name, parameter.kind.name.lower()]
        if parameter.default is not parameter.empty:
            described.append(repr(parameter.default) if is_plain(parameter.default) else "<object>")
        if parameter.name != "self":
            parameters.append(described)
    return {"async": inspect.iscoroutinefunction(function), "parameters": parameters}


def members(path, kind):
    if issubclass(kind, enum.Enum):
        return {f"{path}.{member.name}": {"value": member.value} for member in kind}
    own_classes = [base for base in kind.__mro__ if base.__module__.split(".")[0] in ("gameserver", "games")]
    names = {name for base in own_classes for name in (*vars(base), *inspect.get_annotations(base))}
    found = {path: {"demands": sorted(getattr(kind, "__abstractmethods__", ()))}}
    # Python knows no signature of an exception that keeps the built-in constructor.
    is_plain_error = issubclass(kind, Exception) and not inspect.isfunction(kind.__init__)
    if not getattr(kind, "_is_protocol", False) and not inspect.isabstract(kind) and not is_plain_error:
        found[path] |= signature(kind)
    for name in names:
        if name.startswith("_") and name not in ("__aenter__", "__aexit__"):
            continue
        member = getattr(kind, name, ...)
        if inspect.isroutine(member):
            found[f"{path}.{name}"] = signature(member)
        else:
            is_game_setting = kind in (TurnGame, RealtimeGame) and is_plain(member)
            found[f"{path}.{name}"] = {"value": repr(member)} if is_game_setting else {}
    return found


def exported():
    found = {}
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            path, kind = f"{module.__name__}.{name}", getattr(module, name)
            is_a_game = module.__name__.startswith("games.") and hasattr(kind, "min_players")
            found[path] = {}
            if inspect.isclass(kind) and not is_a_game:
                found |= members(path, kind)
    return found


def attributes():
    """These exist only on instances."""
    table = Table(Skirmish)
    net = table.net(0)
    instances = {
        "gameserver.Context": Context(["Ana"]),
        "gameserver.Rejected": Rejected("code"),
        "gameserver.testing.Table": table,
        "gameserver.client.Client": Client("http://127.0.0.1", "token"),
        "gameserver.client.Netcode": net,
        "gameserver.client.Netcode.stats": net.stats,
        "gameserver.client.Replica": net.replica,
        "gameserver.client.Prediction": net.predict(lambda entity, sent: entity),
        "gameserver.client.Link": net.simulate(),
    }
    return {
        f"{path}.{name}": {}
        for path, instance in instances.items()
        for name in getattr(instance, "__dict__", ())
        if not name.startswith("_")
    }


def installed_games():
    found = {}
    for point in entry_points(group="gameserver.games"):
        found[f"game {point.name}"] = {"value": point.value}
        for language, texts in point.load().texts.items():
            for code, text in texts.items():
                fields = sorted(set(re.findall(r"\{(\w+)\}", text)))
                found[f"game {point.name} text {language} {code}"] = {"offers": fields}
    return found


def variables_of_games():
    """A game that refuses nonsense in a variable has read that variable."""
    found = {}
    for variable, game in VARIABLES_OF_GAMES.items():
        game()
        with patch.dict(os.environ, {variable: "nonsense"}):
            try:
                game()
            except (ValueError, OSError):
                found[f"variable {variable}"] = {}
    return found


def commands(path, command):
    """Help texts and defaults are left out, since they may change."""
    found = {path: {"demands": sorted(parameter.opts[0] for parameter in command.params if parameter.required)}}
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for number in range(len(arguments)):
        found[f"{path} argument {number + 1}"] = {}
    for option in command.params:
        if option in arguments:
            continue
        offers = [*getattr(option.type, "choices", ()), *(["<repeated>"] if option.multiple else [])]
        for flag in (*option.opts, *option.secondary_opts):
            found[f"{path} {flag}"] = {"takes a value": not option.is_flag, "offers": sorted(offers)}
        variables = [option.envvar] if isinstance(option.envvar, str) else option.envvar or ()
        for variable in variables:
            found[f"variable {variable} of {path}"] = {"offers": option.opts}
    for name, below in getattr(command, "commands", {}).items():
        found |= commands(f"{path} {name}", below)
    return found


def main():
    [program] = entry_points(group="console_scripts", name="gameserver")
    found = attributes() | exported() | installed_games() | variables_of_games()
    print(json.dumps(found | commands("command gameserver", program.load())))


if __name__ == "__main__":
    main()
