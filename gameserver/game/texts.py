"""Every text that the core sends to a player, by code."""

import re
from collections.abc import Mapping

import msgspec

from gameserver.game.refusals import Rejected

ENGLISH = {
    # Any event or route
    "bad_argument": "Bad argument for {event}: {cause}",
    "bad_request": "Bad request: {cause}",
    "too_large": "The message is over the limit of {limit} bytes",
    "unknown_event": "Unknown event: {event}",
    "not_found": "There is nothing at this address",
    "bad_method": "This address takes only {methods}",
    "bad_origin": "This server does not accept calls from that web page's origin",
    "rate_limited": "Too many requests. Wait a moment and try again",
    "too_many_sockets": "Too many connections are open",
    "too_many_polls": "This account already has {limit} requests waiting for its turns",
    "unavailable": "The server cannot take this right now. Try again shortly",
    "interrupted": "The room moved to another server as you sent that. Check whether it happened",
    "server_error": "The server failed to handle this",
    # Accounts
    "unauthorized": "The token is missing, expired or revoked",
    "banned": "The operator has banned this account",
    "operator_off": "The operator's page is off. Start the server with --operator-token",
    "bad_name": "A name has 1 to {limit} printable characters and is not in square brackets",
    "bad_email": "That is not an email address",
    "bad_password": "A password has {least} to {most} characters",
    "name_taken": "That name is taken",
    "email_taken": "That email address is already registered",
    "bad_login": "Wrong email address or password",
    "wrong_password": "That is not your present password",
    "no_guests": "This server takes no guests. Sign in",
    "no_sign_up": "This server takes no sign-ups",
    "jwt_off": "This server takes no JWTs",
    "bad_jwt": "That sign-in is not valid: {cause}",
    "not_a_guest": "You already have an account",
    "guest": "This account has no password. A guest gets one by signing up",
    # Finding a room
    "unknown_game": "There is no game called {game}. This server has: {games}",
    "bad_options": "Bad options: {cause}",
    "bad_loadout": "Bad loadout: {cause}",
    "bad_profile": "This server cannot read your profile for {game}. It is kept as it is, for the operator to mend",
    "already_in_room": "You are already in a room",
    "already_searching": "You are already searching for a match",
    "not_searching": "You are not searching for a match",
    "not_in_room": "You are not in a room",
    "unknown_room": "No room has that code. It may have closed",
    "room_set_aside": "This server cannot run that room now. Its match is kept for the operator",
    "room_full": "That room is full",
    "server_full": "The server has no space for another room",
    "too_many_rooms": "You already hold seats in {limit} rooms. Leave one first",
    "too_many_spectators": "That room has no space for another spectator",
    "not_matched": "That public match is for other players",
    "seat_expired": "You did not join that match in time",
    "seat_lost": "You left that match and cannot return",
    "stake_needed": "A new seat here takes a stake. Join the room by its code to pay it",
    # In a room
    "spectator": "Spectators can only watch",
    "not_leader": "Only the room's leader can do that",
    "private_only": "That is only possible in a private room",
    "not_pausable": "This match cannot be paused",
    "no_bots": "This room takes no bots",
    "no_spectators": "That room takes no spectators",
    "not_watching": "You are not watching that room",
    "no_parties": "This game's public tables take players one by one",
    "party_too_large": "At most {limit} can search together for this game",
    "cannot_follow": "{player} cannot search with you: they are away, a bot, or use an older client",
    "no_teams": "This room has no teams",
    "team_full": "That team is full",
    "stakes_taken": "Once another player has a seat, the options can change only if it was free and stays free",
    "stake_in_play": "{player} has a stake in this match, and can be removed only while away with none of it at risk",
    "kicked": "The leader has removed you from that room",
    "unknown_player": "Nobody called {name} has a seat in this room",
    "match_not_over": "The match is not over",
    "no_rematch": "This room has no rematches",
    "stale_prompt": "That move was meant for another position",
    "turns_only": "Only turn games can be played by HTTP",
    "socket_full": "This connection is already in {limit} rooms. Leave one first",
    "no_audience": "Nobody can hear you now",
    "too_few_players": "The game needs at least {count} players",
    "already_started": "The match has already started",
    "not_started": "The match has not started",
    "match_over": "The match is over",
    "bad_chat": "A message has 1 to {limit} characters",
    "paused": "The match is paused",
    "not_your_pause": "Only {player} can end this pause",
    "not_your_turn": "It is not your turn",
    "illegal_action": "That move is not allowed now",
    "game_error": "The game failed to handle that. Nothing was changed",
    "no_udp": "This server takes no datagrams",
    # Moderation
    "muted_by_operator": "The operator has muted you",
    "unmuted_by_operator": "The operator has lifted your mute",
    "removed_by_operator": "The operator has removed you from that room",
    "sanction_end": "{text} until {ends}",
    "sanction_reason": "{text}. Reason: {reason}",
    "already_reported": "You have already reported {player} in this room",
    "too_many_reports": "{limit} of your reports are still waiting for the operator",
    # Tournaments
    "tournament_started": "That tournament has already started",
    "tournament_over": "That tournament is over",
    "tournament_full": "That tournament already has {limit} entrants, the most for its format",
    "not_entered": "That account has not entered this tournament",
    "removed_from_tournament": "The operator has removed you from that tournament",
    "too_few_entrants": "A tournament needs at least 2 entrants",
    "too_many_tournaments": "{limit} tournaments are unfinished. Cancel one first",
    # Replays
    "not_your_seat": "Only the player of that seat and operators can see its view",
    "replay_unavailable": "That match was played by a game, or by rules, that this server does not have",
    # System chat
    "player_joined": "{player} joined the room",
    "player_left": "{player} left the room",
    "player_idle": "{player} was idle, so a bot takes over",
    "player_idle_out": "{player} was idle, and has lost the seat",
    "new_leader": "{player} is the new leader",
}
_SANCTIONS = "banned", "muted_by_operator"
_PLACE = re.compile(r"\{(\w+)\}")


