"""The whole diff, from top to bottom."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from tftui.render.plan.layout import unified
from tftui.render.plan.outline import Group, groups, header, overview, remarks, verdict
from tftui.render.plan.spans import Line, plain, wrap
from tftui.terraform.plan import Change, Plan

if TYPE_CHECKING:
    from rich.text import Text

_MOST_IN_OVERVIEW = 10
_SGR = {"bold": 1, "dim": 2, "reverse": 7, "red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}


def plan_lines(plan: Plan, width: int | None = None, *, unchanged: bool = False) -> "Iterator[Text]":
    """Rows of at most `width` cells; without a width, nothing is wrapped."""
    from rich.text import Text

    return (Text.assemble(*line) for line in all_lines(plan, width, unchanged))


def plan_text(plan: Plan, width: int | None = None, *, colour: bool = False, unchanged: bool = False) -> str:
    """The same rows as one string that ends in a newline. Many times faster to print than `plan_lines`."""
    return "\n".join(map(_ansi if colour else plain, all_lines(plan, width, unchanged))) + "\n"


def all_lines(plan: Plan, width: int | None, unchanged: bool) -> Iterator[Line]:
    gravest, rest = overview(plan, _MOST_IN_OVERVIEW)
    for line in filter(None, (*verdict(plan), *map(header, gravest), rest, *remarks(plan))):
        yield from wrap(line, width, 4)
    for group in groups(plan):
        yield []
        yield group.line
        for change in group.changes:
            yield from change_lines(group, change, width, unchanged)


def change_lines(group: Group, change: Change, width: int | None, unchanged: bool) -> Iterator[Line]:
    yield from wrap([("  ", ""), *group.header(change)], width, 6)
    for item in group.items(change, unchanged=unchanged):
        yield from unified(item, width)


def _ansi(line: Line) -> str:
    return "".join([f"{_escape(style)}{text}\x1b[0m" if style and text else text for text, style in line])


@cache
def _escape(style: str) -> str:
    return f"\x1b[{';'.join(str(_SGR[word]) for word in style.split())}m"
