"""The `gameserver` command."""

import click

from gameserver.tools.serve import serve


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="authoritative-gameserver")
def main() -> None:
    """An authoritative multiplayer game server."""


main.add_command(serve)
