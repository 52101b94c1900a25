"""What each action sends, when it is refused, and what follows from it."""

from collections.abc import Awaitable, Callable, Sequence

from tftui.controllers.gitops import held_in_git
from tftui.controllers.pods import pod_trouble
from tftui.controllers.runner_based import deletion
from tftui.controllers.runner_based.locks import find_lock
from tftui.controllers.runner_based.stored_plans import find_plan
from tftui.controllers.runner_based.terraform_object import TerraformObject
from tftui.errors import RefusedError
from tftui.kube.cluster import Cluster, Document
from tftui.kube.documents import dig
from tftui.model.evidence import Holder, Lock, Pod
from tftui.model.plans import Standing, StoredPlan
from tftui.model.proposal import Action, Consent, Intent, Need, Patch, Proposal
from tftui.model.stack import Flag, Phase, Stack
from tftui.terraform.plan import plan_summary

_RESET_UNLOCK = {"tfstate": {"forceUnlock": "no", "lockIdentifier": None}}
_FORGET_PLAN = {"plan": {"pending": None}} | dict.fromkeys(
    ("lastPlannedRevision", "lastAttemptedRevision", "lastPlanAt")
)


def offers(obj: TerraformObject, stack: Stack) -> frozenset[Action]:
    active = not obj.spec.suspend
    if obj.from_branch_planner:
        return frozenset({Action.REPLAN, Action.RECONCILE})
    unlock = obj.spec.tfstate
    possible = {
        Action.APPROVE: active and obj.awaits_approval,
        Action.REPLAN: active,
        Action.RECONCILE: active,
        Action.SUSPEND: active,
        Action.RESUME: not active and not stack.has(Flag.FROZEN),
        Action.WITHDRAW: bool(obj.approval_id),
        Action.UNLOCK: stack.has(Phase.LOCKED),
        Action.RESET_UNLOCK: unlock.force_unlock != "no" or bool(unlock.lock_identifier),
        Action.UNSTICK: stack.has(Phase.DELETING),
    }
    return frozenset(action for action, offered in possible.items() if offered)


