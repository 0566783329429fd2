"""Wrong values in every field of protocol 2, on a socket and by HTTP.

A refusal names the field, and leaves the room's document and the journal as they were.
"""

from random import Random
from urllib.parse import quote

import pytest

from gameserver.adapters.protocol2.requests import EVENTS
from gameserver.adapters.streams import STREAM_READERS
from tests.hardening.junk import JUNK, as_text, is_readable, sample, spoiled_fields
from tests.hardening.protocol2_stage import staged
from tests.support import pot, relay_race

KNOWN = {
    "room": "<room>",
    "game": "relayrace",
    "options": sample(relay_race.Options),
    "loadout": sample(relay_race.Loadout),
    "level": "easy",
    "name": "ben",
}
MOVE = {"room": "<room>", "prompt": "<prompt>", "action": {"event": "run", "pace": 0, "note": None}}
CHEER = {"room": "<room>", "match": "<match>", "id": 1, "action": {"event": "cheer", "words": "Go"}}
STAKE = {"buy_in": 0}

# Each is a game, an event and an argument with which it succeeds.
TURN_CASES = [
    *(("relayrace", event, sample(kind, **KNOWN)) for event, kind in EVENTS.items() if event != "act"),
    ("relayrace", "act", MOVE),
    ("relayrace", "act", CHEER),
    # With stakes an event is read once more, before its stake is taken.
    ("pot", "create_game", {"game": "pot", "options": STAKE}),
    ("pot", "join", {"room": "<room>", "loadout": None}),
]
STREAM_CASES = [
    ("livepot", event, sample(reader.kind) | (sample(pot.Push) if event == "input" else {}))
    for event, reader in STREAM_READERS.items()
]

# These refusals are about one field, or about the value that it has, so their code names it.
CODES_OF_FIELDS = {
    "room": {"not_in_room", "unknown_room"},
    "game": {"unknown_game", "bad_options"},
    "text": {"bad_chat"},
    "name": {"unknown_player"},
    "prompt": {"stale_prompt"},
    "match": {"stale_prompt"},
    "returning": {"seat_lost"},
}

both_ways = pytest.mark.parametrize("by_http", [False, True], ids=["socket", "http"])


def names(refusal, field):
    if refusal["code"] in CODES_OF_FIELDS.get(field, ()) or refusal["code"] == f"bad_{field}":
        return True
    return field in refusal["fields"].get("cause", "")


def cases_for(by_http):
    """`DELETE /api/search` has no body, and a realtime game no routes."""
    if by_http:
        return [case for case in TURN_CASES if case[1] != "stop_searching"]
    return TURN_CASES + STREAM_CASES


def faulty_arguments(event, argument, tried):
    """Each with the field that is at fault. A field that is in `tried` gets only a fifth of the junk."""
    yield from ((key, {name: value for name, value in argument.items() if name != key}) for key in argument)
    if event in EVENTS:
        yield "colour", argument | {"colour": 1}
    cases = list(spoiled_fields(argument))
    random = Random(event)
    yield from (case for case in cases if case[0] not in tried or random.random() < 0.2)
    tried |= {field for field, _ in cases}


@both_ways
async def test_junk_in_each_field_of_each_event(tmp_path, by_http):
    # Only the body as a whole and its `room` are read otherwise by HTTP than on a socket.
    tried = {field for *_, argument in TURN_CASES for field, _ in spoiled_fields(argument)} if by_http else set()
    tried -= {None, "room"}
    unnamed = []
    async with staged(tmp_path, by_http=by_http) as stage:
        for game, event, argument in cases_for(by_http):
            assert await stage.attempt(game, event, argument) is None, event
            for field, bad in faulty_arguments(event, argument, tried):
                refusal = await stage.attempt(game, event, bad)
                assert refusal or field != "colour", event
                if refusal and field and is_readable(bad) and not names(refusal, field):
                    unnamed.append(f"{event}, {field}: {refusal['error']!a:.200}")
    assert not unnamed, "\n".join(sorted(set(unnamed)))


def scrambled(random, value):
    """Each part is kept, dropped or replaced."""
    if random.random() < 0.2:
        return random.choice(JUNK)
    if isinstance(value, dict):
        return {key: scrambled(random, part) for key, part in value.items() if random.random() < 0.85}
    return value


@both_ways
async def test_junk_in_many_fields_and_arguments_at_once(tmp_path, by_http):
    random, codes = Random(by_http), set()
    async with staged(tmp_path, by_http=by_http) as stage:
        for game, event, argument in cases_for(by_http):
            for count in 0, 1, 1, 2:
                refusal = await stage.attempt(game, event, *(scrambled(random, argument) for _ in range(count)))
                codes.add(refusal and refusal["code"])
    assert {None, "bad_argument"} <= codes


async def test_junk_in_the_paths_and_the_query_of_the_play_routes(tmp_path):
    async with staged(tmp_path, by_http=True) as stage:
        await stage.attempt("relayrace", "get_actions")
        before, random = await stage.look(), Random(0)
        for bad in JUNK:
            text = quote(as_text(bad)[:1000], safe="")
            for method, path, code in (
                ("GET", f"rooms/{text}", "unknown_room"),
                ("POST", f"rooms/{text}/{random.choice(['join', 'leave', 'start_game', 'watch'])}", "unknown_room"),
                ("POST", f"rooms/{stage.code}/{text}", "unknown_event"),
            ):
                _, refusal = await stage.site.call(method, f"/api/{path}", stage.ana.token)
                # aiohttp matches no braces in a part of a path.
                assert refusal["code"] == ("not_found" if not text or "%7B" in text else code), path
            # It is Ana's turn, so no poll is held.
            status, answer = await stage.site.call("GET", f"/api/me/turns?wait={text}", stage.ana.token)
            if bad in (0, 0.5, ""):
                assert status == 200
            else:
                assert status == 400 and names(answer, "wait"), answer
        assert await stage.look(expect_silence=True) == before


async def test_the_stage_sees_a_change_in_the_document_and_in_the_journal(tmp_path):
    async with staged(tmp_path, by_http=False) as stage:
        await stage.attempt("relayrace", "ready")
        before = await stage.look()
        await stage.attempt("relayrace", "ready", {"room": "<room>", "ready": True})
        assert all(now != then for now, then in zip(await stage.look(), before, strict=True))
