"""Checks of what a runner needs before it can start."""

import asyncio
import re
from collections.abc import Sequence
from datetime import datetime

from tftui.controllers.common.checks import checked
from tftui.controllers.common.events import oldest_first, read_event
from tftui.controllers.common.fields import mapping_at, mappings_at, number_at, text_at
from tftui.controllers.common.install import flag_value
from tftui.controllers.common.lookups import Lookups
from tftui.controllers.runner_based.passes import error_in
from tftui.controllers.runner_based.progress import SLOW_START, left_behind
from tftui.controllers.runner_based.sources import fetch_source, source_name
from tftui.controllers.runner_based.terraform_object import TerraformObject
from tftui.kube.cluster import Cluster, Document, LogQuery, Query
from tftui.kube.documents import dig, list_documents
from tftui.kube.logs import follow_log
from tftui.kube.pods import parse_quantity
from tftui.kube.resources import (
    CLUSTER_ROLE_BINDINGS,
    CONFIG_MAPS,
    EVENTS,
    RESOURCE_QUOTAS,
    ROLE_BINDINGS,
    SECRETS,
    SERVICE_ACCOUNTS,
    Resource,
)
from tftui.model.evidence import Event, Install, LogLine, Pod
from tftui.model.stack import Observation
from tftui.text.safe import one_line
from tftui.text.times import age

RUNNER_UID = 65532
_MESSAGE_SIZE_FLAG = "--runner-grpc-max-message-size"
_DEFAULT_MESSAGE_MIB = 4
_RUNNER_REFUSED = re.compile(r"unable to lookup or create runner|failed to create runner")
_START_TROUBLES = {
    "runner-unschedulable": re.compile(r"^FailedScheduling "),
    "image-pull-failed": re.compile(r"Failed to pull image|Back-off pulling image|InvalidImageName"),
    "runner-crashed": re.compile(
        r"^(FailedMount|FailedCreatePodSandBox) |^Failed Error: (secret|configmap) "
    ),
}
_ANSWERS_A_CALL = re.compile(r'upload|extract|backend|binary|initializ|"instance-id": ?"\w', re.IGNORECASE)
_MOST_STARTUP_LINES = 5


@checked("runner identity")
async def identity(lookups: Lookups, namespace: str, account: str) -> list[Observation]:
    subject = f"runner identity in {namespace}"
    if not await lookups.exists(SERVICE_ACCOUNTS, namespace, account):
        create = lookups.commands.kubectl("-n", namespace, "create", "serviceaccount", account)
        step = f"Run `{create}`, then bind it."
        text = f"ServiceAccount {namespace}/{account} does not exist, so no runner can be created"
        return [Observation(subject, False, text, "runner-service-account-missing", next=(step,))]
    for query in (Query(ROLE_BINDINGS, namespace), Query(CLUSTER_ROLE_BINDINGS)):
        if binding := next(
            (item for item in await lookups.documents(query) if binds(item, namespace, account)), None
        ):
            role = dig(binding, "roleRef", "name")
            return [Observation(subject, True, one_line(f"ServiceAccount {account} is bound to {role}"))]
    text = (
        f"No RoleBinding gives ServiceAccount {namespace}/{account} access to Secrets, ConfigMaps and Leases"
    )
    return [Observation(subject, False, text, "runner-rolebinding-missing")]


def binds(binding: Document, namespace: str, account: str) -> bool:
    home = dig(binding, "metadata", "namespace")
    # Kubernetes' own bindings give every ServiceAccount discovery, and nothing that a runner needs.
    is_own = dig(binding, "roleRef", "name", default="").startswith("system:")
    groups = () if is_own else ("system:serviceaccounts", f"system:serviceaccounts:{namespace}")
    return any(
        (who.get("kind"), who.get("name"), who.get("namespace") or home)
        == ("ServiceAccount", account, namespace)
        or who.get("name") in groups
        for who in binding.get("subjects") or []
    )


@checked("quota")
async def quota(lookups: Lookups, namespace: str) -> list[Observation]:
    quotas = await lookups.documents(Query(RESOURCE_QUOTAS, namespace))
    # The first quantity imports a large library, which would hold up the keys.
    full = await asyncio.to_thread(_used_up, quotas, namespace) if quotas else []
    return [
        Observation(
            f"quota in {namespace}",
            False,
            one_line(f"No room for a runner: {text} is used up"),
            "runner-quota-exhausted",
        )
        for text in full
    ]


