import pytest

from tests.moderation.steps import moderated


@pytest.fixture
async def site(tmp_path):
    async with moderated(tmp_path) as site:
        yield site


@pytest.fixture
async def stored_site(tmp_path, database_url):
    """A server on each of the two databases."""
    async with moderated(tmp_path, database=database_url) as site:
        yield site
