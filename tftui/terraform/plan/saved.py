"""A masked plan as versioned JSON, for support bundles."""

from collections.abc import Callable
from functools import cache
from zlib import crc32

import msgspec
from msgspec.structs import replace

from tftui.terraform.plan.errors import (
    MAX_BYTES,
    MAX_DEPTH,
    Problem,
    UnreadablePlanError,
    too_deep,
    too_large,
)
from tftui.terraform.plan.model import HIDDEN, MASKS, UNKNOWN, Attribute, Change, Plan, Shape
from tftui.text.safe import clean, one_line

VERSION = 1

_Rewrite = Callable[[str], str]
_Nodes = tuple[Attribute, ...]


class _Saved(msgspec.Struct):
    tftui_plan: int
    plan: msgspec.Raw


def scrub_plan(plan: Plan, scrub: _Rewrite) -> Plan:
    """`scrub` sees each value as `name = value`, so that it can judge a value by its name."""
    scrub = cache(scrub)
    return _rewrite_plan(plan, scrub, scrub, lambda nodes, name: _scrub_attributes(nodes, name, scrub))


def dump_plan(plan: Plan, scrub: _Rewrite) -> bytes:
    return msgspec.json.encode({"tftui_plan": VERSION, "plan": scrub_plan(plan, scrub)})


def load_plan(data: bytes) -> Plan:
    """The bytes may come from anyone, so they are checked and cleaned again."""
    if len(data) > MAX_BYTES:
        raise too_large()
    try:
        saved = msgspec.json.decode(data, type=_Saved)
        if saved.tftui_plan != VERSION:
            detail = f"it was saved in format {saved.tftui_plan}, and this tftui reads format {VERSION}"
            raise UnreadablePlanError(Problem.NOT_A_PLAN, detail)
        plan = msgspec.json.decode(saved.plan, type=Plan)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UnreadablePlanError(Problem.CORRUPT, one_line(str(error), 120)) from None
    except RecursionError:
        raise too_deep() from None
    return _rewrite_plan(plan, single_line, clean, lambda nodes, _: _clean_attributes(nodes, 0))


def single_line(text: str) -> str:
    """Clean text without line breaks. Unlike `one_line`, it keeps every space."""
    return clean(text).replace("\n", " ")


def _rewrite_plan(plan: Plan, line: _Rewrite, text: _Rewrite, nodes: Callable[[_Nodes, str], _Nodes]) -> Plan:
    return replace(
        plan,
        changes=tuple(_rewrite_change(c, line, nodes(c.attributes, "")) for c in plan.changes),
        drift=tuple(_rewrite_change(c, line, nodes(c.attributes, "")) for c in plan.drift),
        outputs=tuple(_rewrite_change(c, line, nodes(c.attributes, c.address)) for c in plan.outputs),
        invocations=tuple(map(line, plan.invocations)),
        diagnostics=tuple(map(line, plan.diagnostics)),
        notes=tuple(map(line, plan.notes)),
        tool_version=line(plan.tool_version),
        lock_file=text(plan.lock_file),
        # A scrubber judges values better one by one, and the same values must not get out a second way.
        text="",
    )


def _rewrite_change(change: Change, line: _Rewrite, attributes: _Nodes) -> Change:
    return Change(
        address=line(change.address),
        action=change.action,
        deposed=line(change.deposed),
        reason=line(change.reason),
        moved_from=line(change.moved_from),
        import_id=change.import_id and line(change.import_id),
        attributes=attributes,
        forced_by=tuple(map(line, change.forced_by)),
    )


def _clean_attributes(nodes: _Nodes, depth: int) -> _Nodes:
    if nodes and depth > MAX_DEPTH + 1:
        raise too_deep()
    return tuple(
        replace(
            node,
            name=single_line(node.name),
            before=single_line(node.before),
            after=single_line(node.after),
            children=_clean_attributes(node.children, depth + 1),
        )
        for node in nodes
    )


def _scrub_attributes(nodes: _Nodes, parent: str, scrub: _Rewrite) -> _Nodes:
    # In `env { name = "DB_PASSWORD", value = "…" }` the telling name is a sibling's value.
    label = next((n.after or n.before for n in nodes if n.name.strip('"').lower() in ("name", "key")), "")
    scrubbed = []
    for node in nodes:
        name = node.name.strip('"') or parent
        names = [name, label.strip('"')] if label and name.lower() == "value" else [name]
        before, after = node.before, node.after
        for each in names:
            before, after = _scrub_value(each, before, scrub), _scrub_value(each, after, scrub)
        if node.shape is Shape.HEREDOC:
            children = _scrub_lines(name, node.children, scrub)
        else:
            children = _scrub_attributes(node.children, name, scrub)
        scrubbed.append(replace(node, name=scrub(node.name), before=before, after=after, children=children))
    return tuple(scrubbed)


def _scrub_value(name: str, value: str, scrub: _Rewrite) -> str:
    if not value or value == UNKNOWN or value in MASKS:
        return value
    prefix = f"{name} = "
    result = scrub(prefix + value)
    return result.removeprefix(prefix) if result.startswith(prefix) else HIDDEN


def _scrub_lines(name: str, lines: _Nodes, scrub: _Rewrite) -> _Nodes:
    """Lines are scrubbed together, because a private key is known by its first line."""
    text = "\n".join(line.before or line.after for line in lines)
    results = scrub(text).split("\n")
    # Only the name can make this value look secret. It differs by name, as a scrubber may remember it.
    probe = f'"probe-{crc32(name.encode()) % 100_000}"'
    if len(results) != len(lines) or _scrub_value(name, probe, scrub) != probe:
        return (Attribute("", lines[0].mark, HIDDEN, HIDDEN, Shape.COMMENT),) if lines else ()
    return tuple(
        replace(line, before=line.before and result, after=line.after and result)
        for line, result in zip(lines, results, strict=True)
    )
