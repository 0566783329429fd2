"""Other versions of hold'em, made from the shipped source, so that there is no second copy of the game to keep."""

import importlib
import sys

from tests.support.live import ROOT

SHIPPED = ROOT / "examples/holdem"

LOW_VERSIONS = [("version = 2", "version = 1")]
NO_HOOKS = [("def migrate_", "def _unused_")]
VERSION_1 = [
    *LOW_VERSIONS,
    *NO_HOOKS,
    # Version 2 renames these.
    ("button", "dealer_seat"),
    ("gold", "coins"),
    # It drops `small_blind` and `card_back`, and adds `hand_number` and `best_balance`.
    ("    hand_number: int\n    players", "    small_blind: int\n    players"),
    ("hand_number=0", "small_blind=ctx.options.big_blind // 2"),
    ("state.big_blind // 2", "state.small_blind"),
    ("    state.hand_number += 1\n", ""),
    ("    hand_number: int\n", ""),
    ("state.hand_number,", ""),
    ("best_balance: int = STARTING_GOLD", 'card_back: str = "red"'),
    ("        profile.best_balance = max(profile.best_balance, profile.coins)\n", ""),
]


def write_version(folder, package, replacements):
    """The folder of a project like the shipped one. Its package has another name, so that both can be imported."""
    paths = [SHIPPED / "pyproject.toml", *SHIPPED.glob("gameserver_holdem/*.py")]
    sources = {str(path.relative_to(SHIPPED)): path.read_text() for path in paths}
    for old, new in [*replacements, ("gameserver_holdem", package)]:
        assert any(old in source for source in sources.values()), f"the example no longer has {old!r}"
        sources = {name: source.replace(old, new) for name, source in sources.items()}
    project = folder / package
    (project / package).mkdir(parents=True)
    for name, source in sources.items():
        (project / name.replace("gameserver_holdem", package)).write_text(source)
    return project


def import_version(folder, package, replacements):
    """The game's class."""
    project = str(write_version(folder, package, replacements))
    sys.path.append(project)
    try:
        return importlib.import_module(package).Holdem
    finally:
        sys.path.remove(project)
