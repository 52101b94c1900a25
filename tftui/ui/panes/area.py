"""Holds the panes: one at a time on a small terminal, five side by side on a wide one."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.message import Message

from tftui.model.stack import Stack
from tftui.ui.commands import Keymap
from tftui.ui.widgets.bar import Bar
from tftui.workbench import Workbench

if TYPE_CHECKING:
    from tftui.ui.panes.pane import Pane


class _Tab(NamedTuple):
    label: str
    module: str
    widget: str


# Named, not imported: the first rows must not wait for panes that may never be opened.
TABS = {
    "why": _Tab("Why", "why", "WhyPane"),
    "details": _Tab("Conditions", "facts", "DetailsPane"),
    "events": _Tab("Events", "facts", "EventsPane"),
    "runner-log": _Tab("Runner", "logs", "RunnerLogPane"),
    "controller-log": _Tab("Controller", "logs", "ControllerLogPane"),
    "plan": _Tab("Plan", "plan", "PlanPane"),
    "yaml": _Tab("YAML", "facts", "YamlPane"),
    "dependencies": _Tab("Deps", "facts", "DependenciesPane"),
    "timeline": _Tab("Timeline", "timeline", "TimelinePane"),
    "doctor": _Tab("Doctor", "doctor", "DoctorPane"),
}
SIDE_BY_SIDE = ("why", "details", "events", "runner-log", "controller-log")
WIDE, _TALL = 132, 30


class PaneArea(Vertical):
    class TabClicked(Message):
        def __init__(self, name: str) -> None:
            super().__init__()
            self.name = name

    def __init__(self, bench: Workbench, keymap: Keymap) -> None:
        super().__init__()
        self.current = "why"
        self.panes: dict[str, Pane] = {}
        self._bench = bench
        self._keymap = keymap
        self._stack: Stack | None = None
        self._alone = False
        self._adding = asyncio.Lock()
        self._tabs = Bar(self._tab_line, id="tabs")
        self._tab_spans: dict[str, range] = {}
        self._grid = Container(id="panes")

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self._grid

    @property
    def shown(self) -> tuple[str, ...]:
        size = self.app.size
        together = size.width >= WIDE and size.height >= _TALL and not self._alone
        return SIDE_BY_SIDE if together and self.current in SIDE_BY_SIDE else (self.current,)

    async def open(self, name: str, *, alone: bool | None = None) -> "Pane":
        self.current = name
        self._alone = self._alone if alone is None else alone
        await self.point_at(self._stack)
        return self.panes[name]

    async def point_at(self, stack: Stack | None) -> None:
        async with self._adding:
            self._stack, shown = stack, self.shown
            for name in shown:
                if name not in self.panes:
                    await self._add(name)
        self._grid.set_class(len(shown) > 1, "-together")
        for name, pane in self.panes.items():
            pane.display = name in shown
            if name in shown:
                pane.point_at(stack)
            else:
                pane.rest()
        self._tabs.redraw()

    async def _add(self, name: str) -> None:
        tab, order = TABS[name], list(TABS)
        pane: Pane = getattr(import_module(f"tftui.ui.panes.{tab.module}"), tab.widget)(id=name)
        pane.bench, pane.keymap = self._bench, self._keymap
        pane.add_class("pane")
        later = next((self.panes[other] for other in order[order.index(name) :] if other in self.panes), None)
        self.panes[name] = pane
        await self._grid.mount(pane, before=later)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget.id in self.shown:
            self.current = event.widget.id
            self._tabs.redraw()

    def on_click(self, event: events.Click) -> None:
        for name, span in self._tab_spans.items():
            if event.widget is self._tabs and event.x in span:
                self.post_message(self.TabClicked(name))

    def _tab_line(self, width: int) -> list[Text]:
        line = Text.assemble(
            ("─ ", "dim"), (str(self._stack.ref) if self._stack else "no object", "bold"), " "
        )
        line.truncate(max(10, width - len(TABS[self.current].label) - 4), overflow="ellipsis")
        names = list(TABS)
        # The open tab is always among those that fit.
        while line.cell_len + sum(len(TABS[name].label) + 2 for name in names) >= width and len(names) > 1:
            names.remove(names[-1] if names[-1] != self.current else names[-2])
        line.append("─", "dim")
        self._tab_spans = {}
        for name in names:
            label = f" {TABS[name].label} "
            self._tab_spans[name] = range(line.cell_len, line.cell_len + len(label))
            line.append(label, "bold reverse" if name == self.current else "dim")
        line.append("─" * (width - line.cell_len), "dim")
        return [line]
