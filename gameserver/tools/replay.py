"""`gameserver replay`: list, export and step through finished matches."""

import json
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import click
import msgspec

from gameserver.adapters.replay import Replay, Summary, view_at, viewer_name
from gameserver.game.refusals import Rejected
from gameserver.runtime.plugins import discover
from gameserver.runtime.replays import replay_of
from gameserver.server.flags import setting
from gameserver.storage import formats, replays
from gameserver.storage.database import reading
from gameserver.storage.engines import DatabaseError
from gameserver.tools.choice import GamePath, database_setting, refused


@click.command()
@click.argument("match", required=False)
@click.option("--seat", type=click.IntRange(0), help="See it from this seat. By default as a spectator.")
@click.option("--step", type=click.IntRange(0), help="Print the whole view at this step alone.")
@click.option("--export", type=click.File("wb", atomic=True), help="Write it, with every seat's view, as JSON.")
@database_setting
@setting("--game", "game_files", multiple=True, type=GamePath(), help="As for serve.")
def replay(
    match: str | None,
    seat: int | None,
    step: int | None,
    export: IO[bytes] | None,
    database: str,
    game_files: list[Path],
) -> None:
    """List the latest finished matches, or step through MATCH: an id from that list, or an exported file."""
    if match is None and (export, seat, step) != (None, None, None):
        raise click.UsageError("--export, --seat and --step need a MATCH")
    try:
        if match is None:
            with reading(database) as connection:
                formats.require_current(connection)
                found = replays.listed(connection, None, None, everything=True, before=None, limit=50)
            click.echo("\n".join(map(_headline, found)) or "No turn match has finished yet")
            return
        loaded = _load(match, database, game_files)
    except Rejected as refusal:
        raise refused(refusal) from None
    except DatabaseError as error:
        raise click.ClickException(str(error)) from None
    if export is not None:
        export.write(msgspec.json.encode(loaded))
    else:
        _show(loaded, seat, step)


def _load(match: str, database: str, game_files: list[Path]) -> Replay:
    if (path := Path(match)).suffix or path.exists():
        try:
            return msgspec.json.decode(path.read_text("utf-8-sig"), type=Replay)
        except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
            raise click.ClickException(f"{path} is not a replay: {error}") from None
    with reading(database) as connection:
        formats.require_current(connection)
        recording = replays.read(connection, match.strip())
    catalogue = discover(game_files, "en")
    for source, cause in catalogue.broken:
        click.echo(f"{source} is not loaded: {cause}", err=True)
    if recording.summary.game not in catalogue.plugins:
        raise click.ClickException(f"The game {recording.summary.game} is not installed. Give its path with --game")
    made = replay_of(recording, catalogue.plugins, range(len(recording.accounts)))
    return msgspec.json.decode(msgspec.json.encode(made), type=Replay)


def _show(loaded: Replay, seat: int | None, only: int | None) -> None:
    if (frames := loaded.views.get(viewer_name(seat))) is None:
        raise click.ClickException(f"This replay has the views of: {', '.join(map(ascii, loaded.views))}")
    if only is not None:
        if only >= len(frames):
            raise click.ClickException(f"The steps are 0 to {len(frames) - 1}")
        click.echo(json.dumps(view_at(frames, only), indent=2))
        return
    click.echo(_headline(loaded))
    for step, frame in enumerate(frames):
        move = "" if frame.action is None else f", after {json.dumps(frame.action)}"
        click.echo(f"Step {step}, at {frame.seconds} s{move}\n  {json.dumps(frame.update)}")
        for event in frame.events:
            click.echo(f"  event {json.dumps(event.get('name'))}: {json.dumps(event.get('data'))}")
        if sys.stdin.isatty() and sys.stdout.isatty() and click.getchar() in "qQ":
            return


def _headline(summary: Summary) -> str:
    """Names are quoted as JSON, so that no file can send the terminal a control code."""
    players = ", ".join(
        f"{json.dumps(player.name)} ({player.place}{', quit' if player.quit else ''})" for player in summary.players
    )
    when = datetime.fromtimestamp(min(max(summary.ended_at, 0), 1e11), UTC)
    return f"{json.dumps(summary.id + '  ' + summary.game)[1:-1]:<30}{when:%Y-%m-%d %H:%M}  {players}"
