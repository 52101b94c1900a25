"""Finds a controller however and however often it was installed, with as much access as the user has."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise

from msgspec import Struct, structs

from tftui.controllers.common.environment import expand, is_unexpanded, read_environment
from tftui.controllers.common.pods import name_and_tag, read_pod
from tftui.kube.cluster import Cluster, Document, Query
from tftui.kube.documents import dig, find, list_documents
from tftui.kube.errors import ForbiddenError
from tftui.kube.resources import DEPLOYMENTS, LEASES, PODS, Resource
from tftui.model.commands import Commands
from tftui.model.evidence import Install, Pod
from tftui.model.stack import Observation
from tftui.settings import ControllerLocation
from tftui.text.safe import clean

GO_TRUE = ("1", "t", "T", "true", "TRUE", "True")
GO_FALSE = ("0", "f", "F", "false", "FALSE", "False")


class Signature(Struct, frozen=True, kw_only=True):
    """How to recognise one controller."""

    selectors: tuple[str, ...]
    """Label selectors that only this controller's Deployments and Pods match."""
    namespaces: tuple[str, ...]
    """Where it usually runs, for users who may not search the whole cluster."""
    recognises: Callable[[Document], bool]
    """Tells its container by image, arguments or environment, when the labels were changed."""
    containers: tuple[str, ...]
    leases: tuple[str, ...]
    plain_variables: frozenset[str] = frozenset()
    """Environment variables that are settings, not secrets. Only these are kept."""
    watched: Callable[[Install], Sequence[str]] = lambda _: ()
    """The namespaces that its flags confine it to."""


async def find_installs(
    cluster: Cluster, signature: Signature, location: ControllerLocation | None
) -> tuple[Install, ...]:
    """The healthiest first. Too little access to tell whether there is any raises `ForbiddenError`."""
    nearby = (*signature.namespaces, cluster.identity.namespace)
    places: list[str | None] = [location.namespace] if location else [None, *dict.fromkeys(nearby)]
    named = location.deployment if location else ""
    denial: ForbiddenError | None = None
    seen_everywhere = False
    for resource in (DEPLOYMENTS, PODS):
        found: list[Install] = []
        for namespace in places:
            if resource is PODS and namespace is None and not signature.selectors:
                continue
            try:
                found += await _search(cluster, resource, namespace, signature, named)
            except ForbiddenError as error:
                denial = denial or error
                continue
            if namespace == places[0]:
                seen_everywhere |= resource is DEPLOYMENTS
                break
        if found:
            return tuple([await _with_replicas(cluster, install, signature) for install in _in_use(found)])
    if denial and not seen_everywhere:
        raise denial
    return ()


def serving(installs: Sequence[Install], namespace: str) -> Install | None:
    """The one that watches the namespace, else the only one, which ignores it."""
    watching = [install for install in installs if install.watches(namespace)]
    return next(iter(watching or (installs if len(installs) == 1 else ())), None)


def _in_use(installs: list[Install]) -> list[Install]:
    """Leaves out one that is scaled to zero, if others do all its work."""
    kept: list[Install] = []
    for install in sorted(installs, key=lambda install: (install.ready, install.desired), reverse=True):
        replaced = all(any(other.watches(name) for other in kept) for name in install.watched or ("",))
        if install.desired or not replaced:
            kept.append(install)
    return kept


async def _search(
    cluster: Cluster, resource: Resource, namespace: str | None, signature: Signature, named: str
) -> list[Install]:
    # Pods are listed without a selector only within a namespace: a whole cluster has too many.
    unlabelled = ("",) if resource is DEPLOYMENTS or namespace else ()
    found: dict[str, Install] = {}
    for selector in (*signature.selectors, *unlabelled):
        for document in await list_documents(cluster, Query(resource, namespace, labels=selector)):
            if install := await _read(cluster, document, signature, selector, named):
                # The Pods of one Deployment count as one install.
                key = str(install) if resource is DEPLOYMENTS else f"{install.namespace} {install.selector}"
                if key not in found or install.ready > found[key].ready:
                    found[key] = install
        if any(install.desired and not install.watched for install in found.values()):
            break
    return list(found.values())


