"""The core's routes, each with the types that its handler reads and answers with."""

from typing import Any, Literal, NamedTuple

import msgspec

from gameserver.adapters.protocol2.messages import Document
from gameserver.adapters.protocol2.requests import CreateGame, SearchGame
from gameserver.adapters.replay import Replay
from gameserver.runtime.arranger import Arranged, RoomOrder
from gameserver.storage.leaderboards import Leaderboard
from gameserver.storage.recordings import RecordingWithParts
from gameserver.storage.set_aside import RoomsSetAside
from gameserver.tournaments.document import TournamentDocument
from gameserver.transports.api_bodies import (
    Deletion,
    Games,
    Guest,
    Health,
    Login,
    NewName,
    NewPassword,
    OwnAccount,
    Readiness,
    SignedIn,
    SignUp,
)
from gameserver.transports.history import LeaderboardQuery, OwnRatings, Page, Replays, ReplayStep, ViewQuery
from gameserver.transports.moderation_routes import NewReport, Notices
from gameserver.transports.operator import moderation
from gameserver.transports.operator.back_end import PlayerProfile, ProfileChange, ProfileChoice
from gameserver.transports.operator.database import BackupBegun, DatabaseStatus
from gameserver.transports.operator.games import LoadedGames
from gameserver.transports.operator.players import AccountChoice, AccountsQuery, FoundAccounts, NewMute, NewSanction
from gameserver.transports.operator.rooms import RoomChoice, StatusQuery
from gameserver.transports.operator.set_aside import Retried, SetAsideQuery
from gameserver.transports.operator.settings import ShownSettings
from gameserver.transports.operator.tournaments import MadeTournament, NewTournament
from gameserver.transports.operator.webhooks import Resent, WebhookChoice, Webhooks
from gameserver.transports.pages import PAGES
from gameserver.transports.play_bodies import EVENT_BODIES, Done, OwnRooms, Queued, Turns, TurnsQuery
from gameserver.transports.recordings import DownloadQuery, Recordings, RecordingsQuery
from gameserver.transports.sign_in_routes import JwtLogin, WaysIn
from gameserver.transports.specifications.shapes import OperatorStatus
from gameserver.transports.tournament_routes import OwnTournaments, TournamentEntry, Tournaments, TournamentsQuery

Caller = Literal["anybody", "player", "operator"]


class Route(NamedTuple):
    name: str
    """A generated client's method has it."""
    request: str
    """The method and the path."""
    about: str
    answer: object
    """The type of its JSON, or else a media type."""
    body: type[msgspec.Struct] | None = None
    query: type[msgspec.Struct] | None = None
    callers: tuple[Caller, ...] = ("anybody",)


def _only_for(*callers: Caller, routes: list[Route]) -> list[Route]:
    return [route._replace(callers=callers) for route in routes]


def _page(path: str) -> Route:
    name = "_".join(["page", *(part.strip("{}") for part in path.split("/") if part)])
    return Route(name, f"GET {path}", "A web page.", "text/html")


