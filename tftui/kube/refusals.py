"""The words for a request that is turned down, the same from every kind of cluster."""

from tftui.errors import RefusedError
from tftui.kube.errors import ForbiddenError
from tftui.kube.resources import Resource


def forbidden(verb: str, resource: Resource, namespace: str | None, subresource: str = "") -> ForbiddenError:
    what = f"{resource}/{subresource}" if subresource else str(resource)
    where = f" in namespace {namespace}" if namespace else " in all namespaces"
    return ForbiddenError(f"forbidden: cannot {verb} {what}{where if resource.namespaced else ''}", 403)


def is_denial(problem: str) -> bool:
    """Whether a problem that was passed on as text came from `forbidden`."""
    return "forbidden: cannot " in problem


def read_only_refusal(verb: str, resource: Resource) -> RefusedError:
    return RefusedError(f"read-only mode: will not {verb} {resource}")
