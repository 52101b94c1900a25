"""The footer: the keys that matter here, as many as fit."""

from collections.abc import Iterable

from rich.text import Text

Hint = tuple[str, str]
"""A key and what it does."""


def hints_line(hints: Iterable[Hint], width: int, always: Iterable[Hint] = ()) -> Text:
    def part(hint: Hint) -> Text:
        key, label = hint
        return Text.assemble(
            " ", (key, "bold cyan"), " " if key.startswith(":") and len(key) > 1 else f" {label} "
        )

    line, end = Text(), Text("").join(map(part, always))
    for hint in hints:
        if line.cell_len + part(hint).cell_len + end.cell_len <= width:
            line.append(part(hint))
    return line + end
