import pytest

from tests.back_end.receiver import receiving


@pytest.fixture
async def receiver():
    async with receiving() as receiver:
        yield receiver
