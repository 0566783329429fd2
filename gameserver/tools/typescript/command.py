"""`gameserver types`: a game's types, for the JavaScript client."""

import sys
from collections import abc
from contextlib import redirect_stdout
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click

from gameserver.game.plugin import Plugin
from gameserver.tools.choice import one_game_of
from gameserver.tools.typescript import syntax
from gameserver.tools.typescript.declarations import Declarations, Use, bare
from gameserver.tools.typescript.hints import Unresolved, alias_value, class_of, is_alias, return_hint
from gameserver.tools.typescript.records import Field, is_record, read_record

_GONE_AS_NULL = """\
/** A field that an entity had, and has no longer, stays as null. */
type GoneAsNull<E> = { [K in keyof E]: undefined extends E[K] ? E[K] | null : E[K] };
"""


@click.command()
@click.argument("game")
def types(game: str) -> None:
    """Print TypeScript types for a game's view, actions, options, loadout, entities and input.

    GAME is a name, a path, or PATH:Class. What its annotations leave open is `unknown`, with a note on standard error.
    """
    # What a game prints as it is imported must not end up among the types.
    with redirect_stdout(sys.stderr):
        text, notes = typescript_of(one_game_of(game))
    click.echo(text.encode(errors="backslashreplace"), nl=False)
    for note in notes:
        click.echo(note, err=True)


def typescript_of(plugin: Plugin) -> tuple[str, list[str]]:
    """The text of a module, and the notes on what is `unknown` in it."""
    game, declarations = plugin.game, Declarations(["Game", "GoneAsNull"])
    helpers = []

    def member(key: str, hint: Any, *, sent: bool = False) -> str:
        return declarations.member(Field(key, hint, is_optional=False), f"the {key}", sent=sent)

    def object_member(key: str, hint: Any, wrapper: str = "{}") -> str:
        """For a view or an entity, which is an object even where nothing more is known."""
        use = Use(f"the {key}", sent=False, notes=[])
        written = declarations.type_of(hint, use)
        written = "{ [key: string]: unknown }" if "unknown" in written.split(" | ") else wrapper.format(written)
        return syntax.comment("\n".join(use.notes), "  ") + f"  {key}: {written};\n"

    # What a client receives comes first, and so has the plain name of a class that goes both ways.
    members = [member("name", Literal[plugin.name])]
    if plugin.realtime:
        entity = _entity_hint(return_hint(type(game), "entities"))
        helpers = [_GONE_AS_NULL] if _may_lose_fields(entity) else []
        wrapper = "GoneAsNull<{}>" if helpers else "{}"
        members += [f"  view: {syntax.NO_FIELDS};\n", object_member("entity", entity, wrapper)]
    else:
        members += [object_member("view", return_hint(type(game), "view")), "  entity: never;\n"]
    members += [member("options", game.options_type), member("loadout", game.loadout_type)]
    members += [
        member("sentOptions", game.options_type, sent=True),
        member("sentLoadout", game.loadout_type, sent=True),
    ]
    used, unused = ("input", "action") if plugin.realtime else ("action", "input")
    members += [member(used, plugin.move_type, sent=True), f"  {unused}: never;\n"]

    heading = f"// The types of {plugin.name}. Do not edit them: run `gameserver types` again.\n"
    interface = f"{syntax.comment(type(game).__doc__ or '')}export interface Game {{\n{''.join(members)}}}\n"
    return "\n".join([heading, interface, *declarations.texts.values(), *helpers]), declarations.notes


def _entity_hint(entities: Any) -> Any:
    entities = bare(entities)
    if is_alias(entities):
        return _entity_hint(alias_value(entities))
    kind, arguments = class_of(entities), get_args(entities)
    if isinstance(kind, type) and issubclass(kind, abc.Mapping) and len(arguments) == 2:
        return arguments[1]
    return entities if isinstance(entities, Unresolved) else Unresolved("let entities return a dict[int, YourStruct]")


def _may_lose_fields(entity: Any) -> bool:
    entity = bare(entity)
    if is_alias(entity):
        return _may_lose_fields(alias_value(entity))
    if get_origin(entity) in (Union, UnionType):
        return any(map(_may_lose_fields, get_args(entity)))
    return is_record(entity) and any(field.is_optional for field in read_record(entity, sent=False).fields)
