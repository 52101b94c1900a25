import pytest

from tests.support.plans import DB, TEXT, WEB, binary, binary_resource, plan_of, resource, stream, updated
from tftui.terraform.plan import compare_plans, read_plan


def test_added_dropped_and_changed_actions_each_get_a_sentence():
    reviewed = plan_of(
        resource("a.kept", "create"), resource("a.dropped", "create"), resource("a.db", "update")
    )
    remade = plan_of(
        resource("a.kept", "create"), resource("a.new", "delete"), resource("a.db", "delete create")
    )
    assert compare_plans(reviewed, remade) == [
        "a.db: now replace (was: update).",
        "a.dropped: no longer planned (was: create).",
        "a.new: destroy, which was not reviewed.",
    ]


def test_a_different_value_is_named():
    assert compare_plans(
        updated({"s": {"n": 1}}, {"s": {"n": 2}}), updated({"s": {"n": 1}}, {"s": {"n": 20}})
    ) == ["aws_instance.web: s.n is now 1 -> 20 (was: 1 -> 2)."]


def test_the_same_edit_in_another_block_is_a_difference():
    old = {"rule": [{"name": "a", "open": False}, {"name": "b", "open": False}]}
    first = {"rule": [{"name": "a", "open": True}, {"name": "b", "open": False}]}
    second = {"rule": [{"name": "a", "open": False}, {"name": "b", "open": True}]}
    assert compare_plans(updated(old, first), updated(old, second)) == [
        "aws_instance.web: rule changes in another place than was reviewed."
    ]


def test_what_only_a_refresh_changed_raises_no_alarm():
    assert (
        compare_plans(
            updated({"n": 1, "etag": "a"}, {"n": 2, "etag": "a"}),
            updated({"n": 1, "etag": "b"}, {"n": 2, "etag": "b"}),
        )
        == []
    )


def test_a_different_secret_is_noticed_without_being_shown():
    def rotated(secret):
        return updated({"key": "old"}, {"key": secret}, sensitive={"key": True})

    assert compare_plans(rotated("one"), rotated("one")) == []
    assert compare_plans(rotated("one"), rotated("two")) == [
        "aws_instance.web: a sensitive or hidden value differs."
    ]


@pytest.mark.parametrize(("size", "differs"), [("t3.large", False), ("t3.metal", True)])
def test_values_are_compared_across_forms(size, differs):
    text = '# a.b will be updated in-place\n~ resource "a" "b" {\n  ~ type = "t3.small" -> "t3.large"\n}\n'
    reviewed = read_plan(f"{text}\nPlan: 0 to add, 1 to change, 0 to destroy.".encode())
    remade = read_plan(
        binary(binary_resource("a.b", 3, {"type": "t3.small", "n": 1}, {"type": size, "n": 1}))
    )
    assert (
        compare_plans(reviewed, remade)
        == ['a.b: type is now "t3.metal" and is no longer "t3.large".'] * differs
    )


def test_a_stream_is_compared_by_its_actions_alone():
    reviewed = read_plan(TEXT.replace("-/+ resource", "+/- resource").partition("Changes to")[0].encode())
    assert (
        compare_plans(reviewed, read_plan(stream((DB, "replace"), (WEB, "update"), summary=(1, 1, 1)))) == []
    )
    assert compare_plans(reviewed, read_plan(stream((DB, "delete"), (WEB, "update"), summary=(0, 1, 1)))) == [
        f"{DB}: now destroy (was: replace)."
    ]


@pytest.mark.parametrize(
    ("written", "value"),
    [("jsonencode({})", "{}"), ("<<-EOT\n        a\n        b\n    EOT", "  a\r\nb\r\n"), ("0.1", "0.1")],
)
def test_how_a_form_writes_a_value_raises_no_alarm(written, value):
    text = f'# a.b will be created\n+ resource "a" "b" {{\n  + x = {written}\n}}\n'
    reviewed = read_plan(f"{text}\nPlan: 1 to add, 0 to change, 0 to destroy.".encode())
    assert compare_plans(reviewed, read_plan(binary(binary_resource("a.b", 1, {"x": value})))) == []


def text_update(body, address="a.b"):
    header = f'  # {address} will be updated in-place\n  ~ resource "a" "b" {{'
    return read_plan(f"{header}\n{body}\n    }}\nPlan: 0 to add, 1 to change, 0 to destroy.".encode())


@pytest.mark.parametrize(
    ("body", "before", "after"),
    [
        ('~ x = [\n- "a",\n# (2 unchanged elements hidden)\n+ "a",\n]', ["a", "b", "c"], ["b", "c", "a"]),
        ('~ x = [\n+ "c",\n# (2 unchanged elements hidden)\n- "c",\n]', ["a", "b", "c"], ["c", "a", "b"]),
        ('~ x = [\n- "a",\n] -> "b"', ["a"], "b"),
        ("~ x = 1 -> 0.0000001", 1, 1e-07),
        ("~ x = 1 -> 10000000000000000000000", 1, 1e22),
        ('~ x = "a" -> "warm"', "a", "[red]warm"),
        ('~ x = "a" -> jsonencode(\n{\n+ k = "v"\n}\n)', "a", ' {"k": "v"}'),
    ],
)
def test_what_text_lines_up_or_spells_differently_raises_no_alarm(body, before, after):
    text, remade = text_update(body), plan_of(resource("a.b", "update", {"x": before}, {"x": after}))
    assert compare_plans(text, remade) == compare_plans(remade, text) == []


def test_a_new_attribute_and_a_value_in_a_block_are_noticed_across_forms():
    text = text_update('~ spec {\n~ image = "app:1" -> "app:2"\n}')
    after = {"spec": [{"image": "app:3"}], "public": True}
    assert compare_plans(text, plan_of(resource("a.b", "update", {"spec": [{"image": "app:1"}]}, after))) == [
        'a.b: spec.image is now "app:3" and is no longer "app:2".',
        "a.b: public is now true.",
    ]


def test_a_key_that_text_garbles_and_an_output_that_it_omits_raise_no_alarm():
    output = resource("", "update", "same", "same", sensitive=True)["change"]
    remade = plan_of(resource('a.b["[bold]x"]', "update"), output_changes={"o": output})
    assert compare_plans(text_update("", 'a.b["x"]'), remade) == []