def _used_up(quotas: Sequence[Document], namespace: str) -> list[str]:
    return [
        f"{name} ({limit}) in ResourceQuota {namespace}/{dig(item, 'metadata', 'name')}"
        for item in quotas
        for name, limit in dig(item, "status", "hard", default={}).items()
        if name.rpartition(".")[2] in ("pods", "count/pods", "cpu", "memory")
        and parse_quantity(dig(item, "status", "used", name, default="0")) >= parse_quantity(limit)
    ]


@checked("references")
async def references(lookups: Lookups, obj: TerraformObject) -> list[Observation]:
    return [
        Observation(
            str(obj.ref),
            False,
            one_line(f"{resource.kind} {namespace}/{name}, named in spec.{field}, does not exist"),
            "reference-missing",
        )
        for field, resource, namespace, name in _references(obj)
        if not await lookups.exists(resource, namespace, name)
    ]


def _references(obj: TerraformObject) -> list[tuple[str, Resource, str, str]]:
    spec = mapping_at(obj.document, "spec")
    named: list[tuple[str, Resource, object]] = [
        ("source.git.secretRef", SECRETS, dig(spec, "source", "git", "secretRef")),
        ("source.oci.secretRef", SECRETS, dig(spec, "source", "oci", "secretRef")),
        ("cliConfigSecretRef", SECRETS, spec.get("cliConfigSecretRef")),
    ]
    for field in ("varsFrom", "backendConfigsFrom", "readInputsFromSecrets"):
        named += [
            (field, CONFIG_MAPS if dig(item, "kind") == "ConfigMap" else SECRETS, item)
            for item in mappings_at(spec, field)
        ]
    named += [("fileMappings", SECRETS, dig(item, "secretRef")) for item in mappings_at(spec, "fileMappings")]
    for variable in mappings_at(spec, "vars"):
        named.append(("vars", SECRETS, dig(variable, "valueFrom", "secretKeyRef")))
        named.append(("vars", CONFIG_MAPS, dig(variable, "valueFrom", "configMapKeyRef")))
    return [
        (field, resource, text_at(item, "namespace") or obj.ref.namespace, text_at(item, "name"))
        for field, resource, item in named
        if text_at(item, "name") and not dig(item, "optional")
    ]


@checked("source")
async def source(cluster: Cluster, obj: TerraformObject) -> list[Observation]:
    name = source_name(obj)
    return _source_faults(name, await fetch_source(cluster, obj)) if name else []


@checked("source")
async def usable_source(
    cluster: Cluster,
    obj: TerraformObject,
    install: Install | None,
    ready: Sequence[TerraformObject],
    now: datetime,
) -> list[Observation]:
    """Also whether its archive fits in one gRPC message, and whether its `ready` objects have kept up."""
    name = source_name(obj)
    if not name:
        return []
    found = await fetch_source(cluster, obj)
    size = (number_at(found, "status", "artifact", "size") or 0) / 2**20
    setting = flag_value(install, _MESSAGE_SIZE_FLAG) or str(_DEFAULT_MESSAGE_MIB)
    limit = int(setting) if install and re.fullmatch(r"[0-9]{1,9}", setting) else None
    faults = [*_source_faults(name, found), *left_behind(name, found, ready, now)]
    if size <= (_DEFAULT_MESSAGE_MIB if limit is None else limit):
        return faults
    text = f"Its archive has {size:.1f} MiB, and "
    if limit is None:
        return [*faults, Observation(name, None, f"{text}the controller's {_MESSAGE_SIZE_FLAG} is unknown")]
    step = f"Leave files out with its spec.ignore, or raise {_MESSAGE_SIZE_FLAG} on the controller."
    text += f"a runner takes at most {limit} MiB"
    return [*faults, Observation(name, False, text, "source-too-large", next=(step,))]


def _source_faults(name: str, found: Document | None) -> list[Observation]:
    if found is None:
        return [Observation(name, False, f"{name} does not exist", "source-fetch-failed")]
    for condition in mappings_at(found, "status", "conditions"):
        if (dig(condition, "type"), dig(condition, "status")) == ("Ready", "False"):
            said = one_line(text_at(condition, "message"))
            return [Observation(name, False, f"{name} is not ready: {said}", "source-fetch-failed", said)]
    return []