class Texts:
    """The core's table under a game's replacements, in one language. English stands in for what that lacks."""

    def __init__(self, replacements: Mapping[str, Mapping[str, str]], language: str) -> None:
        self._own = {**replacements.get("en", {}), **replacements.get(language, {})}

    def render(self, code: str, fields: Mapping[str, object], text: str | None = None) -> str:
        template = self._own.get(code) or (None if text else ENGLISH.get(code))
        if template is None:
            return text or code
        rendered = _PLACE.sub(lambda place: str(fields.get(place[1], place[0])), template)
        return self._with_terms(rendered, fields) if code in _SANCTIONS else rendered

    def _with_terms(self, text: str, fields: Mapping[str, object]) -> str:
        """Add the end and the reason of a mute or a ban, where it has them."""
        if fields.get("ends"):
            text = self.render("sanction_end", {**fields, "text": text})
        if fields.get("reason"):
            text = self.render("sanction_reason", {**fields, "text": text})
        return text

    def refusal(self, error: Rejected, more: Mapping[str, object] = {}) -> bytes:
        """The JSON of a refusal."""
        text = self.render(error.code, error.fields, error.text)
        return msgspec.json.encode({"error": text, "code": error.code, **more})

    def refusal_with_fields(self, error: Rejected) -> bytes:
        """The same, as protocol 2 has it."""
        return self.refusal(error, {"fields": {name: _as_json(value) for name, value in error.fields.items()}})


def _as_json(value: object) -> msgspec.Raw:
    """A value that JSON cannot carry becomes its text."""
    try:
        return msgspec.Raw(msgspec.json.encode(value))
    except (TypeError, ValueError, OverflowError, RecursionError):
        return msgspec.Raw(msgspec.json.encode(str(value).encode(errors="replace").decode()))
