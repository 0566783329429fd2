"""Enters the teams of the organiser's list in the contest, and gives their tokens."""

import msgspec
from aiohttp import web

from games.magcarp.contest.schedule import MAX_TEAMS, Contest
from games.magcarp.contest.spreadsheets import Listed, name_key, read_teams
from games.magcarp.http.arena import Arena
from games.magcarp.http.contest import open_contest
from games.magcarp.http.teams import choosing
from gameserver import Account, Rejected, read_query

Imported = tuple[Account, str | None]
"""A team, and its token unless it was in the contest already."""


class ImportQuery(msgspec.Struct):
    adopt: bool = False
    """A bot that has a listed name becomes that team, with a new token."""


class TeamImport:
    def __init__(self, arena: Arena) -> None:
        self._arena, self._host = arena, arena.host

    async def run(self, request: web.Request) -> list[Imported]:
        """In the list's order. A list with a mistake adds no team."""
        query = read_query(request, ImportQuery)
        contest, _ = await open_contest(self._arena, request)
        # The lines that frame a form's part would be read as teams.
        if request.content_type.startswith("multipart/"):
            raise _mistake("it was sent in a form. Send the file as the body, as curl's --data-binary does")
        try:
            listed = read_teams(await request.read())
        except ValueError as error:
            raise _mistake(str(error)) from None
        if len(listed) > MAX_TEAMS:
            raise _mistake(f"it has {len(listed)} teams, and the limit is {MAX_TEAMS}")
        async with self._arena.entering:
            known = await self._accounts_of(listed, contest)
            new = [team for team in listed if team not in known]
            adopted = {team: account for team, account in known.items() if account.id not in contest.progress.teams}
            _check(new, adopted, may_adopt=query.adopt)
            if banned := await self._host.banned(account.id for account in adopted.values()):
                team = next(team for team, account in adopted.items() if account.id in banned)
                raise _mistake(f"line {team.line}: {team.name!r} is banned. Lift the ban, or change the name")
            contest.check_space_for(len(new) + len(adopted))
            issued = dict(zip(new, await self._add(new), strict=True))
            for team, account in adopted.items():
                issued[team] = await self._adopt(request, team, account)
            for account, _ in issued.values():
                contest.enter(account)
            await self._host.save_schedule()
        self._arena.history.forget_teams()
        return [issued.get(team) or (known[team], None) for team in listed]

    async def _accounts_of(self, listed: list[Listed], contest: Contest) -> dict[Listed, Account]:
        """A team of the contest is known by the name with which it was entered, unless it has deleted its account."""
        teams = contest.progress.teams
        existing = {account.id for account, _ in await self._host.members()} | await self._host.banned(teams)
        entered = {name_key(entrant.name): team for team, entrant in teams.items() if team in existing}
        accounts = {}
        for team in listed:
            if (number := entered.get(name_key(team.name))) is not None:
                accounts[team] = Account(number, teams[number].name, None)
            elif (account := await self._host.find(team.name)) is not None:
                if account.id in teams:
                    taker = teams[account.id].name
                    raise _mistake(f"line {team.line}: the team {taker!r} calls itself {team.name!r}. Change the name")
                accounts[team] = account
        return accounts

    async def _add(self, teams: list[Listed]) -> list[tuple[Account, str]]:
        try:
            return await self._host.add_bots({team.name: choosing(team.format, team.pace) for team in teams})
        except Rejected as refusal:
            team = next((team for team in teams if team.name == refusal.fields.get("name")), None)
            if team is None:
                raise
            cause = "Another name looks just like it" if refusal.code == "name_taken" else None
            cause = cause or self._host.text(refusal.code, **refusal.fields)
            raise _mistake(f"line {team.line}: change the name {team.name[:60]!r}. {cause}") from None

    async def _adopt(self, request: web.Request, team: Listed, bot: Account) -> tuple[Account, str]:
        account, token = await self._host.replace_token(bot.id)
        await self._host.edit(request, token=token, profile=choosing(team.format, team.pace))
        return account, token


def _check(new: list[Listed], adopted: dict[Listed, Account], *, may_adopt: bool) -> None:
    for team in (*new, *adopted):
        if team.has_token:
            raise _mistake(f"line {team.line}: it has a token, but the server makes those. Empty the column `token`")
    for team, account in adopted.items():
        taken = f"line {team.line}: an account outside the contest has the name {team.name!r}. Change the name"
        if account.email is not None:
            raise _mistake(taken)
        if not may_adopt:
            raise _mistake(f"{taken}, or add ?adopt=true to enter that account with a new token")


def _mistake(cause: str) -> Rejected:
    return Rejected("bad_team_list", f"The list of teams was not imported: {cause}")
