"""The `gameserver` command."""

import gc
from collections.abc import Iterator, Mapping
from importlib import import_module

import click

# The module of each subcommand, under `gameserver.tools`.
_MODULES = {
    "check": "check.command",
    "db": "db",
    "duel": "duel",
    "games": "scaffold",
    "load": "load",
    "new": "scaffold",
    "replay": "replay",
    "serve": "serve",
    "types": "typescript.command",
}


class _LazyCommands(Mapping[str, click.Command]):
    """Imports only the subcommand that is run. Importing them all takes about a second."""

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)

    def __getitem__(self, name: str) -> click.Command:
        module_name = f"gameserver.tools.{_MODULES[name]}"
        # What an import makes lives as long as the process, so collecting garbage among it only costs time.
        gc.disable()
        try:
            module = import_module(module_name)
        finally:
            gc.freeze()
            gc.enable()
        command: click.Command = getattr(module, name)
        return command


@click.group(
    commands=_LazyCommands(), context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120}
)
@click.version_option(package_name="authoritative-gameserver")
def main() -> None:
    """An authoritative multiplayer game server."""
