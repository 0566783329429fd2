"""`gameserver types`: a game's types, for the JavaScript client."""

import sys
from collections import abc
from contextlib import redirect_stdout
from typing import Any, Literal, get_args

import click

from gameserver.game.hints import Unresolved, alias_value, class_of, is_alias, return_hint
from gameserver.game.plugin import Plugin
from gameserver.tools.choice import one_game_of
from gameserver.tools.typescript import syntax
from gameserver.tools.typescript.declarations import Declarations, Use, bare
from gameserver.tools.typescript.records import Field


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
    game, declarations = plugin.game, Declarations(["Game"])

    def member(key: str, hint: Any, *, sent: bool = False) -> str:
        return declarations.member(Field(key, hint, is_optional=False), f"the {key}", sent=sent)

    def object_member(key: str, hint: Any) -> str:
        """For a view or an entity, which is an object even where nothing more is known."""
        use = Use(f"the {key}", sent=False, notes=[])
        written = declarations.type_of(hint, use)
        written = "{ [key: string]: unknown }" if "unknown" in written.split(" | ") else written
        return syntax.comment("\n".join(use.notes), "  ") + f"  {key}: {written};\n"

    # What a client receives comes first, and so has the plain name of a class that goes both ways.
    members = [member("name", Literal[plugin.name])]
    if plugin.realtime:
        entity = _entity_hint(return_hint(type(game), "entities"))
        members += [f"  view: {syntax.NO_FIELDS};\n", object_member("entity", entity)]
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
    return "\n".join([heading, interface, *declarations.texts.values()]), declarations.notes


def _entity_hint(entities: Any) -> Any:
    entities = bare(entities)
    if is_alias(entities):
        return _entity_hint(alias_value(entities))
    kind, arguments = class_of(entities), get_args(entities)
    if isinstance(kind, type) and issubclass(kind, abc.Mapping) and len(arguments) == 2:
        return arguments[1]
    return entities if isinstance(entities, Unresolved) else Unresolved("let entities return a dict[int, YourStruct]")
