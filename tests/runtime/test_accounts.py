"""The token cache when reads and changes overtake each other, and the purge."""

import asyncio
import threading
import time
from unittest.mock import AsyncMock, Mock

import pytest

from gameserver.adapters.notices import Sanction
from gameserver.game.host import Account
from gameserver.game.refusals import Rejected
from gameserver.runtime import token_cache
from gameserver.runtime.accounts import Accounts
from gameserver.runtime.limits import Limits
from gameserver.runtime.roster import Roster
from gameserver.runtime.settings import Settings
from gameserver.storage import accounts as stored_accounts
from tests.support.databases import opened, rows
from tests.support.live import PATIENCE, eventually

ADDRESS = "127.0.0.1"
TOKEN_SECONDS = 1000


@pytest.fixture
async def database(database_url):
    async with opened(database_url) as database:
        yield database


@pytest.fixture
def roster():
    return Roster(None)


@pytest.fixture
def accounts(database, roster):
    accounts = Accounts(
        database, roster, Limits(False), Settings(token_days=TOKEN_SECONDS / 86400), announce=AsyncMock()
    )
    yield accounts
    accounts.passwords.close()


@pytest.fixture
async def token(accounts):
    """The token of account 1."""
    return (await accounts.add_guest(ADDRESS, "ana"))[0]


async def overtaken(database, call, change):
    """Await `call`, whose first look-up is done before `change` and arrives after it."""
    look_up = database.look_up

    async def late(*arguments):
        database.look_up = look_up
        found = await look_up(*arguments)
        await change()
        return found

    database.look_up = late
    return await call


@pytest.mark.parametrize("how", ["logout", "deletion", "ban", "another node"])
async def test_a_late_read_neither_caches_a_revoked_token_nor_opens_its_session(
    database, database_url, accounts, roster, token, how
):
    async def revoke_elsewhere():
        rows(database_url, "DELETE FROM tokens")
        await accounts.refresh([1])

    revoke = {
        "logout": lambda: accounts.log_out(token),
        "deletion": lambda: accounts.remove(token),
        "ban": lambda: accounts.ban(1, Sanction("", 0, None)),
        "another node": revoke_elsewhere,
    }[how]
    for call in (overtaken(database, accounts.open_session(token, Mock()), revoke), accounts.holder(token)):
        with pytest.raises(Rejected) as refusal:
            await call
        assert refusal.value.code == ("banned" if how == "ban" else "unauthorized")
    assert len(roster) == 0


async def test_a_late_read_does_not_hide_a_reward(database, database_url, accounts, token):
    async def pay():
        rows(database_url, "INSERT INTO profiles VALUES (1, 'nim', '10')")
        accounts.note_results([(1, "nim", b"10")], [])

    session = await overtaken(database, accounts.open_session(token, Mock()), pay)
    assert session.profiles == await accounts.profiles_of(Account(1, "ana", None)) == {"nim": b"10"}


async def test_a_change_counts_even_when_its_record_has_made_room_for_others(database, accounts, token, monkeypatch):
    async def rename_among_many():
        await accounts.edit(ADDRESS, token, "eve", None, None)
        for other in range(2, 9):
            accounts.forget(other)

    monkeypatch.setattr(token_cache, "MAX_CHANGES", 3)
    assert (await overtaken(database, accounts.holder(token), rename_among_many)).account.name == "eve"


async def test_a_logout_whose_caller_gave_up_still_clears_the_cache(database, accounts, token, monkeypatch):
    began, release, revoke = threading.Event(), threading.Event(), stored_accounts.revoke

    def slow_revoke(*arguments):
        began.set()
        release.wait(PATIENCE)
        return revoke(*arguments)

    monkeypatch.setattr(stored_accounts, "revoke", slow_revoke)
    logout = asyncio.create_task(accounts.log_out(token))
    await eventually(began.is_set)
    logout.cancel()
    await asyncio.wait([logout])
    await accounts.holder(token)
    release.set()
    await database.run(lambda connection: None)
    with pytest.raises(Rejected):
        await accounts.holder(token)


async def test_a_logout_on_another_node_closes_the_session(database, accounts, token):
    session = await accounts.open_session(token, Mock())
    await database.run(stored_accounts.revoke, session.digest, 0)
    await accounts.refresh([1])
    session.peer.dismiss.assert_called_once()


async def test_the_purge_takes_in_pages_the_guests_who_expired_before_its_cut_off(
    database_url, accounts, token, monkeypatch
):
    monkeypatch.setattr(stored_accounts, "PURGED_AT_ONCE", 2)
    for _ in range(5):
        await accounts.add_guest(ADDRESS, "guest")
    await accounts.sign_up(ADDRESS, "ben", "ben@example.com", "secret-1")
    await accounts.log_in(ADDRESS, "ben@example.com", "secret-1")
    await accounts.log_out(token)

    await accounts.purge(time.time())
    assert rows(database_url, "SELECT name FROM accounts ORDER BY id") == [("guest",)] * 5 + [("ben",)]
    await accounts.purge(time.time() + TOKEN_SECONDS)
    assert (rows(database_url, "SELECT name FROM accounts"), rows(database_url, "SELECT * FROM tokens")) == (
        [("ben",)],
        [],
    )