def token_readable(obj: TerraformObject) -> list[Observation]:
    """The kubelet makes a projected token readable only if all containers share one user."""
    template = obj.runner_spec
    # The template's securityContext is the runner container's, so init containers inherit nothing from it.
    user = dig(dig(template, "securityContext", default={"runAsUser": RUNNER_UID}), "runAsUser")
    wanted = "the runner's user" if user is None else user
    return [
        Observation(
            str(obj.ref),
            False,
            one_line(
                f"Init container {dig(container, 'name')} does not run as {wanted}, "
                "so the runner cannot read a workload-identity token"
            ),
            "workload-identity-unreadable",
        )
        for container in mappings_at(template, "initContainers")
        if dig(container, "securityContext", "runAsUser") != user
    ]


@checked("runner TLS Secret")
async def tls_secret(lookups: Lookups, obj: TerraformObject, pods: Sequence[Pod]) -> list[Observation]:
    step = "Restart the controller: it caches that Secret's name, and makes a new one when it starts."
    return [
        Observation(
            f"Pod {pod.name}",
            False,
            f"The runner's TLS Secret {pod.namespace}/{name} is gone",
            "runner-tls-stale",
            next=(step,),
        )
        for pod in pods
        if (name := pod.labels.get(obj.dialect.tls_secret_label))
        and not await lookups.exists(SECRETS, pod.namespace, name)
    ]


@checked("runner connection")
async def reachable(
    cluster: Cluster, obj: TerraformObject, pods: Sequence[Pod], now: datetime
) -> list[Observation]:
    """A slow init logs its steps. A runner that the controller cannot reach logs only its start."""
    if obj.runner_logs_disabled or obj.stage not in ("Reconciliation in progress", "Initializing"):
        return []
    for pod in pods:
        started = pod.started or pod.created
        if pod.phase != "Running" or not started or now - started < SLOW_START:
            continue
        query = LogQuery(pod.namespace, pod.name, pod.log_container, tail=50)
        lines = [text async for batch in follow_log(cluster, query) for _, text in batch]
        if len(lines) <= _MOST_STARTUP_LINES and not any(map(_ANSWERS_A_CALL.search, lines)):
            text = (
                f"Pod {pod.name} has had no call from the controller in {age(started, now)}: "
                "its name does not resolve, or port 30000 is blocked"
            )
            return [Observation(f"Pod {pod.name}", False, text, "runner-unreachable")]
    return []


async def runner_events(cluster: Cluster, obj: TerraformObject) -> list[Event]:
    """Of every runner that the object has had lately, oldest first."""
    fields = f"involvedObject.kind=Pod,involvedObject.name={obj.runner_name}"
    documents = await list_documents(cluster, Query(EVENTS, obj.ref.namespace, fields=fields))
    return oldest_first(map(read_event, documents))


@checked("runner events")
async def failed_start(cluster: Cluster, obj: TerraformObject) -> list[Observation]:
    """A runner that does not come up in time is deleted, and only its Events still say why."""
    subject = f"Pod {obj.runner_name}"
    for event in reversed(await runner_events(cluster, obj)):
        if not event.warning and event.reason == "Started":
            break
        for cause, pattern in _START_TROUBLES.items():
            if event.warning and pattern.search(f"{event.reason} {event.message}"):
                text = one_line(f"{subject} did not start: {event.message}")
                return [Observation(subject, False, text, cause, event.message)]
    return []


def failed_download(lines: Sequence[LogLine]) -> list[Observation]:
    """The controller fetches the source before its first call, so a runner also waits in vain for that."""
    last = next((line.text for line in reversed(lines) if line.text.startswith("ERROR")), "")
    if "failed to download artifact" not in last:
        return []
    text = "The controller could not download the source on its last try, and is waiting for it again"
    return [Observation("controller log", False, text, "source-fetch-failed", error_in(last))]


def refusal_in_log(lines: Sequence[LogLine]) -> list[Observation]:
    """Flux reports a runner that cannot be created only in its log."""
    errors = [line.text for line in lines if line.text.startswith("ERROR")]
    # The framework logs the same error again, under a title of its own.
    if not any(_RUNNER_REFUSED.search(text) and error_in(text) in errors[-1] for text in errors[-2:]):
        return []
    said = one_line(error_in(errors[-1]))
    text = f"The runner cannot be created: {said}"
    return [Observation("controller log", False, text, "controller-error", said, relays=True)]
