import pytest

from tests.support.cli import tftui


@pytest.mark.parametrize("name", ["payments/orders-db", "storefront/redirects", "tfe/edge-cdn"])
def test_the_digest_from_one_demo_approves_the_plan_in_the_next(name):
    digest = tftui("--demo", "plan", name, "-o", "json").json["digest"]
    outcome = tftui("--demo", "approve", name, "--yes", "--digest", digest, "--allow-destroy")
    assert outcome.status == 0, outcome.err
