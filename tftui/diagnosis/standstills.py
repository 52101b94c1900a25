"""Says where a pasted status or the end of a log stands, when it has no error."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate

from msgspec.structs import replace

from tftui.diagnosis.logs.complaints import LONGEST_LINE
from tftui.diagnosis.logs.statuses import Statement, statements
from tftui.diagnosis.match.cause import Weight
from tftui.diagnosis.match.phrases import mentions, subject
from tftui.diagnosis.reader import Reader
from tftui.diagnosis.rules.controller_phrases import HARMLESS, NOISE
from tftui.diagnosis.rules.signs import RUN_ENDED, SIGNS, Sign
from tftui.diagnosis.wording import LONGEST_QUOTE, build_finding
from tftui.model.finding import Finding, Quote, Severity, Step

_FLAGS = re.IGNORECASE | re.MULTILINE


def standstill_findings(reader: Reader, lines: list[str], known: list[Finding]) -> list[Finding]:
    """`known`, and a finding for each cause that the lines show. Beside an error, few of them count."""
    shown, overruled = _shown(reader, lines, only_sure=bool(known))
    known = [finding for finding in known if finding.cause not in overruled]
    if any(finding.severity is Severity.ERROR for finding in known):
        causes = {finding.cause for finding in known}
        return known + [
            each for each in shown if reader.rulebook[each.cause].awaits_fix and each.cause not in causes
        ]
    return shown + [doubt for doubt in known if doubt.cause not in {finding.cause for finding in shown}]


def _shown(reader: Reader, lines: list[str], *, only_sure: bool) -> tuple[list[Finding], set[str]]:
    """The findings, and the causes that they overrule.

    Each line counts once, for the first sign that fits it. Of a cause's signs, the last one counts.
    """
    said = statements(line[:LONGEST_LINE] for line in lines)
    starts = list(accumulate(len(each.said) + 1 for each in said))
    seen: dict[int, tuple[Sign, re.Match[str]]] = {}
    for sign, found in _signs_in("\n".join(each.said for each in said)):
        seen.setdefault(bisect(starts, found.end() - 1), (sign, found))
    by_cause: dict[str, Finding] = {}
    for at, (sign, found) in sorted(seen.items(), key=lambda item: (item[1][0].vague, -item[0])):
        if not (sign.vague and (by_cause or only_sure)):
            for finding in _findings(reader, sign, found.groupdict(""), said[at]):
                by_cause.setdefault(finding.cause, finding)
    return list(by_cause.values()), {sign.cause for sign, _ in seen.values() if sign.overrules}


def _signs_in(text: str) -> Iterator[tuple[Sign, re.Match[str]]]:
    folded = text.lower()
    for sign in SIGNS:
        if sign.word not in folded:
            continue
        *_, last = None, *re.finditer(sign.pattern, text, _FLAGS)
        if (
            last
            and re.search(sign.within, text, _FLAGS)
            and not (sign.unless and re.search(sign.unless, text, _FLAGS))
            and not re.search("|".join(filter(None, (RUN_ENDED, sign.ended_by))), text[last.end() :], _FLAGS)
        ):
            yield sign, last


def _findings(reader: Reader, sign: Sign, details: dict[str, str], statement: Statement) -> list[Finding]:
    evidence = (Quote("log", statement.quote[:LONGEST_QUOTE]),)
    if sign.cause:
        finding = build_finding(
            reader.rulebook[sign.cause],
            sign.summary.format_map(details),
            ref=None,
            details=details,
            evidence=evidence,
            first_steps=tuple(map(Step, sign.steps)),
        )
        return [replace(finding, severity=sign.severity)]
    if mentions(f"{HARMLESS} {NOISE}", subject(details["error"])):
        return []
    leads = reader.text(details["error"], "log", reason=details.get("reason", ""), failed=True)[:1]
    if sign.severity is Severity.ERROR:
        return [replace(lead.finding, evidence=evidence) for lead in leads]
    # A warning that a rule knows has been weighed already, against what followed it.
    return [
        replace(lead.finding, evidence=evidence, severity=sign.severity)
        for lead in leads
        if lead.weight <= Weight.UNRECOGNISED or not reader.rulebook[lead.finding.cause].resolved_by
    ]
