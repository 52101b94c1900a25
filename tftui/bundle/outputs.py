"""Hides the values of Terraform's outputs, which it prints after a plan or an apply."""

import re

from msgspec import structs

from tftui.terraform.plan import Change, Plan
from tftui.terraform.plan.model import HIDDEN, SENSITIVE, UNKNOWN, Attribute, Mark, Shape

_HEADINGS = ("Outputs:", "Changes to Outputs:")
_ASSIGNMENT = re.compile(r"(\s*+(?:[-+~] )?[\w-]++ ++= )(.*)")
_HEREDOC = re.compile(r"<<-?(\w+)")
_NO_VALUES = ("", HIDDEN, SENSITIVE, UNKNOWN, "<sensitive>")


def without_output_values(text: str) -> str:
    """The same lines. An output keeps its name."""
    if _HEADINGS[0] not in text:
        return text
    lines = text.split("\n")
    listing, closer, margin = False, "", 0
    for number, line in enumerate(lines):
        bare = line.strip()
        indent = len(line) - len(line.lstrip())
        if closer and (not bare or indent > margin or closer.isalnum() or bare.startswith(tuple("}])"))):
            lines[number] = line and line[:indent] + HIDDEN
            if bare.partition(" ")[0] == closer:
                closer = ""
        elif listing and (assignment := _ASSIGNMENT.fullmatch(line)):
            name, value = assignment.groups()
            lines[number] = line if value in _NO_VALUES else name + HIDDEN
            closer, margin = _closer(value), indent
        elif bare:
            listing, closer = bare in _HEADINGS, ""
    return "\n".join(lines)


def _closer(value: str) -> str:
    """What ends a value that goes on below its first line; empty if it does not."""
    if heredoc := _HEREDOC.fullmatch(value):
        return heredoc[1]
    return "}" if value.endswith(("{", "[", "(")) else ""


def without_planned_outputs(plan: Plan) -> Plan:
    return structs.replace(plan, outputs=tuple(map(_hidden_output, plan.outputs)))


def _hidden_output(output: Change) -> Change:
    def hidden(node: Attribute) -> Attribute:
        sides = (node.before, node.after)
        if node.children:
            sides = ("" if node.mark is Mark.ADDED else HIDDEN, "" if node.mark is Mark.REMOVED else HIDDEN)
        before, after = (side if side in _NO_VALUES else HIDDEN for side in sides)
        return Attribute(node.name, node.mark, before, after, Shape.VALUE)

    return structs.replace(output, attributes=tuple(map(hidden, output.attributes)))
