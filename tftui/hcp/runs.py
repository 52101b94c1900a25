"""What a run's status means."""

from enum import Enum, auto

from tftui.hcp.records import Record


class Stage(Enum):
    QUEUED = auto()
    RUNNING = auto()
    APPROVAL = auto()
    """Waits for a person if the run is confirmable; otherwise it is only passing through."""
    OVERRIDE = auto()
    FAILED = auto()
    STOPPED = auto()
    DONE = auto()

    @property
    def is_final(self) -> bool:
        return self in (Stage.FAILED, Stage.STOPPED, Stage.DONE)

    @property
    def waits_for_person(self) -> bool:
        return self in (Stage.APPROVAL, Stage.OVERRIDE)


_STATUSES = {
    Stage.QUEUED: "pending queuing plan_queued queuing_apply apply_queued",
    Stage.APPROVAL: "planned cost_estimated policy_checked post_plan_completed planned_and_saved "
    "tf_policy_checked",
    Stage.OVERRIDE: "policy_override tf_policy_override",
    Stage.FAILED: "errored policy_soft_failed",
    Stage.STOPPED: "discarded canceled force_canceled",
    Stage.DONE: "applied planned_and_finished assessed",
}
_STAGES = {status: stage for stage, statuses in _STATUSES.items() for status in statuses.split()}

STEP_FINAL = frozenset({"finished", "errored", "canceled", "unreachable"})
"""Statuses of a run's plan or apply."""
STEP_BEGUN = frozenset({"running", "finished", "errored", "canceled"})


def stage_of(status: str) -> Stage:
    return _STAGES.get(status, Stage.OVERRIDE if status.endswith("_awaiting_decision") else Stage.RUNNING)


def run_stage(run: Record) -> Stage:
    """What the run allows counts for more than the name of its status."""
    confirmable = run.flag("actions", "is-confirmable")
    if confirmable:
        return Stage.APPROVAL
    by_status = stage_of(run.status)
    return Stage.RUNNING if by_status is Stage.APPROVAL and confirmable is False else by_status