_SERVER = [
    Route("health", "GET /healthz", "Is answered with 200 as long as the process runs.", Health),
    Route("readiness", "GET /readyz", "Is answered with 503 while the server cannot play.", Readiness),
    Route("metrics", "GET /metrics", "The metrics, for Prometheus.", "text/plain"),
    Route("list_games", "GET /api/games", "The games that this server has.", Games),
    Route("openapi", "GET /api/openapi.json", "This file.", dict[str, Any]),
    Route("asyncapi", "GET /api/asyncapi.json", "The Socket.IO events, as AsyncAPI.", dict[str, Any]),
]
_ACCOUNTS = [
    Route("add_guest", "POST /api/guests", "Makes a guest, and gives its token.", SignedIn, Guest),
    Route("sign_up", "POST /api/accounts", "Makes an account.", OwnAccount, SignUp),
    Route("log_in", "POST /api/login", "Gives a token for an account.", SignedIn, Login),
    Route(
        "log_in_with_jwt",
        "POST /api/login/jwt",
        "Gives a token for a JWT. A new user takes over the calling guest.",
        SignedIn,
        JwtLogin,
        callers=("anybody", "player"),
    ),
    Route("ways_in", "GET /api/sign-in", "The ways to sign in that are open.", WaysIn),
]
_OWN_ACCOUNT = [
    Route("log_out", "POST /api/logout", "Revokes the token, and closes its sockets.", Done),
    Route("own_account", "GET /api/me", "Whose the token is.", OwnAccount),
    Route("upgrade", "POST /api/me/upgrade", "Makes the guest an account, with all that it has.", OwnAccount, SignUp),
    Route("change_name", "POST /api/me/name", "Changes your name.", OwnAccount, NewName),
    Route("change_password", "POST /api/me/password", "Changes it, and revokes your other tokens.", Done, NewPassword),
    Route("delete_account", "POST /api/me/delete", "Deletes your account, profiles and ratings.", Done, Deletion),
]
_PLAY = [
    Route("create_game", "POST /api/rooms", "Opens a private room, with you as its leader.", Document, CreateGame),
    Route("show_room", "GET /api/rooms/{code}", "Your seat's document, or the spectators'.", Document),
    *(
        Route(event, f"POST /api/rooms/{{code}}/{event}", body.__doc__ or event, Document, body)
        for event, body in EVENT_BODIES.items()
    ),
    Route("search_game", "POST /api/search", "Queues for a public match.", Done, SearchGame),
    Route("stop_searching", "DELETE /api/search", "Leaves the queue.", Done),
    Route("is_queued", "GET /api/search", "Whether you are queued.", Queued),
    Route("own_rooms", "GET /api/me/rooms", "The rooms in which you hold a seat.", OwnRooms),
    Route(
        "own_turns",
        "GET /api/me/turns",
        "The rooms that wait for you, or have ended. With none, it holds the request for up to `wait` seconds.",
        Turns,
        query=TurnsQuery,
    ),
]
_REPLAYS = [
    Route("list_replays", "GET /api/replays", "Your replays, or with no token the public ones.", Replays, query=Page),
    Route("export_replay", "GET /api/replays/{id}", "A replay, with every view that you may have.", Replay),
    Route("replay_step", "GET /api/replays/{id}/view", "One view at one step.", ReplayStep, query=ViewQuery),
    Route(
        "list_recordings",
        "GET /api/recordings",
        "Your recordings of a game, or with no token the public ones.",
        Recordings,
        query=RecordingsQuery,
    ),
    Route(
        "describe_recording", "GET /api/recordings/{id}", "A recording, by its id or as GAME-RUN.", RecordingWithParts
    ),
    Route(
        "download_recording",
        "GET /api/recordings/{id}/download",
        "Its frames, as gzipped lines of JSON.",
        "application/gzip",
        query=DownloadQuery,
    ),
]
_HISTORY = [
    *_only_for("anybody", "player", "operator", routes=_REPLAYS),
    Route(
        "leaderboard",
        "GET /api/games/{game}/leaderboard",
        "A page of the players, best first, and with a token your own row.",
        Leaderboard,
        query=LeaderboardQuery,
        callers=("anybody", "player"),
    ),
    Route("own_ratings", "GET /api/me/ratings", "Your rating and rank in each game.", OwnRatings, callers=("player",)),
]
_OPERATOR = [
    Route("status", "GET /api/operator/status", "What the server is doing.", OperatorStatus, query=StatusQuery),
    Route("loaded_games", "GET /api/operator/games", "The games that are loaded, and those that are not.", LoadedGames),
    Route("settings", "GET /api/operator/settings", "The server's address and ways to sign in.", ShownSettings),
    Route("database", "GET /api/operator/database", "The database and its backups.", DatabaseStatus),
    Route("back_up", "POST /api/operator/database/backup", "Begins a backup on the server's disk.", BackupBegun),
    Route("close_room", "POST /api/operator/close", "Closes a room.", Done, RoomChoice),
    Route("remove_player", "POST /api/operator/remove", "Takes an account out of its seats.", Done, AccountChoice),
    Route("ban", "POST /api/operator/ban", "Bans an account.", Done, NewSanction),
    Route("unban", "POST /api/operator/unban", "Lifts a ban.", Done, AccountChoice),
]
_BACK_END = [
    Route("list_webhooks", "GET /api/operator/webhooks", "The webhooks that are owed or given up.", Webhooks),
    Route("resend_webhooks", "POST /api/operator/webhooks/resend", "Sends one or all again.", Resent, WebhookChoice),
    Route("arrange_room", "POST /api/operator/rooms", "Opens a room with given players.", Arranged, RoomOrder),
    Route("read_profile", "GET /api/operator/profile", "A player's profile.", PlayerProfile, None, ProfileChoice),
    Route("change_profile", "POST /api/operator/profile", "Changes that version of it.", PlayerProfile, ProfileChange),
    Route("list_set_aside", "GET /api/operator/set-aside", "The rooms set aside.", RoomsSetAside, None, SetAsideQuery),
    Route("retry_set_aside", "POST /api/operator/set-aside/retry", "Loads such a room again.", Retried, RoomChoice),
    Route("close_set_aside", "POST /api/operator/set-aside/close", "Closes such a room.", Done, RoomChoice),
]
_MODERATION = [
    Route(
        "report",
        "POST /api/reports",
        "Reports a player, with the chat that you heard.",
        Done,
        NewReport,
        callers=("player",),
    ),
    Route(
        "notices",
        "GET /api/notices",
        "The announcement, and with a token your mute.",
        Notices,
        callers=("anybody", "player"),
    ),
]
_MODERATOR = [
    Route("find_accounts", "GET /api/operator/accounts", "Finds any account.", FoundAccounts, query=AccountsQuery),
    Route("mute", "POST /api/operator/mute", "Keeps an account from chatting.", Done, NewMute),
    Route("unmute", "POST /api/operator/unmute", "Lifts a mute.", Done, AccountChoice),
    Route(
        "list_reports",
        "GET /api/operator/reports",
        "Players' reports.",
        moderation.Reports,
        query=moderation.ReportsQuery,
    ),
    Route("close_report", "POST /api/operator/reports/close", "Closes a report.", Done, moderation.ReportClosing),
    Route("announcement", "GET /api/operator/announcement", "The announcement.", moderation.CurrentAnnouncement),
    Route("announce", "POST /api/operator/announcement", "Tells everybody.", Done, moderation.NewAnnouncement),
    Route("withdraw_announcement", "POST /api/operator/announcement/withdraw", "Ends the announcement.", Done),
    Route(
        "read_log", "GET /api/operator/log", "What operators did.", moderation.OperatorLog, query=moderation.LogQuery
    ),
]
_TOURNAMENTS = [
    Route("list_tournaments", "GET /api/tournaments", "The newest first.", Tournaments, query=TournamentsQuery),
    Route("show_tournament", "GET /api/tournaments/{id}", "Its rounds and standings.", TournamentDocument),
]
_ENTRANT = [
    Route("join_tournament", "POST /api/tournaments/{id}/join", "Enters it, until it starts.", Done, TournamentEntry),
    Route("withdraw", "POST /api/tournaments/{id}/withdraw", "Leaves it, and loses an unfinished match.", Done),
    Route("own_tournaments", "GET /api/me/tournaments", "Those that you have entered.", OwnTournaments),
]
_ORGANISER = [
    Route("make_tournament", "POST /api/operator/tournaments", "Opens one for entries.", MadeTournament, NewTournament),
    Route("start_tournament", "POST /api/operator/tournaments/{id}/start", "Pairs its first round.", Done),
    Route("cancel_tournament", "POST /api/operator/tournaments/{id}/cancel", "Ends it and its matches.", Done),
    Route("remove_entrant", "POST /api/operator/tournaments/{id}/remove", "Disqualifies one.", Done, AccountChoice),
]
_BROWSER = [
    *(_page(path) for path in ("/", *PAGES)),
    Route("static_file", "GET /static/{file}", "A file of the pages, or of the JavaScript client.", "*/*"),
    Route("view_file", "GET /games/{game}/{file}", "A file of a game's view.", "*/*"),
    Route("socket_io_read", "GET /socket.io/", "Socket.IO's WebSocket, or its long poll.", "text/plain"),
    Route("socket_io_write", "POST /socket.io/", "The packets of a Socket.IO client that polls.", "*/*"),
]

ROUTES = {
    "server": _SERVER,
    "accounts": [*_ACCOUNTS, *_only_for("player", routes=_OWN_ACCOUNT)],
    "play": _only_for("player", routes=_PLAY),
    "history": _HISTORY,
    "operator": _only_for("operator", routes=[*_OPERATOR, *_BACK_END]),
    "moderation": [*_MODERATION, *_only_for("operator", routes=_MODERATOR)],
    "tournaments": [*_TOURNAMENTS, *_only_for("player", routes=_ENTRANT), *_only_for("operator", routes=_ORGANISER)],
    "browser": _BROWSER,
}
"""By tag. A generated client has a class for each."""
