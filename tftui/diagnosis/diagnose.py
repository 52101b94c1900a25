"""Says what is wrong with one object, from whatever evidence has been gathered."""

from msgspec.structs import replace

from tftui.diagnosis.background import background_leads, earlier_errors, horizon
from tftui.diagnosis.changes import change_findings
from tftui.diagnosis.delays import overdue_run
from tftui.diagnosis.facts import traced_back, with_facts
from tftui.diagnosis.locks import lock_finding, lock_from_error
from tftui.diagnosis.match.cause import URGENCY, Weight
from tftui.diagnosis.match.ranking import Lead, corroborate, rank
from tftui.diagnosis.reader import Reader
from tftui.diagnosis.rulebook import BUILT_IN, Rulebook
from tftui.diagnosis.rules.controller_phrases import LOCK_ID
from tftui.diagnosis.status import status_finding, status_quote, status_source, waiting_findings
from tftui.model.evidence import Evidence, Lock
from tftui.model.finding import Finding, Severity
from tftui.model.pods import pod_trouble
from tftui.model.stack import FAILURE_COUNT, Observation, Phase, Stack
from tftui.terraform.diagnostics import meaningful_line
from tftui.text.patterns import pattern

_UNSETTLED = (Phase.FAILED, Phase.LOCKED, Phase.DELETING, Phase.RUNNING, Phase.UNKNOWN)


def diagnose(evidence: Evidence, rulebook: Rulebook = BUILT_IN) -> list[Finding]:
    """Findings for one object, most important first. Empty if all is well."""
    stack = evidence.stack
    if stack is None:
        return [
            lead.finding for lead in _ranked(rulebook, [], Reader(rulebook).checks(evidence.observations))
        ]
    if stack.phase is Phase.READY and not (stack.flags or stack.observations or evidence.observations):
        return []
    reader = Reader(rulebook, stack.ref, evidence.inputs.providers if evidence.inputs else {})
    checks = (*stack.observations, *evidence.observations, *overdue_run(evidence, stack))
    stated, found = _stated(reader, evidence, stack), reader.checks(checks)
    if any(_enlarges_on(rulebook, seen, stack) for seen in checks):
        stated = [lead for lead in stated if not rulebook[lead.finding.cause].placeholder]
    if any(map(stack.has, _UNSETTLED)):
        found += _from_pods(reader, evidence, stack)
        found += _from_background(reader, evidence, stack, [*stated, *found])
    if leads := _ranked(rulebook, stated, found):
        leads = traced_back(rulebook, leads, earlier_errors(reader, evidence, stack))
    findings = [with_facts(rulebook, lead, checks, evidence.pods) for lead in leads]
    if stack.has(Phase.FAILED):
        if not any(finding.severity is Severity.ERROR for finding in findings):
            findings = _with_failure(rulebook, findings, stated, stack)
        if evidence.inputs and evidence.last_good:
            findings += change_findings(rulebook, evidence.last_good, evidence.inputs, stack.ref)
    causes = {finding.cause for finding in findings}
    findings += [
        with_facts(rulebook, Lead(finding, Weight.HINT), checks, ())
        for finding in waiting_findings(rulebook, evidence, stack)
        if finding.cause not in causes
    ]
    findings.sort(key=lambda finding: (not rulebook[finding.cause].goes_first, URGENCY[finding.severity]))
    return [replace(finding, since=stack.since) for finding in findings]


def _enlarges_on(rulebook: Rulebook, seen: Observation, stack: Stack) -> bool:
    """Whether a check repeats the object's message, and adds the log line that may name its cause."""
    is_same = bool(stack.message) and seen.text.startswith(stack.message)
    return is_same and seen.ok is False and rulebook[seen.cause].explained_by_log


def _with_failure(
    rulebook: Rulebook, findings: list[Finding], stated: list[Lead], stack: Stack
) -> list[Finding]:
    """A cause that is otherwise only a warning is the error, if the object gives it as its failure."""
    if stated and stated[0].conclusive:
        return [replace(findings[0], severity=Severity.ERROR), *findings[1:]]
    summary = meaningful_line(stack.message) or stack.reason or "Failed without saying why"
    return [status_finding(rulebook["unrecognised"], summary, stack), *findings]


