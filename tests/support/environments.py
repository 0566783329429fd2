"""Virtual environments that borrow packages from the tests' own, which is far cheaper than installing them again."""

import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def needed_for(requirements):
    """The names of the installed distributions that these requirements bring, directly or through one another."""
    found, waiting = set(), [(line, "") for line in requirements]
    while waiting:
        line, asked_extra = waiting.pop()
        requirement = Requirement(line)
        if requirement.marker and not requirement.marker.evaluate({"extra": asked_extra}):
            continue
        name = canonicalize_name(requirement.name)
        for extra in "", *requirement.extras:
            if (name, extra) not in found:
                found.add((name, extra))
                waiting += [(each, extra) for each in distribution(name).requires or ()]
    return {name for name, _ in found}


def environment(folder, requirements):
    """The Python of a new environment, which has what the requirements bring and nothing else."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for name in needed_for(requirements):
        installed = distribution(name)
        for entry in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            (packages / entry).symlink_to(installed.locate_file(entry))
    return folder / "bin/python"
