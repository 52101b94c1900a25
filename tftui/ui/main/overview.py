"""The upper half of the screen: causes or objects, filtered."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from tftui.clusters import Clusters, Target
from tftui.fleet.watch.filters import parse_filter
from tftui.model.clusters import Located, MergedFinding
from tftui.model.finding import Finding
from tftui.model.stack import Phase, Stack
from tftui.terraform.plan.model import Plan
from tftui.text.safe import one_line
from tftui.ui.commands import Keymap
from tftui.ui.main.attention import needs_attention
from tftui.ui.widgets.cause_list import CauseList, plain_row
from tftui.ui.widgets.cluster_labels import cluster_labels
from tftui.ui.widgets.header import warning_line
from tftui.ui.widgets.marks import MarkableRows
from tftui.ui.widgets.object_table import ObjectTable

_FRAME_CELLS = 6
_FRAME_ROWS = 3
"""Its two edges, and the columns' titles."""
_FEWEST_ROWS = 4
_TALLEST = 200
_NUMBERED = 9


class Overview(Container):
    def __init__(self, clusters: Clusters, keymap: Keymap, view: str) -> None:
        super().__init__()
        self.view = view
        self.filter_text = ""
        self.objects = ObjectTable(clusters, self._plan_of)
        self.causes = CauseList(clusters, self._wanted)
        self._clusters = clusters
        self._keymap = keymap
        self._filter = parse_filter("")
        self._opened: Finding | None = None
        """The cause whose objects the table is limited to."""
        self._members: frozenset[Located] | None = None
        self._edges = (Content(), Content())
        self._namespaces: list[str] = []

    def compose(self) -> ComposeResult:
        self._display()
        yield self.causes
        yield self.objects

    @property
    def active(self) -> MarkableRows[Any]:
        return self.causes if self.view == "causes" else self.objects

    @property
    def selected_objects(self) -> tuple[Located, ...]:
        """Those that the selected row stands for."""
        if self.view == "causes":
            return self.causes.row.objects if self.causes.row else ()
        return (self.objects.selected,) if self.objects.selected else ()

    @property
    def selected(self) -> Target | None:
        return next(iter(self._clusters.targets(self.selected_objects[:1])), None)

    @property
    def listed(self) -> list[Target]:
        """The objects of the rows in the list, and no others."""
        return self._targets_of(self.active.keys)

    @property
    def marked(self) -> list[Target]:
        return self._targets_of(self.active.marked)

    @property
    def targets(self) -> list[Target]:
        """What a write key acts on: the marked rows, else the row under the cursor."""
        return self.marked if self.active.marked else self._targets_in_order(self.selected_objects)

    @property
    def cause_under_cursor(self) -> list[Target]:
        """Its objects. In the table, those that share the selected object's cause."""
        objects = self.selected_objects
        if self.view == "objects":
            rows = self._clusters.merge({bench: bench.causes.grouped() for bench in self._clusters})
            objects = next((row.objects for row in rows if set(objects) & set(row.objects)), ())
        return self._targets_in_order(objects)

    def _targets_of(self, keys: Sequence[Any]) -> list[Target]:
        return self._targets_in_order(self.causes.objects_of(keys) if self.view == "causes" else keys)

    def _targets_in_order(self, objects: Iterable[Located]) -> list[Target]:
        """A rollout takes the clusters in the order given, however the rows are sorted."""
        places = {bench: place for place, bench in enumerate(self._clusters)}
        return sorted(self._clusters.targets(objects), key=lambda target: places[target.bench])

    def _update_all(self) -> None:
        self.update(Located(bench.context, ref) for bench in self._clusters for ref in bench.fleet.stacks)

    def show(self, view: str) -> None:
        """The cursor stays with its object."""
        selected = self.selected
        self.view, self._opened, self._members = view, None, None
        self._display()
        self._update_all()
        if selected and view == "objects":
            self.objects.select(selected.located)
        # The other list's cursor need not move to be on another object.
        self.active.post_message(self.active.Moved())
        # Only then does it know how many of its rows are in sight.
        self.call_after_refresh(self.draw_edges)

    def open_cause(self) -> bool:
        """Show the objects of the selected cause. False if it has only one."""
        row = self.causes.row
        if self.view != "causes" or row is None or len(row.objects) + len(row.blocked) < 2:
            return False
        self.show("objects")
        self._opened, self._members = row.finding, frozenset((*row.objects, *row.blocked))
        self._update_all()
        return True

    def back(self) -> bool:
        if self.active.marked:
            self.active.action_mark_none()
        elif self.filter_text:
            self.set_filter("")
        elif self._opened:
            self.show("causes")
        else:
            return False
        return True

    def set_filter(self, text: str) -> None:
        """Raises `UsageError`, and then leaves the filter as it was."""
        names = {bench.context: self._clusters.short_names[bench.context] for bench in self._clusters}
        self._filter, self.filter_text = parse_filter(text, names), text.strip()
        self._update_all()

    def go_to_match(self) -> None:
        """An object that the filter names comes before those that only mention it."""
        wanted = self.filter_text.lower()
        named = [key for key in self.objects.keys if wanted in (key.ref.name, str(key.ref))]
        named = named or [key for key in self.objects.keys if key.ref.name.startswith(wanted)]
        if self.view == "causes":
            if any(self.causes.lead_by(key) for key in named):
                return
            if not named and (self.causes.keys or not self.objects.keys):
                return
            # A healthy or blocked object has no row of its own, and is still what was looked for.
            self.show("objects")
        if named and self.objects.selected not in named:
            self.objects.select(named[0])

    def go_to_next(self, phase: Phase) -> bool:
        """To the next listed object in that phase, and from the last to the first. False if there is none."""
        keys = self.objects.keys
        if self.view == "causes":
            keys = list(dict.fromkeys(each for row in self._filtered_causes() for each in row.objects))
        selected = self.selected
        here = selected.located if selected else None
        if (
            selected
            and self.view == "causes"
            and (group := selected.bench.plans.group_of(selected.stack.ref))
        ):
            # One plan of a group stands for the others.
            others = {Located(member.context, member.ref) for member in group.members} - {here}
            keys = [key for key in keys if key not in others]
        after = next((place for place, key in enumerate(keys, 1) if key == here), 0)
        in_turn = self._clusters.targets((*keys[after:], *keys[:after]))
        found = next((target.located for target in in_turn if target.stack.has(phase)), None)
        if found and self.view == "causes":
            return self.causes.lead_by(found)
        if found:
            self.objects.select(found)
        return found is not None

    def update(self, changed: Iterable[Located], *, hold: bool = True) -> None:
        """`hold` is False while rows are still arriving, when the top row is the one to be on."""
        self.active.placeholder = self._placeholder()
        self.objects.labels = self.causes.labels = cluster_labels(self._clusters)
        self.objects.update({key: self._wanted(key) for key in changed}, hold=hold)
        if self.view == "causes":
            self.causes.show(self._filtered_causes() or self._unexplained(), hold=hold)
        self._give_up_spare_rows()
        self.draw_edges()

    @property
    def numbered_namespaces(self) -> list[str]:
        """Those of the keys 1 to 9. A namespace keeps its number for as long as the console runs."""
        if len(self._namespaces) < _NUMBERED:
            fleets = [bench.fleet for bench in self._clusters if bench.fleet.loaded.is_set()]
            new = {name for fleet in fleets for name in +fleet.tally.namespaces} - {*self._namespaces, ""}
            self._namespaces = [*self._namespaces, *sorted(new)][:_NUMBERED]
        return self._namespaces

    def draw_edges(self) -> None:
        rows, room = self.active, self.outer_size.width - _FRAME_CELLS
        title = Content.assemble(
            f"Causes ({len(rows.keys)})" if self.view == "causes" else f"Objects ({len(rows.keys)})",
            (f"  {one_line(self._opened.title)}" if self._opened else "", "$accent"),
            (f"  /{one_line(self.filter_text)}" if self.filter_text else "", "$accent"),
            (f"  {len(rows.marked)} marked" if rows.marked else "", "$warning"),
            (f"  {rows.position}" if rows.position else "", "not bold $rule"),
        )
        warning = warning_line(self._clusters, room, self._keymap.key("warnings"))
        names, keys = ("all", *self.numbered_namespaces), tuple(self._keymap.keys("ns-by-number"))
        numbers = _numbers(keys, names, self._clusters.namespace or "all", room)
        edges = (title, Content.from_rich_text(warning, self.app.console) if warning else numbers)
        if not all(map(Content.is_same, edges, self._edges)):
            self.border_title, self.border_subtitle = self._edges = edges

    def on_resize(self) -> None:
        self.call_after_refresh(self.draw_edges)

    def on_rows_moved(self) -> None:
        self.draw_edges()

    def on_markable_rows_marked(self) -> None:
        self.draw_edges()

    def _give_up_spare_rows(self) -> None:
        """Not while a filter is being typed, so that the panes hold still."""
        if self._clusters.has_loaded and (not self.filter_text or self.has_focus_within):
            height = max(_FEWEST_ROWS, len(self.active.keys)) + _FRAME_ROWS
            self.styles.max_height = min(height, _TALLEST)

    def _plan_of(self, key: Located) -> Plan | None:
        group = self._clusters[key.context].plans.group_of(key.ref)
        return group.plan if group else None

    def _display(self) -> None:
        self.causes.display, self.objects.display = self.view == "causes", self.view == "objects"

    def _wanted(self, key: Located) -> Stack | None:
        """The object, if it belongs in the table."""
        stack = self._clusters.stack(key)
        if stack is None or (self._members is not None and key not in self._members):
            return None
        return stack if not self.filter_text or self._matches((stack,), "", key.context) else None

    def _matches(self, stacks: Sequence[Stack], text: str, context: str) -> bool:
        name = self._clusters.short_names[context] if self._clusters.is_many else ""
        return self._filter(stacks, f"{text} {name}".strip(), context)

    def _filtered_causes(self) -> list[MergedFinding]:
        """A row keeps those of its objects that match, by their own words or by the cause's."""
        if not self.filter_text:
            return self._clusters.causes()
        rows = []
        for row in self._clusters.causes():
            text = f"{row.finding.title} {row.finding.summary} {row.finding.cause}"
            matching = tuple(
                target.located
                for target in self._clusters.targets(row.objects)
                if self._matches((target.stack,), text, target.bench.context)
            )
            if matching or (
                not row.objects and any(self._matches((), text, context) for context in row.parts)
            ):
                rows.append(row._replace(objects=matching))
        return rows

    def _unexplained(self) -> list[MergedFinding]:
        """Some causes are known only once evidence is read. Until then, all must not look well."""
        targets = () if self.filter_text else self._clusters.targets(self.objects.keys)
        return [plain_row(target) for target in targets if needs_attention((target.stack,))]

    def _placeholder(self) -> str:
        clusters, key = self._clusters, self._keymap.key
        first, unknown = next(iter(clusters)), clusters.unknown if clusters.is_many else []
        link, is_empty = first.fleet.link, not any(bench.fleet.stacks for bench in clusters)
        if unknown and not self.filter_text and (is_empty or self.view == "causes"):
            found = (
                "Nothing is known of"
                if len(unknown) == len(clusters)
                else "Nothing so far, but it is unknown for"
            )
            return f"{found} {', '.join(each.context for each in unknown)}. {key('warnings')} says why."
        if is_empty and not clusters.is_many and link.status == "forbidden":
            return f"{link.detail}. :ns NAME tries another namespace."
        if is_empty and not clusters.is_many and link.status not in ("live", "polling"):
            return link.detail or f"Loading from {one_line(first.identity.server)}..."
        if is_empty:
            return (
                f"No Terraform objects in {clusters.namespace or 'any namespace'}. :ns changes the namespace."
            )
        if self.filter_text:
            among = "cause" if self.view == "causes" else "object"
            return (
                f"No {among} matches /{self.filter_text}. "
                f"{key('back')} clears the filter, and {key('view')} switches the view."
            )
        if self.view == "causes":
            return f"Nothing needs attention. {key('view')} shows all objects."
        return f"They are gone. {key('back')} goes back."


@lru_cache(maxsize=1)
def _numbers(keys: tuple[str, ...], namespaces: tuple[str, ...], shown: str, room: int) -> Content:
    line = Content()
    for key, name in zip(keys, namespaces if namespaces[2:] else (), strict=False):
        style = "bold $foreground" if name == shown else ""
        part = Content.assemble("  " if line else "", (key, "$accent"), (f" {one_line(name)}", style))
        if line.cell_length + part.cell_length > room:
            break
        line += part
    return line