async def _read(
    cluster: Cluster, document: Document, signature: Signature, matched_by: str, named: str
) -> Install | None:
    namespace, name = document["metadata"]["namespace"], dig(document, "metadata", "name", default="")
    template = dig(document, "spec", "template")
    containers = dig(template or document, "spec", "containers", default=[])
    if not containers or "branch-planner" in name or not name.startswith(named):
        return None
    own = [container for container in containers if signature.recognises(container)]
    if not (own or matched_by or named):
        return None
    by_name = [container for container in containers if container.get("name") in signature.containers]
    container = (own or by_name or containers)[0]
    # Late, as its rules are not needed for the first rows.
    from tftui.text.redaction import Redactor

    redactor = Redactor()
    environment = await read_environment(cluster, namespace, container, signature.plain_variables)
    arguments = [*(container.get("command") or [])[1:], *(container.get("args") or [])]
    labels = dig(document, "spec", "selector", "matchLabels") or dig(
        document, "metadata", "labels", default={}
    )
    running = int(dig(document, "status", "phase") == "Running")
    install = Install(
        namespace=namespace,
        name=_deployment_of(document) or name,
        image=clean(container.get("image", "")),
        arguments=tuple(redactor.text(clean(expand(argument, environment))) for argument in arguments),
        environment={
            key: redactor.text(clean(value))
            for key, value in environment.items()
            if value is not None and key in signature.plain_variables
        },
        unreadable=tuple(sorted(key for key, value in environment.items() if value is None)),
        desired=dig(document, "spec", "replicas", default=1),
        ready=dig(document, "status", "readyReplicas", default=running),
        selector=",".join(f"{key}={value}" for key, value in labels.items() if key != "pod-template-hash"),
        container=container.get("name", ""),
    )
    watched = tuple(signature.watched(install))
    return install if any(map(is_unexpanded, watched)) else structs.replace(install, watched=watched)


def _deployment_of(pod: Document) -> str:
    owners = dig(pod, "metadata", "ownerReferences", default=[])
    names = (owner.get("name", "") for owner in owners if owner.get("kind") == "ReplicaSet")
    return str(next(names, "")).rpartition("-")[0]


async def _with_replicas(cluster: Cluster, install: Install, signature: Signature) -> Install:
    pods: list[Pod] = []
    leader = ""
    with suppress(ForbiddenError):
        documents = await list_documents(cluster, replicas_query(install))
        pods = [pod for document in documents if (pod := read_replica(document, install))]
    with suppress(ForbiddenError):
        for name in signature.leases:
            lease = await find(cluster, LEASES, install.namespace, name)
            leader = leader or clean(dig(lease, "spec", "holderIdentity", default="")).partition("_")[0]
    return structs.replace(install, pods=tuple(pods), leader=leader)


def replicas_query(install: Install) -> Query:
    return Query(PODS, install.namespace, labels=install.selector)


def read_replica(document: Document, install: Install) -> Pod | None:
    """None for a Pod that only shares the selector, as every operator's does under OLM."""
    pod = read_pod(document, install.container)
    if deployment := _deployment_of(document):
        return pod if deployment == install.name else None
    programs = [name_and_tag(each.image)[0] for each in pod.containers]
    is_alike = name_and_tag(install.image)[0] in programs or pod.name.startswith(install.name)
    return pod if is_alike and "branch-planner" not in pod.name else None


def flag_values(install: Install, flag: str) -> list[str]:
    """Each value of `--flag=value` or `--flag value`, and `true` for a bare flag. Go also takes one dash."""
    values = []
    for word, following in pairwise((*install.arguments, "-")):
        name, equals, value = word.partition("=")
        if name in (flag, flag[1:]):
            values.append(value if equals else "true" if following.startswith("-") else following)
    return values


def flag_value(install: Install | None, flag: str) -> str:
    """The last one counts. Empty if there is none."""
    values = flag_values(install, flag) if install else []
    return values[-1] if values else ""


def install_health(title: str, install: Install | None, commands: Commands) -> Observation:
    subject = f"{title} controller"
    if install is None:
        text = f"The {title} controller is not installed: its CRD exists, but no Deployment runs it"
        step = (
            "If a HelmRelease or an Application should install it, read that one's status: its chart "
            "version may not exist, or not render."
        )
        return Observation(subject, False, text, "controller-down", next=(step,))
    running = install.ready or any(
        pod.phase == "Running" and container.name == install.container and container.state in ("running", "")
        for pod in install.pods
        for container in pod.containers
    )
    if running:
        leader = f", led by {install.leader}" if install.leader else ""
        return Observation(subject, True, f"{install} runs {install.image}{leader}")
    reasons = {
        reason
        for pod in install.pods
        for container in pod.containers
        for reason in (pod.reason, container.reason, container.last_reason)
        if reason
    }
    why = f" ({', '.join(sorted(reasons))})" if reasons else ""
    return Observation(
        subject,
        False,
        f"The {title} controller {install} has 0 of {install.desired} replicas ready{why}",
        "controller-down",
        next=(commands.kubectl("-n", install.namespace, "describe", "deployment", install.name),),
    )
