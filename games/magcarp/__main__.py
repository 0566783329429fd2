"""`python -m games.magcarp`: tools for those who write bots."""

import logging

import click

from games.magcarp.practice.command import practice

main = click.Group("magcarp", [practice], help="Tools for those who write bots for magcarp.")

if __name__ == "__main__":
    # The server's advice for operators does not apply to a run that is thrown away.
    logging.basicConfig(level=logging.ERROR)
    main()
