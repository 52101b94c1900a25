"""Who wrote what to an object, from its `managedFields`, and whom its annotations name."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from tftui.controllers.common.fields import mapping_at, mappings_at, text_at
from tftui.kube.cluster import Document
from tftui.kube.documents import decode, dig
from tftui.model.changes import Change, Contact
from tftui.model.stack import Freeze, Phase, Stack
from tftui.text.safe import one_line
from tftui.text.times import format_time, parse_time

FieldPath = tuple[str, ...]

_MOST_NAMED = 5
_LONGEST_DELAY = timedelta(days=1)
"""Between a change and a failure, where the time of the last good run is not known."""
_CONTROLLER = re.compile(r"(?:controller|manager|operator|provider)\Z")
_ROLES = {
    "Runbook": re.compile(r"(?:run|play)[-_]?book(?:[-_]?(?:url|link))?"),
    "Owner": re.compile(r"(?:team[-_]?)?owner(?:s|[-_]?(?:team|email))?|owned[-_]?by|team|maintainers?"),
    "Contact": re.compile(r"(?:contacts?|on[-_]?call|slack|chat|pager(?:duty)?|escalation)(?:[-_]?[a-z]+)?"),
}


class _Write(NamedTuple):
    """A manager's last write. The API server lists all the fields that it owns, not just those it changed."""

    who: str
    time: datetime
    owned: Document

    def owns(self, path: FieldPath) -> bool:
        return dig(self.owned, *(f"f:{key}" for key in path)) is not None

    @property
    def spec_fields(self) -> list[str]:
        return [key.removeprefix("f:") for key in mapping_at(self.owned, "f:spec") if key != "."]


def last_spec_write(document: Document) -> datetime | None:
    entries = mappings_at(document, "metadata", "managedFields")
    times = (parse_time(entry.get("time")) for entry in entries if dig(entry, "fieldsV1", "f:spec"))
    return max(filter(None, times), default=None)


def _writes(document: Document) -> list[_Write]:
    """Oldest first, without a controller's own: adding its finalizer makes it own the spec's empty parts."""
    entries = mappings_at(document, "metadata", "managedFields")
    reporting = {text_at(entry, "manager") for entry in entries if entry.get("subresource")}
    found = []
    for entry in entries:
        if not entry.get("subresource") and (time := parse_time(entry.get("time"))):
            write = _Write(text_at(entry, "manager"), time, mapping_at(entry, "fieldsV1"))
            if not (write.who in reporting and _CONTROLLER.search(write.who)):
                found.append(write._replace(who=one_line(write.who) or "someone"))
    return sorted(found, key=lambda write: write.time)


def suspension(
    document: Document, field: FieldPath, freezes: Sequence[Freeze]
) -> tuple[str, datetime | None]:
    """Who suspended the object and when, as far as is known."""
    ours = sorted((freeze.at, freeze.by) for freeze in freezes if freeze.at and not freeze.was_suspended)
    if ours:
        return ours[0][1], ours[0][0]
    write = next((write for write in _writes(document) if write.owns(field)), None)
    return (write.who, write.time) if write else ("", None)


def spec_changes(
    stack: Stack, earlier: Stack | None, steering: Sequence[FieldPath], last_good: datetime | None = None
) -> Iterator[Change]:
    """With the object as it was just `earlier`, only that one write, and exactly the fields that it changed.

    `steering` are the fields that start, stop and approve runs. They are never suspects.
    """
    document = decode(stack.raw)
    writes = _writes(document)
    if earlier is None:
        at_creation = [write for write in writes if stack.created and write.time <= stack.created]
        creation = max(at_creation, key=lambda write: len(write.spec_fields), default=None)
        written = [(write, _owned(write, stack, steering)) for write in writes if write is not creation]
    else:
        before = decode(earlier.raw)
        keys = [("spec", key) for key in mapping_at(before, "spec") | mapping_at(document, "spec")]
        changed = [
            path for path in dict.fromkeys((*keys, *steering)) if dig(before, *path) != dig(document, *path)
        ]
        # A write that only removes a field leaves no entry in managedFields.
        new = [write for write in writes if write not in _writes(before)] or [
            write for write in writes if any(map(write.owns, changed))
        ]
        written = [(write, changed) for write in new[-1:]]
    for write, paths in written:
        if not paths:
            continue
        names = tuple(one_line(".".join(path) if path[0] == "spec" else path[-1]) for path in paths)
        listed = ", ".join(names[:_MOST_NAMED])
        if more := len(names[_MOST_NAMED:]):
            listed = f"one or more of {listed} and {more} other fields"
        yield Change(
            id=f"{stack.uid} {write.who} {format_time(write.time)}",
            time=write.time,
            who=write.who,
            fields=names,
            text=f"{'changed' if earlier else 'wrote'} {listed}",
            suspect=not set(paths) <= set(steering) and _leads_to_failure(stack, write.time, last_good),
        )


def _owned(write: _Write, stack: Stack, steering: Sequence[FieldPath]) -> list[FieldPath]:
    # At the first generation, a later time can only be that of a label or an annotation.
    spec = [("spec", key) for key in write.spec_fields] if stack.generation != 1 else []
    return [*spec, *(path for path in steering if path[0] != "spec" and write.owns(path))]


def _leads_to_failure(stack: Stack, time: datetime, last_good: datetime | None) -> bool:
    failed = stack.unsuspended.since if stack.has(Phase.FAILED) else None
    return failed is not None and (last_good or failed - _LONGEST_DELAY) <= time <= failed


def contacts(annotations: Mapping[str, str]) -> tuple[Contact, ...]:
    """Under any prefix: `runbook_url`, `a8r.io/owner`, `example.com/contact`."""
    return tuple(
        Contact(role, text)
        for role, name in _ROLES.items()
        for key in sorted(annotations)
        if name.fullmatch(key.rpartition("/")[2].lower()) and (text := one_line(annotations[key], 2000))
    )
