"""The timeline on screen, and as a handover note."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from rich.text import Text

from tftui.model.finding import Finding
from tftui.model.stack import Freeze, Ref, Stack
from tftui.model.timeline import Entry, Origin
from tftui.render.findings import names
from tftui.text import markdown
from tftui.text.times import format_time

_MOST_NOTED = 100


def entry_line(entry: Entry, now: datetime, *, with_object: bool) -> Text:
    acted = entry.origin is Origin.ACTION
    return Text.assemble(
        (entry.time.strftime("%H:%M:%S " if entry.time.date() == now.date() else "%m-%d %H:%M:%S "), "dim"),
        f"{entry.ref} " if with_object else "",
        (f"{entry.who} " if acted else "", "bold cyan"),
        (entry.what, "bold cyan" if acted else "red" if entry.warning else "green"),
        f" {entry.text}",
    )


def freezes_in(stacks: Iterable[Stack]) -> dict[str, tuple[Freeze, list[Ref]]]:
    found: dict[str, tuple[Freeze, list[Ref]]] = {}
    for stack in sorted((stack for stack in stacks if stack.freezes), key=lambda stack: stack.ref):
        for freeze in stack.freezes:
            found.setdefault(freeze.id, (freeze, []))[1].append(stack.ref)
    return found


def handover(
    place: str,
    now: datetime,
    entries: Sequence[Entry],
    findings: Sequence[Finding],
    stacks: Iterable[Stack],
    gaps: Sequence[str] = (),
) -> str:
    """What is open, what is frozen, and what happened. People's actions are never left out."""
    recent = {entry.id for entry in entries[-_MOST_NOTED:]}
    noted = [entry for entry in entries if entry.origin is Origin.ACTION or entry.id in recent]
    tables: dict[str, tuple[Sequence[str], list[Sequence[str]]]] = {
        "Open": (
            ("Severity", "Cause", "Objects", "Blocked"),
            [(item.severity, item.summary, names(item.objects), names(item.blocked)) for item in findings],
        ),
        "Frozen": (
            ("Freeze", "By", "Reason", "Objects"),
            [
                (freeze.id, freeze.by, freeze.reason, names(refs))
                for freeze, refs in freezes_in(stacks).values()
            ],
        ),
        "Timeline": (
            ("Time", "Object", "Who", "What", "Detail"),
            [(format_time(entry.time), str(entry.ref), entry.who, entry.what, entry.text) for entry in noted],
        ),
        "Not read": (("What",), [(gap,) for gap in gaps]),
    }
    parts = [f"# Handover: {markdown.escape(place)}, {format_time(now)}"]
    parts += [
        f"## {title}\n\n{markdown.table(*table).rstrip()}" for title, table in tables.items() if table[1]
    ]
    if left_out := len(entries) - len(noted):
        parts.append(f"{left_out} earlier entries by controllers are left out.")
    return "\n\n".join(parts) + "\n"
