"""Agents, as Pods and as the API sees them."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta

from tftui.controllers.common.pods import read_pod
from tftui.controllers.hcp import kinds
from tftui.controllers.hcp.objects import HcpObject
from tftui.controllers.hcp.operator import version_of
from tftui.controllers.hcp.remote import Remote
from tftui.errors import TftuiError
from tftui.hcp.records import Record
from tftui.kube.cluster import Cluster, Query
from tftui.kube.documents import find, list_documents
from tftui.kube.errors import ForbiddenError
from tftui.kube.resources import DEPLOYMENTS, PODS
from tftui.model.evidence import Pod
from tftui.model.stack import Observation
from tftui.text.plurals import plural
from tftui.text.times import age, parse_time

_POD_NAME = re.compile(r"[a-z0-9][a-z0-9.-]*")
_SLOW_START = timedelta(minutes=10)
_LONG_SCALED_UP = timedelta(hours=1)
_COUNTS_ONLY_ACTIVE_RUNS = (2, 12)


async def agent_pod(cluster: Cluster, remote: Remote, run: Record) -> Pod | None:
    """The Pod that ran the run, while it lasts. Its pool may be in any namespace."""
    name = await remote.agent_of(run)
    if not _POD_NAME.fullmatch(name):
        return None
    for namespace in (None, remote.subject.ref.namespace):
        with suppress(ForbiddenError):
            query = Query(PODS, namespace, labels=kinds.POOL_LABEL, fields=f"metadata.name={name}")
            pods = [read_pod(pod, kinds.AGENT_CONTAINER) for pod in await list_documents(cluster, query)]
            return next(iter(pods), None)
    return None


async def pool_agents(remote: Remote, pool_id: str) -> list[Record]:
    return await remote.children("agent-pools", pool_id, "agents")


def any_alive(agents: list[Record]) -> bool:
    return any(agent.status in ("idle", "busy") for agent in agents)


def tally(agents: list[Record]) -> str:
    counts = Counter(agent.status for agent in agents)
    return ", ".join(f"{count} {status}" for status, count in sorted(counts.items())) or "none registered"


def scaled_up_since(subject: HcpObject, now: datetime) -> datetime | None:
    """Since when a pool has kept one size above its minimum, if that is longer than runs usually take."""
    wanted, scaled = subject.spec.autoscaling, subject.status.autoscaling
    if not (wanted and scaled and scaled.desired_replicas > wanted.min_replicas):
        return None
    since = parse_time(scaled.last_scaling_event) or parse_time(subject.metadata.creation_timestamp)
    return since if since and now - since > _LONG_SCALED_UP else None


async def missing_agents(cluster: Cluster, subject: HcpObject, now: datetime) -> list[Observation]:
    namespace, name = subject.ref.namespace, kinds.AGENT_DEPLOYMENT_PREFIX + subject.ref.name
    since = subject.edited or parse_time(subject.metadata.creation_timestamp)
    if subject.spec.agent_deployment is None or now - (since or now) < _SLOW_START:
        return []
    with suppress(ForbiddenError):
        if not await find(cluster, DEPLOYMENTS, namespace, name):
            text = f"spec.agentDeployment is set, but Deployment {namespace}/{name} does not exist"
            step = "See that the operator may create it, and upgrade one that is older than that field."
            return [Observation("agents", False, text, "hcp-no-agents", next=(step,), warning=True)]
    return []


async def idle_agents(subject: HcpObject, remote: Remote | None, now: datetime) -> list[Observation]:
    since = scaled_up_since(subject, now)
    wanted, scaled = subject.spec.autoscaling, subject.status.autoscaling
    if not (since and wanted and scaled):
        return []
    text = f"It has kept {plural(scaled.desired_replicas, 'agent')} for {age(since, now)}"
    if remote and subject.remote_id:
        with suppress(TftuiError):
            agents = await pool_agents(remote, subject.remote_id)
            if sum(agent.status == "idle" for agent in agents) <= wanted.min_replicas:
                return []
            return [Observation("agents", False, f"{text} ({tally(agents)})", "hcp-agents-idle")]
    if (version_of(subject.operator) or (0, 0)) >= _COUNTS_ONLY_ACTIVE_RUNS:
        return []
    text += ", and whether they have work cannot be seen without the API"
    return [Observation("status", False, text, "hcp-agents-idle")]
