"""A change's attributes as a flat list of items, before any width is known."""

from collections.abc import Sequence
from itertools import groupby, zip_longest

from msgspec import Struct

from tftui.terraform.plan.model import Attribute, Mark, Shape
from tftui.text.safe import plural

_BRACKETS = {
    Shape.OBJECT: ("{", "}"),
    Shape.BLOCK: ("{", "}"),
    Shape.LIST: ("[", "]"),
    Shape.JSON: ("jsonencode(", ")"),
    Shape.HEREDOC: ("<<-EOT", "EOT"),
}
# Unchanged, but they say which thing is changing.
_IDENTIFYING = frozenset({"id", "name", "Sid"})
_CONTEXT = {Shape.HEREDOC: 3, Shape.LIST: 1}
_LONGEST_ALIGNED_NAME = 24


class Item(Struct, gc=False):
    """One line of the diff. A side that does not exist is None."""

    depth: int
    mark: Mark
    head: str
    before: str | None
    after: str | None
    forces_replacement: bool = False
    shape: Shape = Shape.VALUE

    @property
    def text(self) -> str:
        return f"{self.head}{self.before or ''}\n{self.head}{self.after or ''}"


def items(attributes: Sequence[Attribute], *, unchanged: bool, name: str = "") -> list[Item]:
    """`name` stands in for an output's, which its value does not carry."""
    found: list[Item] = []
    _add_all(found, attributes, Shape.OBJECT, 0, unchanged, name)
    return found


def _add_all(
    found: list[Item], nodes: Sequence[Attribute], parent: Shape, depth: int, unchanged: bool, name: str = ""
) -> None:
    shown = _shown(nodes, parent) if not unchanged and any(n.mark is Mark.SAME for n in nodes) else None
    if parent in _CONTEXT:
        noun = "line" if parent is Shape.HEREDOC else "element"
        for is_shown, run in groupby(enumerate(nodes), lambda pair: shown is None or pair[0] in shown):
            group = [node for _, node in run]
            if not is_shown and len(group) > 1:
                found.append(_remark(depth, f"({plural(len(group), f'unchanged {noun}')} hidden)"))
            elif parent is Shape.HEREDOC:
                _add_lines(found, group, depth)
            else:
                for node in group:
                    _add(found, node, "", depth, unchanged)
        return
    kept = nodes if shown is None else [node for index, node in enumerate(nodes) if index in shown]
    width = max(
        [len(n.name) for n in kept if len(n.name) <= _LONGEST_ALIGNED_NAME and n.shape is not Shape.BLOCK],
        default=0,
    )
    for node in kept:
        label = node.name or name
        head = f"{label} " if node.shape is Shape.BLOCK else label and f"{label:{width}} = "
        _add(found, node, head, depth, unchanged)
    if len(kept) < len(nodes):
        found.append(_remark(depth, f"({plural(len(nodes) - len(kept), 'unchanged attribute')} hidden)"))


def _shown(nodes: Sequence[Attribute], parent: Shape) -> set[int]:
    reach = _CONTEXT.get(parent, 0)
    return {
        near
        for index, node in enumerate(nodes)
        if node.mark is not Mark.SAME
        or node.shape is Shape.COMMENT
        or node.forces_replacement
        or parent is Shape.JSON
        or node.name.strip('"') in _IDENTIFYING
        for near in range(index - reach, index + reach + 1)
    }


def _add(found: list[Item], node: Attribute, head: str, depth: int, unchanged: bool) -> None:
    mark = node.mark
    if node.shape is Shape.COMMENT:
        found.append(_remark(depth, node.after))
    elif node.shape not in _BRACKETS:
        before = None if mark is Mark.ADDED else node.before
        after = None if mark is Mark.REMOVED and not node.after else node.after
        found.append(Item(depth, mark, head, before, after, node.forces_replacement))
    else:
        opener, closer = _BRACKETS[node.shape]
        children = node.children
        if (
            node.shape is Shape.JSON
            and len(children) == 1
            and children[0].shape in (Shape.OBJECT, Shape.LIST)
        ):
            # One level of indentation less, which matters at 80 columns.
            inner = children[0]
            opener, closer = opener + _BRACKETS[inner.shape][0], _BRACKETS[inner.shape][1] + closer
            children, shape = inner.children, inner.shape
        else:
            shape = node.shape
        old, new = mark is not Mark.ADDED, mark is not Mark.REMOVED and not node.after
        found.append(
            Item(
                depth,
                mark,
                head,
                opener if old else None,
                opener if new else None,
                node.forces_replacement,
                node.shape,
            )
        )
        _add_all(found, children, shape, depth + 1, unchanged)
        then = f"{closer} -> {node.after}" if node.after else closer
        found.append(
            Item(
                depth,
                Mark.SAME,
                "",
                then if old else None,
                then if new or node.after else None,
                False,
                node.shape,
            )
        )


def _add_lines(found: list[Item], lines: Sequence[Attribute], depth: int) -> None:
    """A run of removed lines and the added ones after it are paired, so that changed words can be marked."""
    for is_same, run in groupby(lines, lambda line: line.mark is Mark.SAME or line.shape is Shape.COMMENT):
        group = list(run)
        if is_same:
            sides = [(line.after.expandtabs(4),) * 2 for line in group]
            found += (Item(depth, Mark.SAME, "", old, new, False, Shape.LINE) for old, new in sides)
            continue
        removed = [line.before.expandtabs(4) for line in group if line.mark is Mark.REMOVED]
        added = [line.after.expandtabs(4) for line in group if line.mark is not Mark.REMOVED]
        for old, new in zip_longest(removed, added):
            mark = Mark.ADDED if old is None else Mark.REMOVED if new is None else Mark.CHANGED
            found.append(Item(depth, mark, "", old, new, False, Shape.LINE))


def _remark(depth: int, text: str) -> Item:
    return Item(depth, Mark.SAME, "", f"# {text}", f"# {text}", False, Shape.COMMENT)
