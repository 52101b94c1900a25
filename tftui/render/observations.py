"""The results of checks."""

from collections.abc import Iterable

from rich.text import Text

from tftui.model.stack import Observation

_MARKS = {True: ("ok  ", "green"), False: ("FAIL", "bold red"), None: ("warn", "yellow")}


def observation_lines(observations: Iterable[Observation]) -> list[Text]:
    lines = []
    for item in observations:
        cause = f" ({item.cause})" if item.cause and item.ok is False else ""
        lines.append(
            Text.assemble(_MARKS[item.ok], " ", (f"{item.subject}: ", "bold"), item.text, (cause, "dim"))
        )
        lines += [Text.assemble(("     Next: ", "green"), step) for step in item.next]
    return lines
