"""The adapter for both controllers. It remembers a little, and hands each question to its module."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from tftui.controllers.adapter import Context, Detail, Kind
from tftui.controllers.common.checks import checked
from tftui.controllers.common.install import install_health
from tftui.controllers.common.lookups import Lookups
from tftui.controllers.common.zap import ZapEntry
from tftui.controllers.parts import (
    Fixes,
    Inventories,
    Locks,
    PlannedWith,
    PlanReader,
    Plans,
    Runners,
    StateInCluster,
)
from tftui.controllers.runner_based import details, progress, quiet_faults, runner_checks, summary
from tftui.controllers.runner_based.branch_planner import failing_poll
from tftui.controllers.runner_based.changes import STEERING, Changes
from tftui.controllers.runner_based.dialects import DIALECTS, FLUX, Dialect
from tftui.controllers.runner_based.examination import Examiner
from tftui.controllers.runner_based.fixes import repairs
from tftui.controllers.runner_based.fixes.offers import RESTART_CONTROLLER, offered
from tftui.controllers.runner_based.fixes.recovery import Recovery, rollout
from tftui.controllers.runner_based.inventory import listed_outputs, listed_resources
from tftui.controllers.runner_based.locks import failed_unlock, find_lock, state_secret
from tftui.controllers.runner_based.passes import SKIPPING, last_pass
from tftui.controllers.runner_based.plan_chunks import Copies
from tftui.controllers.runner_based.proofs import Judge, reset_after_unlock
from tftui.controllers.runner_based.stored_plans import find_plan, plan_among, planned_with
from tftui.controllers.runner_based.terraform_object import (
    BRANCH_PLANNER_LABEL,
    RUNNER_CONTAINER,
    RUNNER_SUFFIX,
    TerraformObject,
)
from tftui.controllers.runner_based.writes import proposals
from tftui.controllers.runner_based.writes.draft import Draft
from tftui.errors import TftuiError
from tftui.kube.cluster import Document, Query
from tftui.kube.documents import dig
from tftui.kube.errors import ForbiddenError
from tftui.kube.resources import PODS
from tftui.model.changes import Change
from tftui.model.evidence import Evidence, Lock, Pod
from tftui.model.finding import Finding, Fix, Severity
from tftui.model.outputs import Outputs
from tftui.model.plans import Standing, StoredPlan
from tftui.model.proposal import Action, Intent, Proposal, Receipt, Result, Verdict
from tftui.model.stack import Condition, Observation, Phase, Ref, Stack
from tftui.terraform.state import ManagedResource
from tftui.text.safe import one_line
from tftui.text.times import EPOCH

if TYPE_CHECKING:
    from tftui.diagnosis.rulebook import Rulebook

_NAME_LABEL = "app.kubernetes.io/name"
_AT_REST = (Phase.READY, Phase.AWAITING_APPROVAL, Phase.DELETING)
_AFTER_PLANNING = (
    "TFExecApplyFailed",
    "TerraformAppliedFail",
    "TFExecOutputFailed",
    "OutputsWritingFailed",
    "HealthChecksFailed",
)


class RunnerBasedAdapter(Runners, Inventories, Plans, Locks, StateInCluster, Fixes):
    runner_labels = f"{_NAME_LABEL}=tf-runner"
    runner_container = RUNNER_CONTAINER
    steering = STEERING

    def __init__(self, context: Context, dialect: Dialect) -> None:
        super().__init__(context)
        self.dialect = dialect
        self.controller, self.title, self.signature = dialect.id, dialect.title, dialect.signature
        self.kinds = (Kind(dialect.id, dialect.resource, ("tf",)),)
        self._lookups = Lookups(self.cluster)
        self._proposed_fixes: set[str] = set()
        self._examiner = Examiner(self._lookups, dialect, self.install, context.clock)
        self._changes = Changes(self.cluster, context.clock)
        self.forgets_when_suspended = dialect.reports_spec_changes
        self._setbacks: dict[Ref, tuple[str, summary.Facts]] = {}
        self._blockers: dict[Ref, Observation] = {}

    async def close(self) -> None:
        await self._changes.close()
        await super().close()

    def _object(self, stack: Stack) -> TerraformObject:
        return TerraformObject(self.dialect, stack.raw)

    def summarise(self, kind: Kind, raw: bytes, pods: Sequence[Pod]) -> Stack:
        obj, now = TerraformObject(self.dialect, raw), self.context.clock()
        ref, uid = obj.ref, obj.metadata.uid
        pods = [pod for pod in pods if self.owns(uid, pod)]
        if obj.runner_labels.get(_NAME_LABEL, "tf-runner") != "tf-runner":
            # The controller replaces any runner that lacks this label, so no template changes it.
            self.other_runner_labels = f"{_NAME_LABEL}!=tf-runner,{self.dialect.tls_secret_label}"
        if ref in self._blockers and not summary.may_be_stuck(obj, pods, now):
            del self._blockers[ref]
        blocker = self._blockers.get(ref)
        earlier_uid, earlier = self._setbacks.pop(ref, (uid, {}))
        known = summary.setbacks(obj, pods, earlier if earlier_uid == uid else {}, blocker)
        # A runner's trouble is seen afresh each time, and ends when the runner starts.
        if lasting := {
            phase: told for phase, told in known.items() if told.reason not in summary.SEEN_AFRESH
        }:
            self._setbacks[ref] = (uid, lasting)
        return summary.summarise(obj, pods, known, blocker, now)

    def changes_with_time(self, stack: Stack) -> bool:
        if stack.is_healthy:
            return any(condition.type == "Reconciling" for condition in stack.conditions)
        return stack.has(Phase.RUNNING) or stack.phase is Phase.UNKNOWN or stack.doubtful

    def is_news(self, stack: Stack, condition: Condition) -> bool:
        # A condition's time moves only with its status, so a step within a run or a suspension is misdated.
        mid_run = condition.status == "Unknown" and not stack.has(Phase.AWAITING_APPROVAL)
        only_repeats = condition.type in ("Plan", "Output")
        return not (mid_run or only_repeats or condition.reason in ("Progressing", "Suspended"))

    async def verify(self, stack: Stack) -> None:
        obj = self._object(stack)
        found = await self._hold_up(obj, stack)
        self._blockers.pop(stack.ref, None)
        if blocker := next(
            (item for item in found if item.ok is False or item is summary.PASS_SKIPPED), None
        ):
            self._blockers[stack.ref] = blocker

    async def _hold_up(self, obj: TerraformObject, stack: Stack) -> list[Observation]:
        """What keeps an object from moving, the most specific reason first."""
        if obj.idle_after_source_failure:
            return await self._last_word_in_log(obj)
        now, pods = self.context.clock(), None
        if obj.stage or obj.is_finishing:
            with suppress(ForbiddenError):
                pods = await self.runners(stack)
        found = await runner_checks.reachable(self.cluster, obj, pods or [], now)
        if any(item.ok is False for item in found):
            return await self._stopped_controller(obj) or await self._failed_download(obj) or found
        if not found and obj.stage == "Reconciliation in progress":
            identity = await runner_checks.identity(self._lookups, stack.ref.namespace, obj.service_account)
            found = [item for item in identity if item.cause == "runner-service-account-missing"]
            found = found or await self._last_word_in_log(obj)
        if any(item.ok is not None for item in found) or stack.has(Phase.DELETING):
            return found
        stuck = await progress.standstill(self.cluster, self.log, obj, pods, now)
        # A controller that is down explains the standstill better.
        if not stuck or await self._examiner.controller_may_work(obj):
            return stuck
        return await self._stopped_controller(obj)

    async def _stopped_controller(self, obj: TerraformObject) -> list[Observation]:
        """Not finding a controller proves less, as it may run under other names."""
        with suppress(TftuiError):
            if install := await self.install(obj.ref.namespace):
                health = install_health(self.title, install, self._lookups.commands)
                return [] if health.ok else [await self.log.with_last_words(health)]
        return []

    async def _failed_download(self, obj: TerraformObject) -> list[Observation]:
        with suppress(TftuiError):
            if obj.status.reconciliation_failures:
                return runner_checks.failed_download(self.log.about(obj.ref, await self.log.recent()))
        return []

    @checked("controller log")
    async def _last_word_in_log(
        self, obj: TerraformObject, since: datetime | None = None
    ) -> list[Observation]:
        entries = await self.log.recent()
        since = since or obj.ready.since or EPOCH
        lines = [line for line in self.log.about(obj.ref, entries) if (line.time or since) >= since]
        has_failed = obj.status.reconciliation_failures or last_pass(lines, since).error
        if lines and SKIPPING in lines[-1].text and not has_failed:
            return [summary.PASS_SKIPPED]
        return runner_checks.refusal_in_log(lines)

    def forget(self, ref: Ref) -> None:
        self._setbacks.pop(ref, None)
        self._blockers.pop(ref, None)

    def owner_of(self, pod: Pod) -> Ref | None:
        name = pod.name.removesuffix(RUNNER_SUFFIX)
        return Ref(pod.namespace, name, self.dialect.id) if name != pod.name else None

    def owns(self, uid: str, pod: Pod) -> bool:
        if pod.owner_uid:
            return pod.owner_uid == uid
        creator = pod.labels.get("app.kubernetes.io/created-by")
        return not any(creator in other.runner_creators for other in DIALECTS if other is not self.dialect)

    def subject_of(self, entry: ZapEntry) -> Ref | None:
        fields, group = entry.fields, self.dialect.resource.group
        # The top-level `name` can be a Pod's, and an echoed event has its object elsewhere.
        about = fields.get("Terraform")
        if about is None and str(dig(fields, "object", "apiVersion")).startswith(f"{group}/"):
            about = fields["object"]
        if about is None and "Terraform" in (fields.get("controllerKind"), fields.get("reconciler kind")):
            about = fields
        if not isinstance(about, dict) or fields.get("controllerGroup", group) != group:
            return None
        return Ref(str(about.get("namespace")), str(about.get("name")), self.dialect.id)

    def secret_paths(self, ref: Ref) -> tuple[str, ...]:
        return self.dialect.secret_paths

    async def details(self, stack: Stack, redacted: Document) -> list[Detail]:
        return details.details(self._object(stack), redacted)

    def inventory(self, stack: Stack) -> Sequence[ManagedResource] | None:
        # The branch planner's copy shares the state of the object that manages it all.
        return () if stack.labels.get(BRANCH_PLANNER_LABEL) == "true" else listed_resources(stack.raw)

    def state_secret(self, stack: Stack) -> tuple[str, str] | None:
        name = state_secret(self._object(stack))
        return (stack.ref.namespace, name) if name else None

    async def outputs(self, stack: Stack) -> Outputs:
        return Outputs(listed_outputs(self._object(stack)))

    async def changes(
        self, stack: Stack, earlier: Stack | None = None, *, quick: bool = False
    ) -> list[Change]:
        return await self._changes.read(self._object(stack), stack, earlier, quick=quick)

    def dependants(self, stack: Stack) -> list[Ref]:
        return [stack.ref._replace(name=name) for name in self._object(stack).dependant_names]

    def state_by_hand(self, stack: Stack) -> str:
        return details.state_by_hand(self._object(stack), self.cluster.identity)

    def runner_query(self, stack: Stack) -> Query:
        return Query(PODS, stack.ref.namespace, fields=f"metadata.name={stack.ref.name}{RUNNER_SUFFIX}")

    async def _readable_runners(self, stack: Stack) -> list[Pod]:
        try:
            return await self.runners(stack)
        except ForbiddenError:
            return []

    async def plan(self, stack: Stack) -> StoredPlan | None:
        pods = await self._readable_runners(stack) if stack.pending_plan else []
        return await find_plan(self.cluster, self._object(stack), pods)

    def plan_reader(self, stacks: Sequence[Stack]) -> PlanReader:
        stored = Copies(self.cluster, list(map(self._object, stacks)))
        # While a plan waits, running means that a run is in flight, by the runners that the fleet watches.
        return lambda stack: plan_among(stored, self._object(stack), in_flight=stack.has(Phase.RUNNING))

    async def applied_plan(self, stack: Stack, since: datetime) -> StoredPlan | None:
        obj = self._object(stack)
        applied = obj.condition("Apply")
        ended = applied.status in ("True", "False") and (applied.since or EPOCH) >= since.replace(
            microsecond=0
        )
        # The controllers store a new plan over the last one.
        stored = await find_plan(self.cluster, obj, []) if ended and not obj.pending else None
        return stored if stored and stored.standing is Standing.PAST else None

    async def planned_with(self, stack: Stack) -> PlannedWith | None:
        obj = self._object(stack)
        got_past_planning = not stack.has(Phase.FAILED) or stack.reason in _AFTER_PLANNING
        if not got_past_planning and summary.apply_failed_last(obj):
            # That plan was no good run's. It tells of the present failure until the source moves on.
            if obj.revision != obj.status.last_planned_revision:
                return None
            got_past_planning = True
        inputs = await planned_with(self.cluster, obj)
        return PlannedWith(inputs, got_past_planning) if inputs else None

    async def lock(self, stack: Stack) -> Lock | None:
        obj = self._object(stack)
        lock = await find_lock(self.cluster, obj, stack.message, self.install)
        lingering = lock and not lock.held and not stack.has(Phase.LOCKED)
        return None if lingering else lock

    async def examine(self, stack: Stack) -> list[Observation]:
        obj = self._object(stack)
        found = await self._examiner.examine(obj, stack, await self._readable_runners(stack))
        now = self.context.clock()
        if stack.phase is Phase.READY:
            found += await progress.skipped_request(self.log, obj, now)
            found += quiet_faults.stale_lock(obj)
        if stack.phase in _AT_REST and not stack.has(Phase.FAILED):
            found += await quiet_faults.unreported_error(self.log, obj, now)
        if stack.phase is Phase.READY and self.dialect is FLUX:
            found += await failing_poll(self._lookups, self.install, obj.ref, now)
        return [
            await self.log.with_last_words(item) if item.cause == "controller-down" else item
            for item in found
        ]

    async def doctor(self, stacks: Sequence[Stack], rulebook: "Rulebook") -> list[Observation]:
        # Late, as it loads the rules and a YAML parser.
        from tftui.controllers.runner_based.doctor import Doctor

        return await Doctor(self, self.dialect, self._lookups, self._examiner).check(stacks, rulebook)

    def offers(self, stack: Stack) -> frozenset[Action]:
        return proposals.offers(self._object(stack), stack)

    async def propose(self, stack: Stack, intent: Intent) -> Proposal:
        # These go over whole fleets, where a Pod lookup each would only add a warning.
        quick = intent.action in (Action.SUSPEND, Action.RESUME)
        pods = [] if quick else await self._readable_runners(stack)
        return await proposals.propose(
            Draft(stack, intent, self.cluster, self._object(stack), pods, self.install)
        )

    def fixes(self, evidence: Evidence, finding: Finding, runners: Sequence[Pod]) -> tuple[Fix, ...]:
        stack = evidence.stack
        if stack is None or finding.severity is not Severity.ERROR:
            return ()
        runners = [pod for pod in runners if self.owns(stack.uid, pod)]
        return tuple(offered(self._object(stack), stack, finding, runners, evidence.pods))

    async def propose_fix(self, evidence: Evidence, findings: Sequence[Finding], intent: Intent) -> Proposal:
        stack = evidence.stack
        assert stack is not None
        pods = await self._readable_runners(stack)
        draft = Draft(stack, intent, self.cluster, self._object(stack), pods, self.install)
        # The objects of a cause share one look around, but the check just before a write takes its own.
        lookups = Lookups(self.cluster) if intent.stamp in self._proposed_fixes else self._lookups
        self._proposed_fixes.add(intent.stamp)
        return await repairs.propose(draft, lookups, findings, evidence.pods)

    async def judge(self, receipt: Receipt, now: Stack | None) -> Verdict:
        action, fix = receipt.proposal.intent.action, receipt.proposal.intent.fix
        if now is None and fix and receipt.proposal.stack.has(Phase.DELETING):
            return Verdict(Result.DONE, "Recovered: the deletion has finished")
        if now is None:
            return Verdict(Result.DONE if action is Action.UNSTICK else Result.FAILED, "The object is gone")
        obj = self._object(now)
        if action is Action.FIX and fix == RESTART_CONTROLLER:
            return await rollout(self.cluster, receipt)
        if fix and action is not Action.UNLOCK:
            pods, lock = await self._readable_runners(now), partial(self.lock, now)
            log = partial(self._last_word_in_log, obj, receipt.sent_at)
            return await Recovery(receipt, obj, pods, lock, log).verdict()
        verdict = Judge(receipt, self._object(receipt.proposal.stack), obj).verdict()
        if action is Action.UNLOCK and verdict.result is not Result.DONE:
            event = await failed_unlock(self.cluster, obj, receipt.sent_at.replace(microsecond=0))
            if event:
                text = f"The unlock failed: {one_line(event.message)}"
                return Verdict(Result.FAILED, text, then=reset_after_unlock(obj))
        return verdict
