"""Who will put a hand-made change back, and how to make the change in Git instead."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct

from tftui.controllers.checks import Lookups
from tftui.kube.cluster import Cluster, Document, Query
from tftui.kube.documents import decode, dig, find
from tftui.kube.errors import ForbiddenError, NotFoundError
from tftui.kube.resources import Resource
from tftui.text.safe import one_line

FieldPath = tuple[str, ...]

APPLICATIONS = Resource("argoproj.io", "v1alpha1", "applications", "Application")
_KUSTOMIZATIONS = Resource("kustomize.toolkit.fluxcd.io", "v1", "kustomizations", "Kustomization")
_HELM_RELEASES = Resource("helm.toolkit.fluxcd.io", "v2", "helmreleases", "HelmRelease")
_GIT_MANAGERS = frozenset({"kustomize-controller", "helm-controller", "argocd-controller", "helm"})
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class GitOwner(Struct, frozen=True):
    name: str
    reverts: bool | None
    """Whether it undoes changes by itself. None if it could not be read."""
    escape: str
    ignored: tuple[str, ...] = ()
    """JSON pointers that it leaves alone."""


def changed_fields(body: Document, path: FieldPath = ()) -> Iterator[tuple[FieldPath, object]]:
    for key, value in body.items():
        if isinstance(value, dict):
            yield from changed_fields(value, (*path, key))
        else:
            yield (*path, key), value


def _pointer(path: FieldPath) -> str:
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)


def managers_of(document: Document, path: FieldPath) -> list[str]:
    return [
        one_line(entry.get("manager", ""))
        for entry in dig(document, "metadata", "managedFields", default=[])
        if dig(entry, "fieldsV1", *(f"f:{key}" for key in path)) is not None
    ]


def _declared(document: Document, path: FieldPath) -> bool:
    if _GIT_MANAGERS.intersection(managers_of(document, path)):
        return True
    # Argo CD applies on the client side by default, which leaves Git's version in this annotation.
    try:
        applied = decode(dig(document, "metadata", "annotations", _LAST_APPLIED, default="{}").encode())
    except msgspec.DecodeError:
        return False
    return dig(applied, *path) is not None


async def find_owner(lookups: Lookups, document: Document) -> GitOwner | None:
    labels = dig(document, "metadata", "labels", default={})
    if labels.get("infra.weave.works/branch-planner") == "true":
        # These copy their primary's labels, but no Kustomization owns them.
        return None
    for resource in (_KUSTOMIZATIONS, _HELM_RELEASES):
        if name := labels.get(f"{resource.group}/name"):
            namespace = labels.get(f"{resource.group}/namespace") or document["metadata"]["namespace"]
            return await _flux_owner(lookups, document, resource, namespace, name)
    return await _argocd_owner(lookups, document)


async def _flux_owner(
    lookups: Lookups, document: Document, resource: Resource, namespace: str, name: str
) -> GitOwner:
    owner = None
    with suppress(ForbiddenError):
        owner = await lookups.once(
            (resource, namespace, name), lambda: find(lookups.cluster, resource, namespace, name)
        )
    reverts = None if owner is None else not dig(owner, "spec", "suspend")
    if resource is _HELM_RELEASES and owner:
        reverts = reverts and dig(owner, "spec", "driftDetection", "mode") == "enabled"
    if dig(document, "metadata", "annotations", "kustomize.toolkit.fluxcd.io/reconcile") == "disabled":
        reverts = False
    return GitOwner(f"{resource.kind} {namespace}/{name}", reverts, f"suspend the {resource.kind}")


async def _argocd_owner(lookups: Lookups, document: Document) -> GitOwner | None:
    metadata = document["metadata"]
    identity = (
        document.get("apiVersion", "").partition("/")[0],
        document.get("kind"),
        metadata["namespace"],
        metadata["name"],
    )
    tracked, _, target = dig(metadata, "annotations", "argocd.argoproj.io/tracking-id", default="").partition(
        ":"
    )
    certain = tracked if target == "{}/{}:{}/{}".format(*identity) else ""
    certain = certain or (
        "" if target else dig(metadata, "labels", "argocd.argoproj.io/instance", default="")
    )
    # Helm sets this label too, so it counts only if an Application claims the object.
    guess = "" if target else dig(metadata, "labels", "app.kubernetes.io/instance", default="")
    namespace, _, name = one_line(certain or guess).rpartition("_")
    if not name:
        return None
    escape = "add ignoreDifferences to the Application"
    for application in await _applications(lookups, namespace, name):
        claimed = any(
            (item.get("group"), item.get("kind"), item.get("namespace"), item.get("name")) == identity
            for item in dig(application, "status", "resources", default=[])
        )
        if certain or claimed:
            heals = bool(dig(application, "spec", "syncPolicy", "automated", "selfHeal"))
            enabled = dig(application, "spec", "syncPolicy", "automated", "enabled", default=True)
            title = f"Argo CD Application {name}" + (" (self-heal)" if heals else "")
            return GitOwner(title, heals and enabled, escape, _ignored(application, identity[0]))
    return GitOwner(f"Argo CD Application {name}", None, escape) if certain else None


async def _applications(lookups: Lookups, namespace: str, name: str) -> list[Document]:
    for place in (namespace,) if namespace else (None, "argocd"):
        with suppress(ForbiddenError, NotFoundError):
            return await lookups.documents(Query(APPLICATIONS, place, fields=f"metadata.name={name}"))
    return []


def _ignored(application: Document, group: str) -> tuple[str, ...]:
    if "RespectIgnoreDifferences=true" not in dig(
        application, "spec", "syncPolicy", "syncOptions", default=[]
    ):
        return ()
    return tuple(
        pointer
        for rule in dig(application, "spec", "ignoreDifferences", default=[])
        if rule.get("group") in (group, "*")
        for pointer in rule.get("jsonPointers") or []
    )


def _at_risk(owner: GitOwner, path: FieldPath) -> bool:
    pointer = _pointer(path) + "/"
    return owner.reverts is not False and not any(
        pointer.startswith(f"{ignored}/") for ignored in owner.ignored
    )


async def held_in_git(cluster: Cluster, document: Document, spec_field: str) -> str:
    """Who will restore this field if it is cleared; empty if nobody."""
    path = ("spec", spec_field)
    if not _declared(document, path):
        return ""
    owner = await find_owner(Lookups(cluster), document)
    if owner:
        return owner.name if _at_risk(owner, path) else ""
    return ", ".join(sorted(_GIT_MANAGERS.intersection(managers_of(document, path))))


def revert_warning(owner: GitOwner, document: Document, body: Document) -> str:
    paths = [path for path, _ in changed_fields(body) if path[0] == "spec" and _at_risk(owner, path)]
    if not paths:
        return ""
    declared = [path for path in paths if _declared(document, path)]
    fields = ", ".join(".".join(path) for path in declared or paths)
    if declared:
        verb = "will" if owner.reverts else "may"
        return f"{owner.name} {verb} revert {fields}, which Git sets. Commit the change, or {owner.escape}."
    return f"{owner.name} manages this object, and will revert {fields} if Git sets it."


def reverted(document: Document, body: Document) -> str:
    """Says which spec field of a patch no longer holds, and who changed it."""
    for path, value in changed_fields(body):
        current = dig(document, *path)
        if path[0] == "spec" and (current or None) != (value or None):
            by = ", ".join(managers_of(document, path))
            return f"{'.'.join(path)} was reverted" + (f" by {by}" if by else "")
    return ""


def git_change(document: Document, body: Document) -> str:
    """The lines to commit, and the block that makes Argo CD leave hand-made changes alone."""
    import yaml

    metadata, kind = document["metadata"], document.get("kind", "")
    group = document.get("apiVersion", "").partition("/")[0]
    head = {"apiVersion": document.get("apiVersion"), "kind": kind}
    change = head | {
        "metadata": {"name": metadata["name"], "namespace": metadata["namespace"]},
        "spec": body["spec"],
    }
    pointers = [
        "/spec/approvePlan",
        "/spec/suspend",
        "/spec/tfstate/forceUnlock",
        "/spec/tfstate/lockIdentifier",
    ]
    pointers += [_pointer(path) for path, _ in changed_fields(body)]
    pointers.append(_pointer(("metadata", "annotations", f"{group}/reconcile")))
    block = {
        "spec": {
            "ignoreDifferences": [
                {"group": group, "kind": kind, "jsonPointers": list(dict.fromkeys(pointers))}
            ],
            "syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]},
        }
    }
    commented = "".join(f"# {line}\n" for line in yaml.safe_dump(block, sort_keys=False).splitlines())
    return (
        "# Set this in the object's manifest and commit it (null removes a field):\n"
        f"{yaml.safe_dump(change, sort_keys=False)}\n"
        f"# Or let an Argo CD Application leave such changes alone:\n{commented}"
    )
