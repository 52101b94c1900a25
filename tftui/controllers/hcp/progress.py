"""Takes time as evidence: a run that stays in its queue, or a spec that the operator never takes up."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from tftui.controllers.common.controller_log import ControllerLog
from tftui.controllers.hcp.objects import HcpObject
from tftui.errors import TftuiError
from tftui.hcp.records import Record
from tftui.hcp.runs import Stage, run_stage
from tftui.model.stack import Flag, Observation, Phase, Stack
from tftui.text.safe import one_line
from tftui.text.times import age, parse_time

_SLOW_QUEUE = timedelta(minutes=10)
_LONG_RUN = timedelta(hours=2)
_QUEUES = ("pending", "queuing", "plan_queued", "queuing_apply", "apply_queued")


def overdue_since(subject: HcpObject, now: datetime) -> datetime | None:
    """Since when its run has been queued, if that is too long."""
    return _queued_since(subject, now) if subject.run.status in _QUEUES else None


def overdue_plan(subject: HcpObject, now: datetime) -> tuple[Observation, ...]:
    """A speculative plan is not the workspace's current run, so the object looks ready while it waits."""
    plan = subject.status.plan
    since = _queued_since(subject, now) if plan.status == "plan_queued" else None
    if since is None or subject.spec.execution_mode != "agent":
        return ()
    return (
        _no_agent(subject, f"Speculative plan {plan.id} has been queued for {age(since, now)}", warning=True),
    )


def _queued_since(subject: HcpObject, now: datetime) -> datetime | None:
    stamp = subject.status.update_at
    updated = datetime.fromtimestamp(stamp, UTC) if 0 < stamp < now.timestamp() else None
    since = subject.status_changed or updated or parse_time(subject.metadata.creation_timestamp)
    return since if since and now - since > _SLOW_QUEUE else None


def _no_agent(subject: HcpObject, waiting: str, *, warning: bool = False) -> Observation:
    text = (
        f"{waiting}: no agent of pool {subject.spec.agent_pool.name or subject.spec.agent_pool.id} takes it"
    )
    return Observation("status", False, one_line(text), "hcp-no-agents", warning=warning)


def is_overlong(since: datetime | None, now: datetime) -> bool:
    return now - (since or now) > _LONG_RUN


def unmoved_status(subject: HcpObject, stack: Stack, run: Record | None, now: datetime) -> list[Observation]:
    """`run` is the current one, if the API can be asked. A long run that it shows at work is not stuck."""
    is_explained = subject.run.status in _QUEUES or (run and run_stage(run) is Stage.RUNNING)
    if is_explained or stack.phase is not Phase.RUNNING or not is_overlong(stack.since, now):
        return []
    text = one_line(f"{stack.message}, and its status has not moved for {age(stack.since, now)}")
    step = (
        "See the run in HCP Terraform. If it has ended there, the operator has stopped following it: read "
        "its log, and restart or upgrade it."
    )
    return [Observation("status", False, text, "no-progress", next=(step,), warning=True)]


async def standstill(
    log: ControllerLog, subject: HcpObject, stack: Stack, checks: Sequence[Observation], now: datetime
) -> list[Observation]:
    """For an object whose `checks` found no fault."""
    if stack.has(Flag.STALLED):
        error = ""
        with suppress(TftuiError):
            own = [line for line in log.about(subject.ref, await log.recent()) if line.level == "error"]
            error = own[-1].text if own else await log.general_error(now - _SLOW_QUEUE)
        text = one_line(stack.message + (f". Its log says: {error}" if error else ""))
        step = (
            "See that the operator watches this namespace, has this kind's CRD and may list it. With many "
            "objects, give it more workers or a longer sync period; if its log is silent, restart it."
        )
        return [Observation("status", False, text, "no-progress", error, (step,))]
    since = overdue_since(subject, now)
    if since is None or stack.phase is not Phase.RUNNING:
        return []
    text = one_line(f"Run {subject.run.id} has been {subject.run.status} for {age(since, now)}")
    agents_seen = any(seen.subject == "agents" and seen.ok for seen in checks)
    if subject.spec.execution_mode == "agent" and subject.run.status != "pending" and not agents_seen:
        return [_no_agent(subject, text)]
    step = (
        "It waits for an earlier run that nobody has confirmed or discarded, a lock on the workspace, or a "
        "free agent or run slot: see the workspace's runs."
    )
    return [Observation("status", False, text, "no-progress", next=(step,), warning=True)]
