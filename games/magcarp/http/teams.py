"""The routes by which a team registers, changes its choices and learns how it stands."""

from collections.abc import Callable

import msgspec
from aiohttp import web

from games.magcarp.http.answers import Answer, answering, token_of
from games.magcarp.http.arena import Arena
from games.magcarp.scores import Format, Profile
from games.magcarp.state import carpet_ids_of
from gameserver import Account, Rejected, read_body


class Registration(msgspec.Struct, forbid_unknown_fields=True):
    name: str | None = None
    format: Format | None = None
    pace: bool | None = None
    token: str | None = None


def choosing(form: Format | None, pace: bool | None) -> Callable[[Profile], None]:
    """What a team leaves open stays as it is."""

    def choose(profile: Profile) -> None:
        if form is not None:
            profile.format, profile.chose_format = form, True
        if pace is not None:
            profile.pace, profile.chose_pace = pace, True

    return choose


class Teams:
    def __init__(self, arena: Arena) -> None:
        self._arena, self._host, self._contest = arena, arena.host, arena.contest

    def table(self) -> list[web.RouteDef]:
        return [
            web.get("/api/teams", answering(self._list)),
            web.get("/api/teams/me", answering(self._me)),
            web.post("/api/teams", answering(self._register)),
        ]

    async def _register(self, request: web.Request) -> Answer:
        form, host, issued = await read_body(request, Registration), self._host, {}
        choose = choosing(form.format, form.pace)
        async with self._arena.entering:
            if form.token is None:
                if form.name is None:
                    raise Rejected("bad_request", cause="a new team needs a name")
                await self._check_contest_allows(request, None, form)
                team, issued["token"] = await host.add_bot(request, form.name, choose)
            else:
                token = form.token.strip()
                await self._check_contest_allows(request, await host.caller(request, token), form)
                await host.edit(request, token=token, name=form.name, profile=choose)
                team = await host.caller(request, token)
            has_changed = self._contest is not None and self._contest.enter(team)
        if has_changed:
            await host.save_schedule()
        self._arena.history.forget_teams()
        return {"team_id": team.id, "name": team.name, **issued}

    async def _check_contest_allows(self, request: web.Request, team: Account | None, form: Registration) -> None:
        if (contest := self._contest) is None:
            return
        # The contest's teams are known only once the arena is open.
        await self._host.room(request)
        if team is not None and team.id in contest.progress.teams:
            contest.check_player(team.id)
            if contest.is_closed and form.name is not None and form.name.strip() != team.name:
                raise Rejected("registration_closed", "In this contest the organiser names the teams")
            return
        if contest.is_closed:
            raise Rejected("registration_closed", "Registration is closed. The organiser hands out the teams' tokens")
        # A guest's name is not its own, so it is not found by it.
        if team is not None and await self._host.find(team.name) != team:
            raise Rejected("not_a_team", "A guest cannot enter the contest. Register with a name and no token")
        contest.check_space_for(1)

    async def _list(self, request: web.Request) -> Answer:
        members = await self._arena.history.teams()
        return {"teams": [{"name": team.name} for team, _ in members if self._arena.may_rank(team.id)]}

    async def _me(self, request: web.Request) -> Answer:
        team = await self._host.caller(request, token_of(request))
        profile: Profile = await self._host.profile(team)
        room = await self._host.room(request, None, team)
        if self._contest is not None:
            profile = self._contest.with_defaults(team.id, profile)
        state, accounts = room.state, room.accounts
        seat = accounts.index(team.id) if team.id in accounts else None
        return {
            "team_id": team.id,
            "name": team.name,
            "format": profile.format,
            "pace": profile.pace,
            "seat": seat,
            "carpets": carpet_ids_of(team.name if seat is None else state.teams[seat].name, state.config.carpet_count),
            "barred": self._why_barred(team, is_removed=room.has_removed(team.id)),
        }

    def _why_barred(self, team: Account, *, is_removed: bool) -> str | None:
        try:
            if self._contest is not None:
                self._contest.check_player(team.id)
        except Rejected as refusal:
            return refusal.text
        return self._host.text("removed_by_operator") if is_removed else None
