"""Writes a game's names, values and docstrings as TypeScript, so that none of them can become code."""

import inspect
import json
import re
from collections.abc import Iterable

import msgspec

# `{}` would take any field.
NO_FIELDS = "{ [key: string]: never }"

_PLAIN_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def literal(value: object) -> str:
    """The JSON of a value is also its type."""
    return json.dumps(msgspec.json.decode(msgspec.json.encode(value)))


def property_name(key: str) -> str:
    return key if _PLAIN_KEY.fullmatch(key) else json.dumps(key)


def type_name(name: str) -> str:
    """Every reserved word is in lower case, so a capital avoids them all."""
    name = re.sub(r"\W", "_", name)
    name = name[:1].upper() + name[1:]
    return name if name.isidentifier() else "Unnamed"


def comment(text: str, indent: str = "") -> str:
    """With its line break. `@` is escaped because the compiler obeys `@ts-ignore` and its like."""
    lines = inspect.cleandoc(text).replace("*/", "*\\/").replace("@", "\\@").splitlines()
    if len(lines) <= 1:
        return "".join(f"{indent}/** {line} */\n" for line in lines)
    body = "".join(f"{indent} * {line}".rstrip() + "\n" for line in lines)
    return f"{indent}/**\n{body}{indent} */\n"


def union(members: Iterable[str]) -> str:
    return " | ".join(dict.fromkeys(members)) or "never"


def array(item: str) -> str:
    return f"({item})[]" if " | " in item or item.startswith("-") else f"{item}[]"
