"""Real output of Terraform and OpenTofu, against what their own JSON says."""

import json
from itertools import permutations

import pytest

from tests.support.shared import SHARED, needs_shared
from tftui.terraform.plan import Form, UnreadablePlanError, compare_plans, dump_plan, plan_document, read_plan

pytestmark = needs_shared

PLANS = SHARED / "captures" / "plans"
EXPECTED = json.loads((PLANS / "expected.json").read_text()) if PLANS.is_dir() else {}


def forms_of(name):
    return {path.name: read_plan(path.read_bytes()) for path in sorted(PLANS.glob(f"{name}.*"))}


def comparable(actions, form, expected):
    """`actions` without what `form` cannot hold."""
    listed = expected["moved"].keys() | expected["imports"].keys()
    if form in (Form.TEXT, Form.STREAM):
        actions = {k: v for k, v in actions.items() if v not in ("no-op", "open") or k in listed}
    if form is Form.TEXT:
        return sorted((k.replace("[bold]", ""), v) for k, v in actions.items())
    if form is Form.STREAM:
        return sorted(
            (k.partition(" (deposed")[0], v.removesuffix("-create-first")) for k, v in actions.items()
        )
    return sorted(actions.items())


@pytest.mark.parametrize("name", EXPECTED)
def test_every_form_gives_terraforms_own_actions_and_no_secret(name):
    expected = EXPECTED[name]
    for file, plan in forms_of(name).items():
        actions = {change.label: change.action for change in plan.changes}
        assert comparable(actions, plan.form, expected) == comparable(
            expected["actions"], plan.form, expected
        ), file
        assert plan_document(plan)["counts"] == expected["counts"], file
        assert {c.address: c.moved_from for c in plan.changes if c.moved_from} == expected["moved"], file
        imports = {c.address: c.import_id for c in plan.changes if c.import_id is not None}
        assert imports.keys() == expected["imports"].keys(), file
        for address, given in imports.items():
            assert given == expected["imports"][address] or (plan.form is Form.TEXT and not given), file
        assert "CANARY" not in repr(plan) + dump_plan(plan, str).decode(), file
        reasons = {change.label: change.reason for change in plan.changes if change.reason}
        drift = {change.address: change.action for change in plan.drift}
        outputs = {output.address: output.action for output in plan.outputs}
        if plan.form is Form.TEXT:
            assert drift.items() <= expected["drift"].items(), file
            if not expected["version"].startswith("0."):
                assert outputs == {k: v for k, v in expected["outputs"].items() if v != "no-op"}, file
                assert reasons.items() <= expected["reasons"].items(), file
                assert all("forget" in name for _ in expected["reasons"].keys() - reasons.keys()), file
        else:
            assert (reasons, drift, outputs) == (
                expected["reasons"],
                expected["drift"],
                expected["outputs"],
            ), file
        assert plan.errored == expected["errored"], file


@pytest.mark.parametrize("name", [name for name, facts in EXPECTED.items() if not facts["garbled_in_text"]])
def test_one_plan_in_two_forms_raises_no_alarm(name):
    for (first, reviewed), (second, remade) in permutations(forms_of(name).items(), 2):
        assert compare_plans(reviewed, remade) == [], (first, second)


@pytest.mark.parametrize(
    "name", ["mixed-tf1_15", "tricky-strings-tf1_15", "update-tofu1_11", "sensitive-tf1_15"]
)
def test_the_binary_file_gives_the_same_diff_as_show_json(name):
    plans = forms_of(name)
    binary, document = plans[f"{name}.tfplan"], plans[f"{name}.json"]
    assert [c.attributes for c in binary.changes] == [c.attributes for c in document.changes]


def test_a_plan_encrypted_by_opentofu_says_so():
    with pytest.raises(UnreadablePlanError, match="encrypted"):
        read_plan((PLANS / "unreadable" / "encrypted-tofu1_11.tfplan").read_bytes())
