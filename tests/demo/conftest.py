import pytest

from tests.support.stage import Stage


@pytest.fixture(params=["argocd", "flux"])
def controller(request):
    return request.param


@pytest.fixture
async def stage():
    async with Stage.in_memory() as running:
        yield running
