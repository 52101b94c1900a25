"""What Terraform leaves behind in a remote run: its logs and its redacted plan."""

import json
from typing import Any

from msgspec import Struct

_VERSION = "1.13.3"


class Edit(Struct, frozen=True):
    """What a plan does to one resource."""

    address: str
    action: str
    """`create`, `update`, `replace` or `delete`."""
    before: dict[str, Any] | None = None
    after: dict[str, Any] | None = None


def counts(edits: tuple[Edit, ...]) -> tuple[int, int, int]:
    actions = [edit.action for edit in edits]
    replaced = actions.count("replace")
    return actions.count("create") + replaced, actions.count("update"), actions.count("delete") + replaced


def redacted_plan(edits: tuple[Edit, ...]) -> dict[str, Any]:
    return {
        "plan_format_version": "1.2",
        "resource_changes": [_resource_change(edit) for edit in edits],
        "resource_drift": [],
        "output_changes": {},
        "provider_format_version": "1.0",
        "provider_schemas": {},
    }


def _resource_change(edit: Edit) -> dict[str, Any]:
    kind, name = edit.address.split(".")[-2:]
    before, after = edit.before or {}, edit.after or {}
    change: dict[str, Any] = {
        "actions": ["delete", "create"] if edit.action == "replace" else [edit.action],
        "before": edit.before,
        "after": edit.after,
        "after_unknown": {"id": True} if edit.action in ("create", "replace") else {},
        "before_sensitive": {key: True for key in before if "password" in key},
        "after_sensitive": {key: True for key in after if "password" in key},
    }
    if edit.action == "replace":
        change["replace_paths"] = [[key] for key in after if after[key] != before.get(key)][:1]
    return {"address": edit.address, "mode": "managed", "type": kind, "name": name, "change": change}


def _line(kind: str, message: str, level: str = "info", **payload: Any) -> str:
    entry = {"@level": level, "@message": message, "@module": "terraform.ui", **payload, "type": kind}
    return json.dumps(entry, ensure_ascii=False, separators=(",", ":")) + "\n"


def opening() -> str:
    banner = f"Terraform v{_VERSION}\non linux_amd64\nInitializing plugins and modules...\n"
    return banner + _line("version", f"Terraform {_VERSION}", terraform=_VERSION, ui="1.2")


def planned(edits: tuple[Edit, ...]) -> str:
    lines = [
        _line(
            "planned_change",
            f"{edit.address}: Plan to {edit.action}",
            change={"resource": {"addr": edit.address}, "action": edit.action},
        )
        for edit in edits
    ]
    return "".join(lines) + _summary("Plan: {} to add, {} to change, {} to destroy.", "plan", edits)


def applied(edits: tuple[Edit, ...]) -> str:
    lines = [
        _line("apply_complete", f"{edit.address}: {edit.action.capitalize()} complete after 4s")
        for edit in edits
    ]
    ending = _summary("Apply complete! Resources: {} added, {} changed, {} destroyed.", "apply", edits)
    return "".join(lines) + ending


def _summary(wording: str, operation: str, edits: tuple[Edit, ...]) -> str:
    add, change, remove = counts(edits)
    changes = {"add": add, "change": change, "remove": remove, "import": 0, "operation": operation}
    return _line("change_summary", wording.format(add, change, remove), changes=changes)


def failure(summary: str, detail: str) -> str:
    diagnostic = {"severity": "error", "summary": summary, "detail": detail}
    return _line("diagnostic", f"Error: {summary}", "error", diagnostic=diagnostic)


def killed(stamp: str) -> str:
    """When the kernel kills Terraform, its wrapper prints the whole trace."""
    flood = (
        f'{stamp} [TRACE] dag/walk: vertex "module.shard[{number}] (close)" is waiting for '
        f'"module.shard[{number}].aws_s3_bucket.data"\n'
        for number in range(200)
    )
    return "".join(flood) + "Killed\n"
