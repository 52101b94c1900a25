"""Where the console is, as whom, and how far the picture can be trusted."""

from rich.cells import cell_len
from rich.text import Text

from tftui.render.phases import counts_lines
from tftui.text.safe import one_line
from tftui.workbench import Workbench

_LINKS = {
    "loading": ("loading", "yellow"),
    "live": ("live", "green"),
    "polling": ("polling", "yellow"),
    "stale": ("STALE", "bold red reverse"),
    "forbidden": ("FORBIDDEN", "bold red reverse"),
    "absent": ("no CRDs", "yellow"),
}
_SHORTEST_NAME = 5
_ROOMY = 60


def problems(bench: Workbench) -> list[str]:
    link = bench.fleet.link
    return list(dict.fromkeys(filter(None, (link.detail, *bench.fleet.warnings))))


def header_lines(bench: Workbench, width: int, warnings_key: str) -> list[Text]:
    fleet = bench.fleet
    known = fleet.stacks or fleet.link.status in ("live", "polling")
    counts = counts_lines(fleet.stacks.values(), width - 1) if known else [Text("Objects unknown", "dim")]
    lines = [_place(bench, width), *(Text(" ") + line for line in counts[: 2 if width >= _ROOMY else 1])]
    if found := problems(bench):
        more = f" ({warnings_key} for {'all ' + str(len(found)) if len(found) > 1 else 'more'})"
        line = Text(f" {one_line(found[0])}", "yellow")
        if len(found) > 1 or line.cell_len > width:
            line.truncate(width - len(more), overflow="ellipsis")
            line.append(more)
        lines.append(line)
    return lines


def _place(bench: Workbench, width: int) -> Text:
    fleet, mode = bench.fleet, bench.source.mode
    state = ("saved", "cyan") if mode == "bundle" else _LINKS[fleet.link.status]
    clock = bench.clock().strftime(" %H:%MZ ") if width >= _ROOMY else ""
    right = Text.assemble(state, " ", (clock, "dim"))
    word = f" {mode.upper()} " if width >= _ROOMY else mode.upper()
    badge = Text("") if mode == "cluster" else Text.assemble((word, "bold yellow reverse"), " ")
    access = ("read-only", "cyan") if bench.read_only else ("read-write", "yellow" if bench.protected else "")
    gap, everywhere = ("  ", "all namespaces") if width >= _ROOMY else (" ", "all")
    scope = " ".join(filter(None, (fleet.namespace or everywhere, fleet.scope.labels, fleet.scope.kind)))
    room = width - right.cell_len - badge.cell_len - len(access[0]) - 3 * len(gap) - 2
    context, user, scope = _fit([bench.identity.context, bench.user, scope], room)
    left = Text.assemble(" ", badge, (context, "bold"), gap, user, gap, access, gap, scope)
    left.truncate(width - right.cell_len - 1, pad=True)
    return left + Text(" ") + right


def _fit(names: list[str], room: int) -> list[str]:
    """Shorten the longest first, from the front: an ARN or a ServiceAccount ends with what tells."""
    names = [one_line(name) for name in names]
    limit = max(map(len, names))
    while limit > _SHORTEST_NAME and sum(min(cell_len(name), limit) for name in names) > room:
        limit -= 1
    return [name if len(name) <= limit else "…" + name[1 - limit :] for name in names]
