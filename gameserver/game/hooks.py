"""Which optional methods of the contract a game has its own version of."""

import inspect

from gameserver.game.base import Game
from gameserver.game.turns import TurnGame

# A game that was written before these were hooks may use their names for methods of its own.
_LATER_HOOKS = frozenset(
    [
        *("room_policy", "chat_audience", "take_stake", "stake_value", "return_stake"),
        *("migrate_state", "migrate_profile", "turn_deadline", "next_alarm", "on_alarm", "visible_area"),
        *("spectator_delay", "live_entities"),
    ]
)
_LATER_TURN_HOOKS = _LATER_HOOKS | {"on_join", "dump", "load"}

# Each of these counts only with the other.
_PAIRS = [("next_alarm", "on_alarm"), ("dump", "load"), ("take_stake", "return_stake")]


def hook_names(contract: type[Game]) -> list[str]:
    """All methods of the contract, whether optional or not."""
    return [name for name, _ in inspect.getmembers(contract, inspect.isfunction) if not name.startswith("_")]


def find_hooks(game: Game, contract: type[Game]) -> tuple[frozenset[str], list[str]]:
    """The hooks that the core is to call, and a warning for each method that only has a hook's name."""
    later = _LATER_TURN_HOOKS if contract is TurnGame else _LATER_HOOKS
    own = {name for name in hook_names(contract) if getattr(type(game), name) is not getattr(contract, name)}
    warnings = []
    for name in sorted(own & later):
        if (wanted := signature_problem(game, contract, name)) is not None:
            own.remove(name)
            warnings.append(f"{name} is never called, since the hook of that name is {wanted}")
    for pair in _PAIRS:
        for name, partner in (pair, pair[::-1]):
            if name in own & later and partner not in own:
                own.remove(name)
                warnings.append(f"{name} is never called, since it counts only together with {partner}")
    return frozenset(own), warnings


def signature_problem(game: Game, contract: type[Game], name: str) -> str | None:
    """How the core calls this hook, as in `view(state, seat)`, if the game's cannot be called so."""
    parameters = list(inspect.signature(getattr(contract, name)).parameters.values())[1:]
    if _accepts(getattr(game, name), parameters):
        return None
    return f"{name}{inspect.Signature([each.replace(annotation=each.empty) for each in parameters])}"


def _accepts(method: object, parameters: list[inspect.Parameter]) -> bool:
    """Whether it can be called as the core calls a hook with these parameters."""
    by_position = [None for each in parameters if each.kind is not each.KEYWORD_ONLY]
    by_name = {each.name: None for each in parameters if each.kind is each.KEYWORD_ONLY}
    if not callable(method):
        return False
    try:
        inspect.signature(method).bind(*by_position, **by_name)
    except (TypeError, ValueError):
        return False
    return True
