"""Giving an approval, and taking it back."""

from tftui.controllers.runner_based.stored_plans import find_plan
from tftui.controllers.runner_based.writes.draft import Draft
from tftui.errors import RefusedError
from tftui.model.plans import Standing
from tftui.model.proposal import Consent
from tftui.model.stack import Phase
from tftui.terraform.plan import plan_summary


async def approve(draft: Draft) -> None:
    obj = draft.obj
    _require_waiting_plan(draft)
    stored = draft.plan = await find_plan(draft.cluster, obj, draft.pods)
    if stored is None or stored.standing is not Standing.PENDING:
        why = stored.notes[0] if stored and stored.notes else "It is no longer stored"
        raise RefusedError(f"The plan is outdated. {why}. Re-plan, and review the new one.")
    summary = plan_summary(stored.plan) if stored.plan else ""
    if stored.plan is None:
        draft.need(Consent.UNREVIEWED, f"The plan cannot be read. {stored.problem}.")
    if stored.plan and stored.plan.destructive:
        draft.need(Consent.ALLOW_DESTROY, f"It destroys resources: {summary}.")
    elif obj.status.plan.is_destroy_plan or obj.spec.destroy:
        draft.need(Consent.ALLOW_DESTROY, "It is a plan to destroy everything.")
    draft.say(
        f"This will apply {obj.pending}" + (f" ({summary})." if summary else "."),
        "The controller plans again first and applies that plan. You are told if it differs.",
    )
    if draft.stack.has(Phase.LOCKED) or draft.stack.has(Phase.BLOCKED):
        draft.warn("It cannot run now. The approval stands, and applies whenever that changes.")
    draft.patch({"approvePlan": obj.pending})


def _require_waiting_plan(draft: Draft) -> None:
    obj = draft.obj
    if not obj.pending:
        hint = " Drift makes no plan by itself: re-plan first." if draft.stack.has(Phase.DRIFTED) else ""
        raise RefusedError(f"No plan of {obj.ref} waits for approval.{hint}")
    if mode := obj.automatic or obj.never_applies:
        raise RefusedError(f"{obj.ref} has {mode}, so it takes no approvals")
    if obj.approval_id == obj.pending:
        raise RefusedError(f"{obj.pending} is approved already")
    if obj.metadata.deletion_timestamp:
        raise RefusedError(f"{obj.ref} is being deleted")
    draft.require_active()
    draft.require_idle()


async def withdraw(draft: Draft) -> None:
    obj = draft.obj
    if obj.spec.approve_plan in ("auto", "disable"):
        raise RefusedError(f"approvePlan: {obj.spec.approve_plan} is a setting, not a left-over approval")
    if not obj.approval_id:
        draft.say(f"{obj.ref} holds no approval.")
        return
    draft.say(f"The approval {obj.approval_id} is cleared, and the controller plans again.")
    if obj.pending:
        draft.say(f"The waiting plan {obj.pending} is discarded.")
    if obj.automatic:
        draft.warn(f"With {obj.automatic}, plans still apply without approval.")
    if draft.in_flight:
        draft.warn("An apply that has begun is not stopped.")
    draft.patch({"approvePlan": None})
