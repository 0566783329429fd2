"""Prints pip constraints that hold each dependency at the lowest version that pyproject.toml allows.

The tools that run the tests keep the versions in constraints.txt. Indirect dependencies are left to pip, because an
old release may not accept the ones that constraints.txt names.
"""

import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def name_of(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0].lower().replace("_", "-")


def lowest_version(requirement: str) -> str:
    bound = re.search(r">=\s*([\w.]+)", requirement.partition(";")[0])
    if bound is None:
        sys.exit(f"pyproject.toml gives no lower bound for {requirement}")
    return bound[1]


def main() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    tools = {name_of(requirement) for requirement in extras.pop("dev")}
    for requirements in project["dependencies"], *extras.values():
        for requirement in requirements:
            print(f"{name_of(requirement)}=={lowest_version(requirement)}")
    for pin in (ROOT / "constraints.txt").read_text().splitlines():
        if name_of(pin) in tools:
            print(pin)


if __name__ == "__main__":
    main()
