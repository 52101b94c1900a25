"""Writes a plan as `terraform show -no-color` does."""

import json
from collections.abc import Iterator
from typing import Any

from tftui.demo.terraform.script import UNKNOWN, Attributes, Change, Plan
from tftui.text.plurals import plural

_NO_CHANGES = """
No changes. Your infrastructure matches the configuration.

Terraform has compared your real infrastructure against your configuration
and found no differences, so no changes are needed.
"""
_OPENING = """
Terraform used the selected providers to generate the following execution
plan. Resource actions are indicated with the following symbols:"""
# The marker, its line in the legend, and the end of a resource's heading.
_ACTIONS = {
    "create": ("  +", "create", "will be created"),
    "update": ("  ~", "update in-place", "will be updated in-place"),
    "delete": ("  -", "destroy", "will be destroyed"),
    "replace": ("-/+", "destroy and then create replacement", "must be replaced"),
}
_ALWAYS_SHOWN = ("id", "name")


def plan_text(plan: Plan) -> str:
    if plan.text is not None:
        return plan.text
    if not plan.changes:
        return _NO_CHANGES
    lines = [_OPENING]
    lines += [f"{marker} {legend}" for action, (marker, legend, _) in _ACTIONS.items() if plan.count(action)]
    lines += ["", "Terraform will perform the following actions:", ""]
    for change in sorted(plan.changes, key=lambda change: change.address):
        lines += _resource(change)
    lines.append("Plan: {} to add, {} to change, {} to destroy.\n".format(*plan.totals))
    return "\n".join(lines)


def _resource(change: Change) -> Iterator[str]:
    marker, _, heading = _ACTIONS[change.action]
    yield f"  # {change.address} {heading}"
    yield '{} resource "{}" "{}" {{'.format(marker, *change.type_and_name)
    yield from _entries(change.before, change.after, " " * 6, change)
    yield "    }"
    yield ""


def _entries(before: Attributes, after: Attributes, indent: str, change: Change | None) -> Iterator[str]:
    """The attributes of `change`, or without one the elements of a map."""
    names = sorted(before.keys() | after.keys())
    labels = {name: name if change else json.dumps(name) for name in names}
    width = max(map(len, labels.values()), default=0)
    hidden = 0
    for name in names:
        old, new = before.get(name), after.get(name)
        if old == new and not (change and name in _ALWAYS_SHOWN):
            hidden += 1
            continue
        marker = " " if old == new else "+" if old is None else "-" if new is None else "~"
        start = f"{indent}{marker} {labels[name]:{width}} = "
        forces = " # forces replacement" if change and name in change.forced_by else ""
        gone = " -> null" if new is None else ""
        if change and name in change.sensitive:
            yield f"{start}(sensitive value){gone}{forces}"
        elif isinstance(old or {}, dict) and isinstance(new or {}, dict) and (old or new):
            yield f"{start}{{{forces}"
            yield from _entries(old or {}, new or {}, indent + "    ", None)
            yield f"{indent}  }}{gone}"
        elif isinstance(old or [], list) and isinstance(new or [], list) and (old or new):
            yield f"{start}[{forces}"
            yield from _items(old or [], new or [], indent + "    ")
            yield f"{indent}  ]{gone}"
        else:
            shown = [old, new] if marker == "~" else [new if old is None else old]
            yield start + " -> ".join(map(_literal, shown)) + gone + forces
    if hidden:
        noun = "unchanged attribute" if change else "unchanged element"
        yield f"{indent}  # ({plural(hidden, noun)} hidden)"


def _items(before: list[Any], after: list[Any], indent: str) -> Iterator[str]:
    for item in before:
        yield f"{indent}{' ' if item in after else '-'} {_literal(item)},"
    for item in after:
        if item not in before:
            yield f"{indent}+ {_literal(item)},"


def _literal(value: object) -> str:
    return UNKNOWN if value == UNKNOWN else json.dumps(value, ensure_ascii=False)
