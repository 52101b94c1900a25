"""Diagnoses a log or a pasted error, with no cluster."""

from collections.abc import Callable
from typing import BinaryIO

from msgspec import Struct
from msgspec.structs import replace

from tftui.diagnosis.changes import change_findings
from tftui.diagnosis.locks import without_a_cluster
from tftui.diagnosis.logs.files import LogFile
from tftui.diagnosis.logs.passage import Tone
from tftui.diagnosis.match.cause import URGENCY
from tftui.diagnosis.reader import IN_DOUBT, Reader
from tftui.diagnosis.rulebook import BUILT_IN, Rulebook
from tftui.diagnosis.rules.controller_phrases import BESIDE_AN_ERROR
from tftui.diagnosis.wording import build_finding
from tftui.model.evidence import RunInputs
from tftui.model.finding import Finding, Quote, Severity

_FLOOD = 100
_MANY_ZOMBIES = 5


class Explanation(Struct, frozen=True):
    findings: list[Finding]
    """Most important first."""
    warnings: list[str]


def explain(
    file: BinaryIO,
    last_good: BinaryIO | None = None,
    rulebook: Rulebook = BUILT_IN,
    redact: Callable[[list[str]], list[str]] = list,
) -> Explanation:
    """With the log of a good run, also what has changed since. Lines pass `redact` before rewording."""
    log = LogFile(file, "The input")
    for passage in log.passages:
        passage.redact(redact)
    reader = Reader(rulebook, providers=log.versions.providers)
    leads = reader.passages(log.passages, "log") or reader.doubts(log.passages, "log")
    findings, warnings = [_with_flood(lead.finding, log.debug_lines) for lead in leads], log.warnings
    if log.ending_has(BESIDE_AN_ERROR) or not any(each.severity is Severity.ERROR for each in findings):
        from tftui.diagnosis.standstills import standstill_findings

        ending = redact(log.ending)
        findings = (
            standstill_findings(reader, ending, findings)
            or [lead.finding for lead in reader.complaint(ending, log.passages, "log")]
            or _zombies(rulebook, ending)
        )
    findings = list(map(without_a_cluster, findings))
    if _is_one_message(log):
        findings = [replace(each, summary=each.summary.removeprefix(f"{IN_DOUBT}: ")) for each in findings]
    if last_good is not None:
        good = LogFile(last_good, "The last good log")
        findings += change_findings(rulebook, _inputs(good), _inputs(log), None)
        warnings += good.warnings
    return Explanation(sorted(findings, key=lambda finding: URGENCY[finding.severity]), warnings)


def _zombies(rulebook: Rulebook, lines: list[str]) -> list[Finding]:
    """A process list may catch a few between their end and their reaping."""
    count = sum(line.rstrip().endswith("<defunct>") for line in lines)
    if count < _MANY_ZOMBIES:
        return []
    cause = rulebook["processes-exhausted"]
    summary = f"{count} processes have ended and are not reaped. Each still holds a process ID."
    finding = build_finding(cause, summary, ref=None, steps=cause.steps[:1])
    return [
        replace(
            finding, severity=Severity.WARNING, title="Zombie processes pile up", brief="zombie processes"
        )
    ]


def _is_one_message(log: LogFile) -> bool:
    """Then it was not seen on the way to anything: it is what the user asks about."""
    lines = sum(bool(line.strip()) for line in log.ending)
    is_one_passage = len(log.passages) == 1 and log.passages[0].tone is Tone.PLAIN
    return lines == 1 or (is_one_passage and lines <= len(log.passages[0].quoted))


def _inputs(log: LogFile) -> RunInputs:
    return RunInputs(terraform=log.versions.terraform, providers=log.versions.providers)


def _with_flood(finding: Finding, debug_lines: int) -> Finding:
    if finding.cause != "out-of-memory" or debug_lines < _FLOOD:
        return finding
    note = f"{debug_lines} TRACE and DEBUG lines come with the kill. They are not its cause."
    return replace(finding, evidence=(*finding.evidence, Quote("log", note)))
