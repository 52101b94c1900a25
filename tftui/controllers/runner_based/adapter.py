"""The adapter for both controllers. It remembers a little, and hands each question to its module."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from tftui.controllers.adapter import Adapter, Context, Detail, Kind, PlannedWith
from tftui.controllers.checks import Lookups, checked
from tftui.controllers.events import list_events
from tftui.controllers.install import argument, install_health
from tftui.controllers.load_balancers import pending_load_balancers
from tftui.controllers.runner_based import argocd_checks, deletion, details, proposals, runner_checks, summary
from tftui.controllers.runner_based.dialects import DIALECTS, Dialect
from tftui.controllers.runner_based.locks import find_lock
from tftui.controllers.runner_based.proofs import Judge
from tftui.controllers.runner_based.sources import source_name
from tftui.controllers.runner_based.stored_plans import find_plan, planned_with
from tftui.controllers.runner_based.terraform_object import RUNNER_SUFFIX, TerraformObject
from tftui.controllers.zap import ZapEntry
from tftui.kube.cluster import Document, Query
from tftui.kube.documents import dig
from tftui.kube.errors import ForbiddenError, KubeError
from tftui.kube.resources import PODS
from tftui.model.evidence import Install, Lock, Pod
from tftui.model.plans import StoredPlan
from tftui.model.proposal import Action, Intent, Proposal, Receipt, Result, Verdict
from tftui.model.stack import Observation, Phase, Ref, Stack
from tftui.text.times import EPOCH

_RUNNER_REASONS = ("RunnerConnectionFailed", "RunnerQuotaExhausted", "RunnerCannotRun")
_AFTER_PLANNING = ("TFExecApplyFailed", "TerraformAppliedFail", "TFExecOutputFailed", "HealthChecksFailed")
_SOURCE_REASONS = ("ArtifactFailed",)
_INPUT_REASONS = (
    "VarsGenerationFailed",
    "BackendConfigurationFailed",
    "TFExecNewFailed",
    "SourceFetchFailed",
)


class RunnerBasedAdapter(Adapter):
    runner_labels = "app.kubernetes.io/name=tf-runner"
    runner_container = "tf-runner"

    def __init__(self, context: Context, dialect: Dialect) -> None:
        super().__init__(context)
        self.dialect = dialect
        self.controller, self.title, self.signature = dialect.id, dialect.title, dialect.signature
        self.kinds = (Kind(dialect.id, dialect.resource),)
        self._lookups = Lookups(self.cluster)
        self._setbacks: dict[Ref, tuple[str, summary.Facts]] = {}
        self._blockers: dict[Ref, Observation] = {}

    def _object(self, stack: Stack) -> TerraformObject:
        return TerraformObject(self.dialect, stack.raw)

    def summarise(self, kind: Kind, raw: bytes, pods: Sequence[Pod]) -> Stack:
        obj, now = TerraformObject(self.dialect, raw), self.context.clock()
        ref, uid = obj.ref, obj.metadata.uid
        pods = [pod for pod in pods if self.owns(uid, pod)]
        if ref in self._blockers and not summary.may_be_stuck(obj, pods, now):
            del self._blockers[ref]
        blocker = self._blockers.get(ref)
        earlier_uid, earlier = self._setbacks.pop(ref, (uid, {}))
        known = summary.setbacks(obj, pods, earlier if earlier_uid == uid else {}, blocker)
        # A runner's trouble is seen afresh each time, and ends when the runner starts.
        if lasting := {phase: told for phase, told in known.items() if told.reason != "RunnerCannotRun"}:
            self._setbacks[ref] = (uid, lasting)
        return summary.summarise(obj, pods, known, blocker, now)

    async def verify(self, stack: Stack) -> None:
        obj = self._object(stack)
        if obj.stage == "Initializing":
            found = await runner_checks.reachable(
                self.cluster, obj, await self._readable_runners(stack), self.context.clock()
            )
        else:
            identity = await runner_checks.identity(self._lookups, stack.ref.namespace, obj.service_account)
            found = [item for item in identity if item.cause == "runner-service-account-missing"]
            found = found or await self._refusal_in_log(obj)
        self._blockers.pop(stack.ref, None)
        if blocker := next((item for item in found if item.ok is False), None):
            self._blockers[stack.ref] = blocker

    @checked("controller log")
    async def _refusal_in_log(self, obj: TerraformObject) -> list[Observation]:
        entries = await self.log.recent()
        since = obj.ready.since or EPOCH
        return runner_checks.refusal_in_log(
            [line for line in self.log.about(obj.ref, entries) if (line.time or since) >= since]
        )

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
        if about is None and fields.get("controllerKind") == "Terraform":
            about = fields
        if not isinstance(about, dict) or fields.get("controllerGroup", group) != group:
            return None
        return Ref(str(about.get("namespace")), str(about.get("name")), self.dialect.id)

    def secret_paths(self, ref: Ref) -> tuple[str, ...]:
        return self.dialect.secret_paths

    async def details(self, stack: Stack, masked: Document) -> list[Detail]:
        return details.details(self._object(stack), masked)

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
        return await find_plan(self.cluster, self._object(stack))

    async def planned_with(self, stack: Stack) -> PlannedWith | None:
        inputs = await planned_with(self.cluster, self._object(stack))
        got_past_planning = not stack.has(Phase.FAILED) or stack.reason in _AFTER_PLANNING
        return PlannedWith(inputs, got_past_planning) if inputs else None

    async def lock(self, stack: Stack) -> Lock | None:
        obj = self._object(stack)
        lock = await find_lock(self.cluster, obj, stack.message)
        lingering = lock and not lock.held and not stack.has(Phase.LOCKED)
        return None if lingering else lock

    async def examine(self, stack: Stack) -> list[Observation]:
        """The set-up is checked only where it can be the cause, so that it never outshouts a real error."""
        obj, lookups, namespace = self._object(stack), self._lookups, stack.ref.namespace
        silent = stack.phase is Phase.UNKNOWN or (stack.doubtful and not stack.has(Phase.FAILED))
        found: list[Observation] = []
        if stack.has(Phase.DELETING):
            found += await checked("deletion")(deletion.blockers)(self.cluster, obj)
        if silent or stack.has(Phase.DELETING):
            found += await self._controller_at_work(namespace)
        if (silent and all(item.ok is not False for item in found)) or stack.reason in _RUNNER_REASONS:
            found += await self._runner_set_up(obj, stack, silent=silent)
        if stack.reason in _SOURCE_REASONS and "rpc error" not in stack.message:
            found += await runner_checks.source(self.cluster, obj)
        if stack.reason in _INPUT_REASONS:
            found += await runner_checks.references(lookups, obj)
        if "/var/run/secrets/" in stack.message:
            found += runner_checks.token_readable(obj)
        if obj.unlock_requested or (obj.spec.tfstate.force_unlock == "auto" and obj.lock_id):
            found += await self._unlock_stuck(obj, stack)
        return found + await pending_load_balancers(lookups, stack.message)

    async def _runner_set_up(self, obj: TerraformObject, stack: Stack, *, silent: bool) -> list[Observation]:
        lookups, namespace = self._lookups, stack.ref.namespace
        pods = await self._readable_runners(stack)
        found = await runner_checks.tls_secret(lookups, obj, pods)
        # A runner without rights exits at once, and one without room is never created.
        crashed = any(item.cause == "runner-crashed" for item in stack.observations)
        if crashed or (silent and not pods):
            found += await runner_checks.identity(lookups, namespace, obj.service_account)
        if silent and not pods:
            found += await runner_checks.quota(lookups, namespace)
        return found

    @checked("controller")
    async def _controller_at_work(self, namespace: str) -> list[Observation]:
        install = await self.install()
        return [install_health(self.title, install), *self._ignored(install, [namespace])]

    def _ignored(self, install: Install | None, namespaces: Sequence[str]) -> list[Observation]:
        if install is None or argument(install, "--watch-all-namespaces", "true") == "true":
            return []
        text = f"The controller watches only {install.namespace} (--watch-all-namespaces=false), not "
        return [
            Observation("controller", False, text + namespace, "controller-ignores-namespace")
            for namespace in namespaces
            if namespace != install.namespace
        ]

    @checked("unlock")
    async def _unlock_stuck(self, obj: TerraformObject, stack: Stack) -> list[Observation]:
        lock = await find_lock(self.cluster, obj, stack.message)
        if lock is None or lock.held is None or (lock.held and lock.id == obj.lock_id):
            return []
        text = f"Every run fails on breaking lock {obj.lock_id}, which is released already"
        return [Observation("spec.tfstate.forceUnlock", False, text, "unlock-stuck")]

    async def doctor(self, stacks: Sequence[Stack]) -> list[Observation]:
        objects, lookups = [self._object(stack) for stack in stacks], self._lookups
        namespaces = sorted({obj.ref.namespace for obj in objects})
        install = None
        with suppress(KubeError):
            install = await self.install()
        found = self._ignored(install, namespaces)
        for namespace, account in sorted({(obj.ref.namespace, obj.service_account) for obj in objects}):
            found += await runner_checks.identity(lookups, namespace, account)
        for namespace in namespaces:
            found += await runner_checks.quota(lookups, namespace)
        sources = {source_name(obj): obj for obj in objects}
        for group in await asyncio.gather(
            *(runner_checks.source(self.cluster, obj) for obj in sources.values())
        ):
            found += group
        for obj in objects:
            found += await runner_checks.references(lookups, obj) + runner_checks.token_readable(obj)
        if self.dialect.argocd_integration:
            found += await argocd_checks.integration(lookups, install)
        return found

    def offers(self, stack: Stack) -> frozenset[Action]:
        return proposals.offers(self._object(stack), stack)

    async def propose(self, stack: Stack, intent: Intent) -> Proposal:
        # These go over whole fleets, where a Pod lookup each would only add a warning.
        quick = intent.action in (Action.SUSPEND, Action.RESUME)
        pods = [] if quick else await self._readable_runners(stack)
        return await proposals.Proposer(self.cluster, self._object(stack), stack, pods, intent).propose()

    async def judge(self, receipt: Receipt, now: Stack | None) -> Verdict:
        action = receipt.proposal.intent.action
        if now is None:
            return Verdict(Result.DONE if action is Action.UNSTICK else Result.FAILED, "The object is gone")
        obj = self._object(now)
        verdict = Judge(receipt, self._object(receipt.proposal.stack), obj).verdict()
        if action is Action.UNLOCK and verdict.result is Result.WAITING:
            return await self._failed_unlock(receipt, obj) or verdict
        return verdict

    async def _failed_unlock(self, receipt: Receipt, obj: TerraformObject) -> Verdict | None:
        """An unlock that loses a race with the holder fails on every retry, and only an event says so."""
        with suppress(ForbiddenError):
            for event in await list_events(self.cluster, obj.ref.namespace, obj.metadata.uid):
                recent = (event.time or EPOCH) >= receipt.sent_at.replace(microsecond=0)
                if recent and "error force unlocking" in event.message.lower():
                    return Verdict(
                        Result.FAILED, f"The unlock failed: {event.message}", then=Action.RESET_UNLOCK
                    )
        return None
