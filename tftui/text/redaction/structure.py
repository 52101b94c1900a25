"""Which strings of a Kubernetes object are masked whole, which are URLs, and which are free text."""

import json
from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import cache
from typing import Any

from tftui.text.redaction.names import Secrecy, secrecy

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Role(Enum):
    TEXT = auto()
    NAME = auto()
    """Free text that names something, and so must survive in other text."""
    URL = auto()
    MASKED = auto()
    ENCODED = auto()
    """Masked, and in base64."""
    DROPPED = auto()


Visit = Callable[[Any, Role, str], Any]
"""Gets a leaf, its role and the name that it goes by; returns what takes its place."""
_Rule = tuple[tuple[str, ...], Role]

_DEEPEST = 100
_CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")
_POD_SPEC_PATHS = (
    *(f"{kind}.{field}" for kind in _CONTAINER_LISTS for field in ("command", "args")),
    "volumes.csi.volumeAttributes",
    "volumes.flexVolume.options",
)


def walk(document: dict[str, Any], paths: Iterable[str], visit: Visit) -> dict[str, Any]:
    """A copy made of what `visit` returns, without managed fields and the last applied configuration."""
    rules = [_parse(path) for path in paths]
    copy: dict[str, Any] = _walk(document, rules, Role.TEXT, "", visit, 0)
    return copy


def last_applied(value: object) -> dict[str, Any]:
    try:
        document = json.loads(str(value))
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


@cache
def _parse(path: str, role: Role = Role.MASKED) -> _Rule:
    steps = tuple(path.removeprefix("url:").replace("[]", "").split("."))
    return steps, Role.URL if path.startswith("url:") else role


def _walk(node: Any, rules: list[_Rule], role: Role, name: str, visit: Visit, depth: int) -> Any:
    if depth > _DEEPEST:
        return visit("nested too deeply", Role.MASKED, name)
    if isinstance(node, list | tuple):
        # In a command line, the flag before a value is its name.
        names = [
            item if isinstance(item, str) and item[:1] == "-" and "=" not in item else name for item in node
        ]
        return [
            _walk(item, rules, role, flag, visit, depth + 1)
            for item, flag in zip(node, [name, *names], strict=False)
        ]
    if not isinstance(node, dict):
        return visit(node, role, name)
    rules = rules + _implied_rules(node)
    copy = {}
    for key, child in node.items():
        if key == LAST_APPLIED:
            visit(child, Role.DROPPED, key)
        elif key != "managedFields":
            below = [(steps[1:], kind) for steps, kind in rules if steps and steps[0] in (key, "*")]
            child_name = _name_of(str(key), node, name)
            child_role = _role_of(str(key), child, child_name, role, below)
            copy[visit(key, Role.TEXT, "")] = _walk(child, below, child_role, child_name, visit, depth + 1)
    return copy


def _implied_rules(node: dict[str, Any]) -> list[_Rule]:
    """The places that hold secrets in any object: Secrets and Pod specs, at whatever depth."""
    rules = []
    if node.get("kind") == "Secret":
        rules += [_parse("data", Role.ENCODED), _parse("stringData")]
    elif node.get("kind") == "SecretList":
        rules.append(_parse("items.data", Role.ENCODED))
    if isinstance(node.get("env"), list):
        rules.append(_parse("env.value"))
    if _is_pod_spec(node):
        rules += map(_parse, _POD_SPEC_PATHS)
    if _is_pod_spec(node.get("spec")):
        rules.append(_parse("metadata.annotations"))
    return rules


def _is_pod_spec(node: object) -> bool:
    return isinstance(node, dict) and any(
        isinstance(node.get(key), list) for key in (*_CONTAINER_LISTS, "volumes")
    )


def _name_of(key: str, parent: dict[str, Any], parent_name: str) -> str:
    if key == "value":
        return str(parent.get("name") or parent.get("key") or parent_name)
    return key


def _role_of(key: str, child: object, name: str, inherited: Role, rules: list[_Rule]) -> Role:
    ending = [role for steps, role in rules if not steps]
    if inherited in (Role.MASKED, Role.ENCODED):
        return inherited
    if ending:
        return max(ending, key=lambda role: role.value)
    if isinstance(child, str) and inherited is not Role.URL:
        if secrecy(name) is Secrecy.CERTAIN:
            return Role.MASKED
        if key in ("name", "namespace", "uid", "image") or key.endswith(("Name", "Revision", "revision")):
            return Role.NAME
    return inherited
