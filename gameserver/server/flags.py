"""Declares a flag that can also be given as a variable."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., object])


def setting(flag: str, *name: str, **how: Any) -> Callable[[F], F]:
    variable = "GAMESERVER_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *name, envvar=variable, show_envvar=True, show_default=True, **how)
