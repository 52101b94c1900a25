"""Terraform masks its own text, except where a provider copies a secret into an unmarked attribute."""

import re
from itertools import chain

from tftui.terraform.plan.addresses import QUOTED
from tftui.terraform.plan.model import FORCES, HIDDEN, SENSITIVE, UNKNOWN, Attribute, Mark, Shape
from tftui.terraform.plan.readers.masking import COPIES, Secrets

_STRING = re.compile(rf"({QUOTED})( ++= )?")


class Echoes:
    """Collects such copies while the text is read, and then writes the text without them."""

    def __init__(self) -> None:
        self._replacements: list[tuple[range, Attribute, str]] = []
        self._value_lines: list[range] = []
        self._secrets = Secrets()

    def __bool__(self) -> bool:
        return bool(self._replacements)

    def inspect(self, resource_type: str, entries: list[tuple[Attribute, range]]) -> None:
        if entries:
            self._value_lines.append(range(entries[0][1].start, entries[-1][1].stop))
        source, copies = COPIES.get(resource_type, ("", ()))
        copied = [(node, span) for node, span in entries if node.name in copies and not _is_opaque(node)]
        if not copied:
            return
        given = [node for top, _ in entries if top.name == source for _, node in top.walk()]
        sensitive = any(_is_sensitive(node) for node in given)
        # What the text leaves out as unchanged may be sensitive too.
        elided = given or [top for top, _ in entries]
        if not sensitive and not any(node.shape is Shape.COMMENT for node in elided):
            return
        public = {
            side
            for top, _ in entries
            if top.name not in copies
            for _, n in top.walk()
            for side in (n.before, n.after)
        }
        for copy, span in copied:
            self._replacements.append((span, copy, SENSITIVE if sensitive else HIDDEN))
            if sensitive and source != "values":
                sides = {
                    side
                    for _, node in copy.walk()
                    if node.shape is not Shape.COMMENT
                    for side in (node.before, node.after)
                }
                self._secrets.learn([side.strip('"') for side in sides - public - {UNKNOWN, SENSITIVE}])

    def masked(self, lines: list[str]) -> list[str]:
        kept: list[str | None] = list(lines)
        for index in chain.from_iterable(self._value_lines) if self._secrets else ():
            kept[index] = self._secrets.blot(_STRING.sub(self._masked_string, lines[index]))
        for span, node, label in self._replacements:
            first = lines[span.start]
            then = f" -> {UNKNOWN}" if node.after == UNKNOWN and node.mark is not Mark.ADDED else ""
            forces = FORCES if node.forces_replacement else ""
            line = f"{first[: first.index(node.name)]}{node.name} = {label}{then}{forces}"
            kept[span.start : span.stop] = [line, *[None] * (len(span) - 1)]
        return [line for line in kept if line is not None]

    def _masked_string(self, match: re.Match[str]) -> str:
        string, equals = match.groups()
        if not self._secrets.found_in(string[1:-1]):
            return match[0]
        return f'"{SENSITIVE}"{equals}' if equals else SENSITIVE


def _is_opaque(node: Attribute) -> bool:
    return not node.children and {node.before, node.after} <= {"", UNKNOWN, SENSITIVE, HIDDEN}


def _is_sensitive(node: Attribute) -> bool:
    return any(side.startswith("(sensitive") for side in (node.before, node.after))
