"""What only some versions or modes of Terraform write, and what CI systems add."""

import json

import pytest

from tests.support.plans import TEXT, binary, binary_resource, document, field, plan_of, resource
from tftui.terraform.plan import Counts, read_plan


def test_a_data_source_that_leaves_the_state_is_no_destroy():
    addresses = ("data.a.b", 'module.m["x"].data.a.b', "module.data.a.b")
    plan = read_plan(binary(*(binary_resource(address, 5, {"id": "1"}) for address in addresses)))
    assert [change.address for change in plan.changes] == ["module.data.a.b"]
    assert plan.counts == Counts(destroy=1)


def test_a_key_in_a_plan_file_of_0_13_is_quoted_as_terraform_does():
    change = field(3, "a") + field(4, "b") + field(5, "\a\x1b\xa0é") + field(9, field(1, 1))
    plan = read_plan(binary(field(3, change), version="0.13.7"))
    assert plan.changes[0].address == r'a.b["\a\x1b\u00a0é"]'


@pytest.mark.parametrize(
    ("kind", "changes", "errored"), [("resource", 1, True), ("check", 1, False), ("resource", 0, False)]
)
def test_json_of_1_5_is_errored_if_a_condition_stopped_the_plan(kind, changes, errored):
    checks = [{"address": {"kind": kind}, "status": "fail"}]
    plan = plan_of(*[resource("a.b", "no-op")] * changes, checks=checks, terraform_version="1.5.7")
    assert plan.errored == errored


def test_an_action_listed_after_the_summary_belongs_to_the_plan():
    text = """Terraform will perform the following actions:

Plan: 0 to add, 0 to change, 0 to destroy. Actions: 1 to invoke.

Terraform will invoke the following action(s):

  # action.local_command.notify[0] will be invoked
    action "local_command" "notify" {
    }
"""
    assert read_plan(text.encode()).invocations == ("action.local_command.notify[0]",)


JSON = json.dumps(json.loads(document(resource("a.b", "create", after={"x": "a\x85b"}))), ensure_ascii=False)


@pytest.mark.parametrize("plan", [TEXT, JSON], ids=["text", "json"])
@pytest.mark.parametrize(
    "stamp",
    ["03:04:{:02} ", "03:04:{:02}  ", "Jan 02 03:04:{:02} ", "2026/01/02 03:04:{:02} | ", "[3:04:{:02} PM] "],
)
def test_a_timestamp_of_any_format_before_each_line_changes_nothing(plan, stamp):
    lines = (f"{stamp.format(n % 60)}{line}".rstrip() for n, line in enumerate(plan.split("\n")))
    assert read_plan("\n".join(lines).encode()).changes == read_plan(plan.encode()).changes
