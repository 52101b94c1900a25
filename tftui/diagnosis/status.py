"""Findings that need only an object's status: it is blocked, drifted, suspended or waits for approval."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from msgspec.structs import replace

from tftui.diagnosis.advice import advise
from tftui.diagnosis.dependencies import missing_target
from tftui.diagnosis.match.cause import Cause
from tftui.diagnosis.match.phrases import subject
from tftui.diagnosis.rulebook import Rulebook
from tftui.diagnosis.wording import LONGEST_QUOTE, build_finding
from tftui.model.evidence import Event, Evidence
from tftui.model.finding import Finding, Quote, Severity, Step
from tftui.model.stack import Flag, Phase, Stack
from tftui.terraform.diagnostics import meaningful_line
from tftui.text.patterns import pattern
from tftui.text.times import EPOCH

_COUNT = r"(\d+) to (add|change|destroy)"
_RECENT_DRIFT = timedelta(hours=1)
_RECURRING = 3
_END_THE_FIGHT = Step(
    "Something else sets what differs, or the provider never settles on it. Stop that writer, write the "
    "value as the service returns it, or add it to ignore_changes. If everything is created each time, the "
    "state is being lost: suspend the object, and check its backend.",
    "events",
)
_SIGNS = {"add": "+", "change": "~", "destroy": "-"}


def waiting_findings(rulebook: Rulebook, evidence: Evidence, stack: Stack) -> Iterator[Finding]:
    """States that are no failure, yet keep the object from being ready."""
    if stack.has(Phase.BLOCKED):
        summary = meaningful_line(stack.message) if stack.phase is Phase.BLOCKED else ""
        targets = ", ".join(map(str, stack.depends_on))
        if target := missing_target(stack):
            yield status_finding(
                rulebook["dependency-missing"],
                f"Depends on {target}, which does not exist",
                stack,
                dependency=target,
            )
        else:
            cause = rulebook["dependency-not-ready"]
            tips = advise(rulebook, cause, subject(summary)).texts
            yield status_finding(cause, summary or f"Waits for {targets}", stack, tips, dependency=targets)
    # While a run is in flight, the plan that replaces this one is on its way.
    if stack.has(Phase.AWAITING_APPROVAL) and evidence.plan_outdated and not stack.has(Phase.RUNNING):
        summary = f"{evidence.plan_outdated}: {stack.pending_plan} cannot be approved"
        finding = status_finding(rulebook["saved-plan-stale"], summary, stack)
        yield replace(finding, severity=Severity.WARNING, brief="plan is outdated", signature="plan-outdated")
    elif stack.has(Phase.AWAITING_APPROVAL):
        plan = f"Plan {stack.pending_plan}" if stack.pending_plan else "A plan"
        summary = ": ".join(filter(None, (f"{plan} waits for approval", evidence.plan_summary)))
        yield status_finding(
            rulebook["awaiting-approval"],
            summary,
            stack,
            changes=evidence.plan_summary,
            plan=stack.pending_plan,
        )
    if stack.has(Phase.DRIFTED):
        line = meaningful_line(stack.message)
        counts = line.removeprefix("Plan: ").rstrip(".") if line.startswith("Plan: ") else ""
        summary = ": ".join(filter(None, ("The infrastructure differs from the configuration", counts)))
        changes = " ".join(_SIGNS[verb] + count for count, verb in pattern(_COUNT).findall(counts))
        yield status_finding(rulebook["drift-detected"], summary, stack, changes=changes)
    if stack.has(Phase.SUSPENDED):
        yield _suspended(rulebook["suspended"], stack, evidence.events)
    if stack.phase is Phase.READY:
        yield from _recurring_drift(rulebook, evidence, stack)


def _recurring_drift(rulebook: Rulebook, evidence: Evidence, stack: Stack) -> Iterator[Finding]:
    """An object that applies by itself is Ready again after each drift, however often that comes back."""
    recent = [event for event in evidence.events if evidence.now - (event.time or EPOCH) < _RECENT_DRIFT]
    drifts = [event for event in recent if event.reason == "DriftDetected"]
    if stack.has(Flag.AUTO_APPLY) and (count := sum(event.count for event in drifts)) >= _RECURRING:
        finding = build_finding(
            rulebook["drift-detected"],
            f"Drift keeps coming back: it was found {count} times, and is undone each time",
            ref=stack.ref,
            evidence=(Quote("DriftDetected event", drifts[-1].message[:LONGEST_QUOTE]),),
            steps=(_END_THE_FIGHT,),
        )
        yield replace(finding, brief="drift keeps coming back")


def _suspended(cause: Cause, stack: Stack, events: Sequence[Event]) -> Finding:
    if not stack.freezes:
        who, quotes = stack.suspended_by, status_quote(stack) if stack.phase is Phase.SUSPENDED else ()
        # The API server names the program, and tftui's own Event the person.
        ours = [event for event in events if who == event.component and event.reason == "TftuiSuspend"]
        if ours:
            who = ours[-1].message.partition(" by ")[2].partition(": ")[0]
            quotes = (Quote("tftui's event", ours[-1].message),)
        by = f" by {who}" if who else ""
        summary = f"Suspended{by}: nothing is planned or applied"
        return build_finding(cause, summary, ref=stack.ref, details={"freeze": "none"}, evidence=quotes)
    ids = ", ".join(freeze.id for freeze in stack.freezes)
    quotes = tuple(
        Quote(f"freeze {freeze.id}", f"By {freeze.by or 'someone'}: {freeze.reason or 'no reason given'}")
        for freeze in stack.freezes
    )
    thaw = Step(f"Thaw {ids} when its reason has passed.", "freeze")
    finding = build_finding(
        cause,
        f"Suspended by freeze {ids}" + (f", set by {stack.freezes[0].by}" if stack.freezes[0].by else ""),
        ref=stack.ref,
        details={"freeze": ids},
        evidence=quotes,
        steps=(thaw,),
    )
    return replace(finding, brief=f"frozen by {ids}")


def status_finding(
    cause: Cause, summary: str, stack: Stack, tips: tuple[str, ...] = (), **details: str
) -> Finding:
    return build_finding(
        cause, summary, ref=stack.ref, details=details, evidence=status_quote(stack), tips=tips
    )


def status_quote(stack: Stack) -> tuple[Quote, ...]:
    return (Quote(status_source(stack), stack.message[:LONGEST_QUOTE].strip()),) if stack.message else ()


def status_source(stack: Stack) -> str:
    return stack.source or "status"
