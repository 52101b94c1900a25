import json

import pytest

from tests.support.plans import DB, TEXT, WEB
from tests.support.shared import SHARED, needs_shared
from tftui.terraform.plan import read_plan
from tftui.terraform.progress import ApplyProgress


@pytest.mark.parametrize(
    "written", [str, "\x1b[0m\x1b[1m{}\x1b[0m\n".format, lambda line: json.dumps({"@message": line})]
)
def test_an_apply_is_followed_step_by_step(written):
    progress = ApplyProgress(read_plan(TEXT.encode()))
    for line, summary in [
        (f"{DB}: Destroying... [id=db-1]", f"0/3 done, destroying {DB}"),
        (f"{WEB}: Modifying... [id=i-0a1]", f"0/3 done, destroying {DB} and 1 more"),
        (f"{WEB}: Modifications complete after 2s [id=i-0a1]", f"1/3 done, destroying {DB}"),
        (f"{DB}: Destruction complete after 9s", "2/3 done"),
        (f"{DB}: Still creating... [00m40s elapsed]", f"2/3 done, creating {DB} (40s)"),
        (f"{DB}: Still creating... [1h2m0s elapsed]", f"2/3 done, creating {DB} (62m00s)"),
        (f"{DB}: Creation errored after 1h2m3s", f"2/3 done, {DB} failed"),
        ("aws_vpc.main: Destruction complete after 1s", f"2/3 done, 1 not in the reviewed plan, {DB} failed"),
    ]:
        assert progress.feed(written(line))
        assert progress.summary == summary


def test_other_lines_and_repeated_ones_do_not_count():
    progress = ApplyProgress(None)
    assert progress.feed("a.b: Creation complete after 0s")
    for line in (
        "a.b: Creation complete after 0s",
        "a.b: Refreshing state...",
        "a.b (local-exec): Creating...",
        "{",
        "",
    ):
        assert not progress.feed(line)
    assert progress.summary == "1 done"


@needs_shared
@pytest.mark.parametrize("name", ["ok-apply-tf1_15-color.log", "ok-apply-tofu1_11-json.log"])
def test_a_real_apply_ends_with_every_step_done(name):
    log = (SHARED / "captures" / "failures" / name).read_bytes()
    progress = ApplyProgress(read_plan(log))
    for line in log.decode().splitlines():
        progress.feed(line)
    assert progress.summary == "2/2 done"
