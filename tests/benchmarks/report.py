"""Prints each figure as it is measured, and remembers which targets were missed."""

import math

_COLUMNS = "{:<46}{:>10}{:>10}{:>8}{:>10}  {}"


def p95(samples):
    return sorted(samples)[math.ceil(0.95 * len(samples)) - 1]


def _number(value):
    return f"{value:,.0f}" if abs(value) >= 100 or isinstance(value, int) else f"{value:.3g}"


class Report:
    def __init__(self):
        self.missed = []
        self._title = ""

    def section(self, title, ours="tftui", theirs=""):
        self._title = title
        print(f"\n{title}\n" + _COLUMNS.format("", ours, theirs, "ratio" * bool(theirs), "target", ""))

    def figure(self, name, value, most=None, other=None):
        """`most` limits the value itself. `other` is shown beside it."""
        target = "" if most is None else _number(most)
        beside = "" if other is None else _number(other)
        self._row(name, _number(value), beside, "", target, most is None or value <= most)

    def ratio(self, name, ours, theirs, most=None):
        ratio = ours / theirs
        target = "" if most is None else f"{most:g}x"
        self._row(name, _number(ours), _number(theirs), f"{ratio:.3f}", target, most is None or ratio <= most)

    def _row(self, name, ours, theirs, ratio, target, met):
        print(
            _COLUMNS.format(name, ours, theirs, ratio, target, "" if met else "MISSED").rstrip(), flush=True
        )
        if not met:
            self.missed.append(f"{self._title}: {name}")
