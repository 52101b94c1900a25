import pytest

from tests.support.hcp_site import Site
from tftui.controllers.hcp import adapter, remote
from tftui.hcp import limits


@pytest.fixture
async def site(monkeypatch):
    monkeypatch.setattr(adapter, "_JUDGE_MAX_AGE", 0)
    monkeypatch.setattr(remote, "POLL_SECONDS", 0.01)
    site = Site()
    yield site
    if site.adapter:
        await site.adapter.close()


@pytest.fixture
def unhurried(site, monkeypatch):
    """Lifts both sides' rate limits, for tests that are about something else."""

    async def spend(_):
        pass

    monkeypatch.setattr(limits.Budget, "spend", spend)
    monkeypatch.setattr(site.demo.api, "_count", lambda *_, **__: None)
