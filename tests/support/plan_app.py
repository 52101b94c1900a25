"""An app that holds nothing but the plan view."""

from pathlib import Path

from textual.app import App

from tftui.ui.plan.view import PlanView


class PlanApp(App):
    CSS_PATH = Path(__file__).resolve().parents[2] / "styles" / "plan.tcss"

    def compose(self):
        yield PlanView()

    @property
    def view(self):
        return self.query_one(PlanView)

    @property
    def rows(self):
        return [self.view.render_line(y).text.rstrip() for y in range(self.view.size.height)]

    @property
    def cursor_row(self):
        (row,) = (row for row in self.rows if row.startswith("▶"))
        return row