class Proposer:
    """Builds one proposal. Each action's method adds to it, or raises `RefusedError`."""

    def __init__(
        self, cluster: Cluster, obj: TerraformObject, stack: Stack, pods: Sequence[Pod], intent: Intent
    ) -> None:
        self._cluster = cluster
        self._obj = obj
        self._stack = stack
        self._pods = pods
        self._intent = intent
        self._requests: list[Patch] = []
        self._consequences: list[str] = []
        self._warnings: list[str] = []
        self._needs: list[Need] = []
        self._plan: StoredPlan | None = None
        self._lock: Lock | None = None

    async def propose(self) -> Proposal:
        obj, action = self._obj, self._intent.action
        builders: dict[Action, tuple[str, Callable[[], Awaitable[None]]]] = {
            Action.APPROVE: ("Approve the plan of", self._approve),
            Action.REPLAN: ("Re-plan", self._replan),
            Action.RECONCILE: ("Reconcile", self._reconcile),
            Action.SUSPEND: ("Suspend", self._suspend),
            Action.RESUME: ("Resume", self._resume),
            Action.WITHDRAW: ("Withdraw the approval of", self._withdraw),
            Action.UNLOCK: ("Break the state lock of", self._unlock),
            Action.RESET_UNLOCK: ("Reset the unlock fields of", self._reset_unlock),
            Action.UNSTICK: ("Remove the finalizer of", self._unstick),
        }
        if action not in builders:
            raise RefusedError(f"The {obj.dialect.title} controller cannot {action} a run")
        if obj.unreadable:
            raise RefusedError(f"{obj.ref} cannot be judged. {obj.unreadable}")
        if obj.from_branch_planner and action not in offers(obj, self._stack):
            raise RefusedError(
                f"{obj.ref} belongs to the branch planner, which overwrites its spec and shares the state "
                "of its primary object. Act on the primary instead."
            )
        title, build = builders[action]
        await build()
        return Proposal(
            stack=self._stack,
            intent=self._intent,
            title=f"{title} {obj.ref}",
            requests=tuple(self._requests),
            consequences=tuple(self._consequences),
            warnings=tuple(self._warnings),
            needs=tuple(self._needs),
            plan=self._plan,
            lock=self._lock,
        )

    def _patch(self, spec: Document | None = None, *, request: bool = False) -> None:
        body: Document = {"spec": spec} if spec else {}
        if request:
            body["metadata"] = {"annotations": {self._obj.dialect.request_annotation: self._intent.stamp}}
        self._requests.append(Patch(self._obj.ref, body))

    def _require_active(self) -> None:
        if self._obj.spec.suspend:
            raise RefusedError(
                f"{self._obj.ref} is suspended, so the controller would not act. Resume it first."
            )

    def _require_idle(self) -> None:
        if self._obj.run_in_flight(self._pods):
            stage = self._obj.stage or "its runner is up"
            raise RefusedError(
                f"A run of {self._obj.ref} is in flight ({stage}). Try again when it has ended."
            )

    async def _start_run(self, *, discards_plan: bool = True) -> Document:
        """Say what a run may bring, and return the spec change that keeps it from applying unseen."""
        obj = self._obj
        if obj.pending and discards_plan and not obj.automatic:
            self._consequences.append(f"The waiting plan {obj.pending} is discarded, and a new one is made.")
        if why := await self._why_it_may_apply():
            self._needs.append(Need(Consent.ALLOW_APPLY, why))
        else:
            self._consequences.append("Nothing is applied without a new approval.")
        if not obj.approval_id:
            return {}
        self._consequences.append(f"The left-over approval {obj.approval_id} is cleared.")
        return {"approvePlan": None}

    async def _why_it_may_apply(self) -> str:
        obj = self._obj
        if obj.metadata.deletion_timestamp and dig(obj.document, "spec", "destroyResourcesOnDeletion"):
            return "The object is being deleted, so the run destroys all that it manages, with no approval."
        if obj.automatic:
            return f"With {obj.automatic}, this will apply any change unseen."
        if obj.approval_fits_next_plan and (
            holder := await held_in_git(self._cluster, obj.document, "approvePlan")
        ):
            return (
                f"Git holds the approval {obj.approval_id}: {holder} puts it back, "
                "and the plan then applies unseen."
            )
        return ""

    async def _approve(self) -> None:
        obj = self._obj
        if not obj.pending:
            hint = " Drift makes no plan by itself: re-plan first." if self._stack.has(Phase.DRIFTED) else ""
            raise RefusedError(f"No plan of {obj.ref} waits for approval.{hint}")
        if obj.automatic or obj.spec.plan_only or obj.spec.approve_plan == "disable":
            mode = obj.automatic or ("planOnly: true" if obj.spec.plan_only else "approvePlan: disable")
            raise RefusedError(f"{obj.ref} has {mode}, so it takes no approvals")
        if obj.spec.approve_plan == obj.pending:
            raise RefusedError(f"{obj.pending} is approved already")
        if obj.metadata.deletion_timestamp:
            raise RefusedError(f"{obj.ref} is being deleted")
        self._require_active()
        self._require_idle()
        stored = self._plan = await find_plan(self._cluster, obj)
        if stored is None or stored.standing is not Standing.PENDING:
            why = stored.notes[0] if stored and stored.notes else "It is no longer stored"
            raise RefusedError(f"The plan is outdated. {why}. Re-plan, and review the new one.")
        if stored.plan is None:
            self._needs.append(Need(Consent.UNREVIEWED, f"The plan cannot be read. {stored.problem}."))
        destroys_all = dig(obj.document, "status", "plan", "isDestroyPlan") or dig(
            obj.document, "spec", "destroy"
        )
        if stored.plan and stored.plan.counts.destroy:
            self._needs.append(
                Need(Consent.ALLOW_DESTROY, f"It destroys resources: {plan_summary(stored.plan)}.")
            )
        elif destroys_all:
            self._needs.append(Need(Consent.ALLOW_DESTROY, "It is a plan to destroy everything."))
        self._consequences += [
            f"This will apply {obj.pending}" + (f" ({plan_summary(stored.plan)})." if stored.plan else "."),
            "The controller plans again first and applies that plan. You are told if it differs.",
        ]
        self._patch({"approvePlan": obj.pending})

    async def _replan(self) -> None:
        obj = self._obj
        self._require_active()
        self._require_idle()
        if obj.spec.approve_plan == "disable":
            raise RefusedError(f"{obj.ref} has approvePlan: disable, so it only checks for drift")
        disarm = await self._start_run()
        self._warn_if_out_of_retries()
        if obj.dialect.request_replans:
            if not obj.pending and obj.ready.reason != "DriftDetected":
                self._consequences.append(
                    "A settled object gets a drift check first, and a plan only if it drifted."
                )
        else:
            if disarm:
                # Once the status is cleared, any timer plans again; the approval must be gone by then.
                self._patch(disarm)
            self._requests.append(Patch(obj.ref, {"status": _FORGET_PLAN}, "status"))
        self._patch(disarm, request=True)

    async def _reconcile(self) -> None:
        obj = self._obj
        self._require_active()
        discards = obj.dialect.request_replans or bool(obj.approval_id)
        self._consequences.append(
            "The controller does nothing while a plan waits; re-plan to replace it."
            if obj.awaits_approval and not discards
            else "The controller runs a pass now. On a settled object that is a drift check."
        )
        if obj.run_in_flight(self._pods):
            self._warnings.append("A run is in flight, and may use up this request without a new pass.")
        self._warn_if_out_of_retries()
        self._patch(await self._start_run(discards_plan=discards), request=True)

    def _warn_if_out_of_retries(self) -> None:
        if self._obj.condition("Stalled").reason == "RetryLimitReached":
            self._warnings.append(
                "Its retries are used up. Only a new revision, or suspend then resume, resets them."
            )

    async def _suspend(self) -> None:
        obj = self._obj
        if obj.spec.suspend:
            self._consequences.append(f"{obj.ref} is suspended already.")
            return
        self._consequences.append("No further run starts until it is resumed.")
        if obj.awaits_approval:
            self._consequences.append(f"The waiting plan {obj.pending} is discarded when it is resumed.")
        if obj.run_in_flight(self._pods):
            self._warnings.append(f"The run in flight ({obj.stage or 'starting'}) is not stopped.")
        if obj.dialect.deletes_while_suspended and dig(obj.document, "spec", "destroyResourcesOnDeletion"):
            self._warnings.append("Deleting the object still destroys its resources, suspended or not.")
        self._patch({"suspend": True})

    async def _resume(self) -> None:
        obj = self._obj
        if not obj.spec.suspend:
            self._consequences.append(f"{obj.ref} is not suspended.")
            return
        self._consequences.append("The controller plans again.")
        spec = {"suspend": obj.dialect.resumed} | await self._start_run()
        self._patch(spec, request=not obj.dialect.reports_spec_changes)

    async def _withdraw(self) -> None:
        obj = self._obj
        if obj.spec.approve_plan in ("auto", "disable"):
            raise RefusedError(f"approvePlan: {obj.spec.approve_plan} is a setting, not a left-over approval")
        if not obj.approval_id:
            self._consequences.append(f"{obj.ref} holds no approval.")
            return
        self._consequences.append(
            f"The approval {obj.approval_id} is cleared, and the controller plans again."
        )
        if obj.pending:
            self._consequences.append(f"The waiting plan {obj.pending} is discarded.")
        if obj.automatic:
            self._warnings.append(f"With {obj.automatic}, plans still apply without approval.")
        if obj.run_in_flight(self._pods):
            self._warnings.append("An apply that has begun is not stopped.")
        self._patch({"approvePlan": None})

    async def _unlock(self) -> None:
        obj = self._obj
        lock = self._lock = await find_lock(self._cluster, obj, self._stack.message)
        if lock is None:
            raise RefusedError(f"{obj.ref} is not locked")
        if lock.held is False:
            stuck = obj.unlock_requested or obj.spec.tfstate.force_unlock == "auto"
            cure = (
                f"Its runs fail on the unlock itself: run `tftui unlock {obj.ref} --reset`."
                if stuck
                else "Reconcile it."
            )
            raise RefusedError(f"Lock {lock.id} is released already. {cure}")
        if lock.holder is Holder.ALIVE:
            raise RefusedError(f"The holder of lock {lock.id}, {lock.who}, is alive. {' '.join(lock.proof)}")
        if lock.id != obj.status.lock.pending:
            raise RefusedError(
                "The controller only breaks the lock that it last met "
                f"({obj.status.lock.pending or 'none'}), "
                f"and the state is held by {lock.id}. Reconcile, then judge that lock."
            )
        self._require_active()
        if lock.holder is Holder.UNKNOWN:
            why = (
                f"Nothing proves that {lock.who or 'the holder'} has stopped. "
                "Breaking a live lock can corrupt the state."
            )
            self._needs.append(Need(Consent.FORCE, why))
        self._consequences.append(
            f"The controller breaks lock {lock.id} and plans. The unlock fields are then reset."
        )
        fields = {"lockIdentifier": lock.id}
        if obj.spec.tfstate.force_unlock != "auto":
            fields["forceUnlock"] = "yes"
        # Fields that are set already make no spec change, which would wake nobody.
        wake = not obj.dialect.reports_spec_changes or obj.spec.tfstate.lock_identifier == lock.id
        self._patch({"tfstate": fields} | await self._start_run(), request=wake)

    async def _reset_unlock(self) -> None:
        if Action.RESET_UNLOCK not in offers(self._obj, self._stack):
            self._consequences.append("The unlock fields are reset already.")
            return
        self._consequences.append('forceUnlock becomes "no". No lock is broken.')
        self._patch(_RESET_UNLOCK | await self._start_run())

    async def _unstick(self) -> None:
        obj = self._obj
        if not obj.metadata.deletion_timestamp:
            raise RefusedError(f"{obj.ref} is not being deleted")
        living, vanished = await deletion.dependants(self._cluster, obj)
        if living:
            raise RefusedError(
                f"{obj.ref} is still needed by {', '.join(map(str, living))}. Delete that first."
            )
        if self._pods and obj.run_in_flight(self._pods) and not any(map(pod_trouble, self._pods)):
            raise RefusedError(
                f"The runner of {obj.ref} is at work, and would be killed. Wait for it to end."
            )
        stale = {obj.dialect.dependant_finalizer + name for name in vanished}
        if stale:
            # The safe way out first: with these gone, the controller can finish by itself.
            self._consequences.append(
                f"Only {', '.join(sorted(stale))} is removed, as its dependant is gone. "
                "The controller can then finish."
            )
            if dig(obj.document, "spec", "destroyResourcesOnDeletion"):
                self._warnings.append("The controller then destroys all that the object manages.")
            self._requests.append(deletion.without_finalizers(obj, stale))
            return
        if obj.dialect.finalizer not in obj.metadata.finalizers:
            others = ", ".join(obj.metadata.finalizers)
            raise RefusedError(
                f"The controller's finalizer is gone already. {others} is not tftui's to remove."
            )
        self._warnings += [
            f"Safer: {' '.join(blocker.next)}" for blocker in await deletion.blockers(self._cluster, obj)
        ]
        released = await deletion.release_dependencies(self._cluster, obj)
        self._consequences += deletion.leaks(obj)
        self._consequences += [
            f"Its finalizer on the dependency {patch.target} is removed too." for patch in released
        ]
        self._requests += [deletion.without_finalizers(obj, {obj.dialect.finalizer}), *released]
