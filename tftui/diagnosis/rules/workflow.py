"""What stops or holds one object between its runs, and the states that wait for a person."""

from tftui.diagnosis.match.cause import Cause, Rule, Weight
from tftui.diagnosis.rules.controller_phrases import OPERATOR_SUCCEEDED
from tftui.model.finding import Severity, Step

CAUSES = (
    Cause(
        "retry-limit-reached",
        "Retries used up",
        "The controller has given up, and has overwritten the error that made it do so.",
        (
            Step("Look for the last error in the events.", "events"),
            Step("Fix it, then reset the count: suspend and resume, or on Flux re-plan.", "suspend"),
        ),
        (Rule("reached maximum number of retries | retrylimitreached"),),
        Weight.HINT,
        same=("object",),
        brief="retries used up",
        needs_evidence=True,
    ),
    Cause(
        "health-check-failed",
        "Health check failing",
        "The apply worked, but an endpoint in spec.healthChecks does not answer as it should.",
        (Step("Check the endpoint, and the outputs that its address is made from.", "events"),),
        (
            Rule(
                """
                health check * failed: | health check * returned | failed to perform * health check
                health check error: | health check "*" failed | output for health checks | healthchecksfailed
                """,
                unless="^error: | succeeded",
            ),
        ),
        Weight.STAGE,
        same=("object",),
        reasons=("HealthChecksFailed",),
    ),
    Cause(
        "webhook-rejected",
        "Plan rejected by a webhook",
        "A post-planning webhook refused the plan, or could not be asked.",
        (Step("Read the webhook's answer, and change the plan or the policy.", "details"),),
        (Rule("postplanningwebhookfailed | ^webhook * returned"),),
        reasons=("PostPlanningWebhookFailed",),
    ),
    Cause(
        "outputs-not-written",
        "Outputs not written",
        "The run worked, but its outputs could not be read or put into their Secret.",
        (Step("If the spec has writeOutputsToSecret, check its names, labels and annotations.", "details"),),
        same=("object",),
        reasons=("OutputsWritingFailed", "TFExecOutputFailed"),
        looks_like=("resource-in-use",),
    ),
    Cause(
        "deletion-blocked",
        "Deletion blocked",
        "A finalizer waits for dependants, a source, a runner or the controller itself.",
        (
            Step(
                "Unstick says which finalizers it can remove, and what is then destroyed or left behind.",
                "unstick",
            ),
        ),
        (
            Rule(
                """
                deletion in progress, but blocked | waiting for a dependant to be deleted
                deletionblockedbydependants
                """
            ),
        ),
        same=("object",),
        brief="deletion waits for a finalizer",
        awaits_fix=True,
    ),
    Cause(
        "dependency-missing",
        "Dependency does not exist",
        "spec.dependsOn names an object that is not there.",
        (Step("Create {dependency}, or correct spec.dependsOn.", "dependencies"),),
        (
            Rule(
                """
                unable to get dependency {dependency}: * not found
                unable to get '{dependency}' dependency: * not found
                """
            ),
        ),
        same=("dependency",),
        brief="depends on missing {dependency}",
    ),
    Cause(
        "dependency-not-ready",
        "Waiting for a dependency",
        "The object waits for another, and goes on by itself once that one is ready.",
        (Step("Look at {dependency}. What waits for it goes on by itself.", "dependencies"),),
        (Rule("dependency {dependency} is not ready | dependency {dependency} is not updated yet"),),
        Weight.WRAPPER,
        Severity.INFO,
        same=("dependency",),
    ),
    Cause(
        "drift-detected",
        "Drift",
        "A plan at the applied revision has changes. There is nothing to approve until it is planned again.",
        (
            Step("Read what differs.", "plan"),
            Step(
                "To keep it, change the code. To undo it, plan again and approve: that can replace or "
                "destroy resources.",
                "replan",
            ),
            Step(
                "If it comes back after every apply, something else sets that value: add it to "
                "ignore_changes."
            ),
        ),
        (
            Rule(
                """
                false drift detected | reason: driftdetected | false objects have changed outside
                false note: objects have changed outside
                """,
                unless="[kind ",
            ),
        ),
        severity=Severity.WARNING,
        same=("object",),
        brief="drift: {changes} | drift",
        holds_up=True,
    ),
    Cause(
        "awaiting-approval",
        "Plan to approve",
        "A plan waits for a person. Argo CD shows this as Suspended.",
        (Step("Read the plan.", "plan"), Step("Approve it if it is what you expect.", "approve")),
        severity=Severity.INFO,
        same=("object",),
        brief="{changes} | {plan} to approve | plan to approve",
        holds_up=True,
    ),
    Cause(
        "suspended",
        "Suspended",
        "Someone has paused the object.",
        (Step("Resume it once you know why it was suspended. An approved plan then applies.", "resume"),),
        severity=Severity.INFO,
        same=("freeze",),
        brief="nothing is planned or applied",
    ),
    Cause(
        "approval-outdated",
        "Approval is for another plan",
        "spec.approvePlan names a plan that is not the one that waits, so nothing is applied.",
        (
            Step("Read the waiting plan, and approve that one on the object in the cluster.", "approve"),
            Step(
                "Committing approvePlan to the object's own source makes a new revision, and with it a new "
                "plan ID, every time. Keep the object in a separate repository or branch from the code."
            ),
        ),
        severity=Severity.WARNING,
        same=("object",),
        brief="approvePlan names another plan",
    ),
    Cause(
        "approval-armed",
        "Left-over approval",
        "spec.approvePlan still matches this revision, so its next plan is applied unseen.",
        (Step("Withdraw the approval, and take it out of Git if it is there.", "withdraw"),),
        severity=Severity.WARNING,
        same=(),
        brief="left-over approval applies unseen",
    ),
    Cause(
        "destroy-pending",
        "The next run destroys everything",
        "An object that is set to destroy, with no approval, is held back only by a fault or a suspension.",
        (
            Step(
                "Make sure that its resources are meant to go before you resume, thaw, unlock or repair it. "
                "If they are not, remove spec.destroy first."
            ),
        ),
        severity=Severity.WARNING,
        same=(),
        brief="next run destroys everything",
    ),
    Cause(
        "destroy-skipped",
        "Destroy never runs",
        "With spec.cloud or a disabled backend there is no plan file, which reads as nothing to destroy.",
        (
            Step(
                "If the resources are meant to go, destroy them where the state is kept. "
                "Deleting {object} leaves them running."
            ),
        ),
        severity=Severity.WARNING,
        same=(),
        brief="nothing is ever destroyed",
    ),
    Cause(
        "force-unlock-armed",
        "Locks broken automatically",
        "forceUnlock: auto breaks every lock that a run meets, even one in use.",
        (Step("Reset the unlock fields.", "reset-unlock"),),
        severity=Severity.WARNING,
        same=(),
        brief="forceUnlock: auto breaks any lock",
    ),
    Cause(
        "break-glass",
        "Break-the-glass is on",
        "Runs stop after init and wait for a person, or fail if the controller does not allow that.",
        (
            Step("Remove spec.breakTheGlass and its annotation."),
            Step("Remove /tmp/.break-glass from a runner that is waiting."),
        ),
        (Rule("breaking the glass | break the glass is not allowed"),),
        severity=Severity.WARNING,
        same=("object",),
        brief="break-the-glass is on",
    ),
    Cause(
        "gitops-reverts",
        "GitOps undoes changes",
        "The object's owner puts back the fields that Git sets, approvals and suspensions included.",
        (Step("Make the change in Git, or have the owner ignore these fields."),),
        severity=Severity.WARNING,
        same=(),
        brief="GitOps undoes changes",
    ),
    Cause(
        "argocd-health-missing",
        "No Argo CD health check",
        "argocd-cm has no health script for Terraform objects, so Argo CD cannot tell how they are.",
        (Step("Apply the argocd-cm patch of the controller's release."),),
        severity=Severity.WARNING,
        same=(),
    ),
    Cause(
        "argocd-extension-missing",
        "No Argo CD extension",
        "Argo CD's web interface has no Terraform pages.",
        (
            Step("Apply the extension's patch to argocd-server."),
            Step("The Helm chart names its container `server`: match that."),
        ),
        (Rule('deployment "argocd-server" is invalid: *image: required value'),),
        severity=Severity.WARNING,
        same=(),
    ),
    Cause(
        "argocd-actions-mismatch",
        "Argo CD actions out of step",
        "A button of the extension calls a Lua action that argocd-cm lacks, or has from another release.",
        (
            Step("Apply the argocd-cm patch and the server extension patch of one release."),
            Step("Check which actions argocd-cm has.", "doctor"),
        ),
        (
            Rule("""
                error getting lua resource action | error executing lua resource action
                error executing lua discovery script | error getting lua discovery script
                unable to execute resource action: *<string>:
            """),
        ),
        Weight.EXACT,
        severity=Severity.WARNING,
        same=(),
    ),
    Cause(
        "unrecognised",
        "Unrecognised error",
        "No rule knows this error. It is given in its own words.",
        (
            Step(
                "Check the settings of {resource} at {faulty_line} against the message, and what changed "
                "there last. | Read the message for what it objects to, and look at what changed last."
            ),
            Step(
                "If nothing of yours changed, {provider} ({provider_version} in this run) or its service may "
                "have: try the latest version, or pin the last that worked in required_providers. | "
                "If nothing of yours changed, the {provider} provider, its service or Terraform may have: "
                "try the latest version, or pin the last that worked. | If nothing of yours changed, a "
                "provider, a module, Terraform or the controller may have: try the latest version, or pin "
                "the last that worked."
            ),
            Step("Read the runner's log around the error.", "runner-log"),
        ),
        weight=Weight.UNRECOGNISED,
        needs_evidence=True,
        placeholder=True,
        resolved_by=OPERATOR_SUCCEEDED,
        from_provider=True,
    ),
)