def _stated(reader: Reader, evidence: Evidence, stack: Stack) -> list[Lead]:
    """What the object itself gives as its current failure."""
    failed, locked = stack.has(Phase.FAILED), stack.has(Phase.LOCKED)
    leads = []
    if failed or locked or stack.has(Phase.DELETING):
        # A message that only repeats a check has its cause from that check.
        explained = any(seen.cause and seen.text == stack.message for seen in stack.observations)
        explained |= stack.source == FAILURE_COUNT
        is_failure = stack.phase in (Phase.FAILED, Phase.DELETING) and not explained
        leads = reader.text(stack.message, status_source(stack), reason=stack.reason, failed=is_failure)
        if not failed:
            # Most deletions only say that they are under way.
            leads = [lead for lead in leads if lead.diagnostic or lead.finding.cause != "unrecognised"]
    if locked:
        lock = Lead(
            lock_finding(
                reader.rulebook["state-locked"], _lock(evidence, stack), stack.ref, status_quote(stack)
            ),
            Weight.ROOT,
            checked=True,
        )
        others = [
            lead for lead in leads if lead.weight > Weight.WRAPPER and lead.finding.cause != "state-locked"
        ]
        return [lock, *others]
    return leads


def _lock(evidence: Evidence, stack: Stack) -> Lock:
    text = "\n".join([stack.message, *(condition.message for condition in stack.conditions)])
    named = pattern(LOCK_ID).search(text)
    return evidence.lock or lock_from_error(text) or Lock(id=named[1] if named else "")


def _from_pods(reader: Reader, evidence: Evidence, stack: Stack) -> list[Lead]:
    if not evidence.pods:
        return []
    since = horizon(evidence, stack)
    # A Pod that is still trying to start is current, however old. One that has ended may be a record.
    current = [pod for pod in evidence.pods if pod.phase == "Pending" or (pod.created or since) >= since]
    troubles = (pod_trouble(pod, restarted_too=stack.has(Phase.FAILED)) for pod in current)
    return reader.checks(filter(None, troubles))


def _from_background(reader: Reader, evidence: Evidence, stack: Stack, known: list[Lead]) -> list[Lead]:
    """Other sources confirm a known cause or explain a symptom. They supply one only if none is known."""
    errors = [lead for lead in known if lead.finding.severity is Severity.ERROR]
    causes = {lead.finding.cause for lead in errors}
    said = any(lead.weight > Weight.HINT for lead in errors)
    symptom = (
        Weight.SPECIFIC if any(reader.rulebook[cause].explained_by_log for cause in causes) else Weight.ROOT
    )
    conclusive = any(lead.conclusive for lead in errors)
    leads = []
    for position, source in enumerate(background_leads(reader, evidence, stack)):
        explains = position == 0 and not conclusive
        leads += [
            lead
            for lead in source
            if not said
            or lead.finding.cause in causes
            or lead.weight is Weight.TEAM
            or (explains and lead.weight >= symptom)
        ]
        said = said or any(lead.weight > Weight.UNRECOGNISED or lead.diagnostic for lead in source)
        causes |= {lead.finding.cause for lead in leads}
    return leads


def _ranked(rulebook: Rulebook, stated: list[Lead], found: list[Lead]) -> list[Lead]:
    """The object's own error leads, unless it is a mere symptom. Each cause in `found` appears once."""
    proven = [lead for lead in (*stated, *found) if lead.checked or lead.weight >= Weight.ROOT]
    disproved = {cause for lead in proven for cause in rulebook[lead.finding.cause].looks_like}
    stated, found = (
        [lead for lead in some if lead.finding.cause not in disproved] for some in (stated, found)
    )
    leading = bool(stated) and stated[0].conclusive
    leads = list(stated)
    for lead in found:
        twin = next((i for i, other in enumerate(leads) if other.finding.cause == lead.finding.cause), None)
        if twin is None:
            leads.append(lead)
        elif _is_better_worded(lead, leads[twin]):
            leads[twin] = replace(corroborate(lead, leads[twin]), weight=max(lead.weight, leads[twin].weight))
        else:
            leads[twin] = corroborate(leads[twin], lead)
    if any(lead.weight > Weight.HINT and lead.finding.severity is Severity.ERROR for lead in leads):
        leads = [
            lead
            for lead in leads
            if lead.weight > Weight.HINT or not rulebook[lead.finding.cause].placeholder
        ]
    first = leads[:1] if leading else []
    ranked = first + sorted(leads[len(first) :], key=rank)
    return sorted(ranked, key=lambda lead: lead.weight is not Weight.TEAM)


def _is_better_worded(lead: Lead, other: Lead) -> bool:
    """A check or a Pod state has the real names and limits in it, which a quoted error may lack."""
    return (other.weight is Weight.HINT and lead.weight > Weight.HINT) or (lead.checked and not other.checked)
