"""Turns a text, or a check that failed, into findings."""

import re
from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from tftui.diagnosis.advice import advise, particulars, provider_of, search_anywhere
from tftui.diagnosis.locks import lock_finding, lock_from_error
from tftui.diagnosis.logs.complaints import complaints
from tftui.diagnosis.logs.passage import Passage, Tone
from tftui.diagnosis.logs.provisioners import output_before
from tftui.diagnosis.logs.scanning import Scanner
from tftui.diagnosis.logs.triage import last_trouble, sift
from tftui.diagnosis.match.cause import Weight
from tftui.diagnosis.match.matching import Match, match_passage
from tftui.diagnosis.match.phrases import details_in, followed_by, subject
from tftui.diagnosis.match.ranking import Lead, merge, rank
from tftui.diagnosis.places import hollow_modules, place_details, with_hollow_step, with_module_step
from tftui.diagnosis.rulebook import Rulebook
from tftui.diagnosis.rules.controller_phrases import SAYS_NOTHING
from tftui.diagnosis.summaries import in_brief, own_words, summarise
from tftui.diagnosis.wording import LONGEST_QUOTE, build_finding
from tftui.model.finding import Quote, Severity, Step
from tftui.model.stack import Observation, Ref
from tftui.text.patterns import pattern

IN_DOUBT = "Seen on the way, perhaps harmless"
_QUOTED_LINES = 24
_ONLY_A_GUESS = Step(
    "No rule knows this very error, so the cause is read from its wording. If that does not fit, try the "
    "latest version of what reports it, or pin the last that worked."
)
_PROVIDER_BLOCK = re.compile(r'provider[ \[]"')


class Reader(Struct, frozen=True):
    rulebook: Rulebook
    ref: Ref | None = None
    """The object that the texts are about."""
    providers: Mapping[str, str] = {}
    """The run's provider versions, by source address."""

    def text(self, text: str, source: str, *, reason: str = "", failed: bool = False) -> list[Lead]:
        """Best first. `reason` is a condition's or an event's, and `failed` says that it is an error."""
        scanner = Scanner()
        scanner.feed(text, failed=failed)
        return self.passages(scanner.passages(), source, reason)

    def passages(self, passages: list[Passage], source: str, reason: str = "") -> list[Lead]:
        setting = f"[kind {self.ref.kind}] [in {source}] {reason}" if self.ref else reason
        failing, doubtful = sift(self.rulebook, passages, setting)
        leads = [self._lead(passage, match, source, setting, passages) for passage, match in failing]
        if hollow := hollow_modules(passage for passage, _ in failing):
            leads = [
                replace(lead, finding=with_hollow_step(lead.finding, passage, hollow))
                for lead, (passage, _) in zip(leads, failing, strict=True)
            ]
        if telling := [lead for lead in leads if lead.weight > Weight.HINT]:
            leads = telling
        else:
            leads += [
                _doubted(self._lead(passage, match, source, setting), passage) for passage, match in doubtful
            ]
        return merge(sorted(leads, key=rank)) if leads[1:] else leads

    def doubts(self, passages: list[Passage], source: str) -> list[Lead]:
        """For a text in which nothing is known to be an error."""
        return [
            _doubted(self._lead(passage, match, source, ""), passage)
            for passage, match in last_trouble(self.rulebook, passages)
        ]

    def complaint(self, lines: list[str], passages: list[Passage], source: str) -> list[Lead]:
        """For the end of a text in which nothing else was found."""
        for passage in complaints(lines, passages):
            if match := match_passage(self.rulebook, passage):
                # What a rule can see pass has been weighed already.
                if match.cause.resolved_by and match.weight > Weight.UNRECOGNISED:
                    continue
                return [_doubted(self._lead(passage, match, source, ""), passage)]
        return []

    def checks(self, observations: Iterable[Observation]) -> list[Lead]:
        failed = (seen for seen in dict.fromkeys(observations) if seen.ok is False and seen.cause)
        return [lead for seen in failed for lead in self._check(seen)]

    def _check(self, seen: Observation) -> list[Lead]:
        """The check's own cause, and any better one in the words that it quotes."""
        cause = self.rulebook[seen.cause]
        severity = Severity.WARNING if seen.warning else cause.severity
        quoted = self.text(seen.quote, seen.subject, failed=seen.relays)
        least = Weight.WRAPPER if seen.relays else Weight.SYMPTOM
        quoted = [lead for lead in quoted if lead.weight >= least or (lead.diagnostic and cause.placeholder)]
        if seen.relays and quoted:
            finding = replace(quoted[0].finding, severity=severity, summary=seen.text)
            return [replace(quoted[0], finding=finding, checked=True)]
        said = subject(f"{seen.text}\n{seen.quote[:LONGEST_QUOTE]}")
        advice = advise(self.rulebook, cause, said)
        details = advice.details | details_in(cause.details, said)
        finding = build_finding(
            cause,
            seen.text,
            ref=self.ref,
            details=details,
            evidence=(Quote(seen.subject, seen.quote[:LONGEST_QUOTE] or seen.text),),
            first_steps=tuple(map(Step, seen.next)),
            steps=() if seen.complete else None,
            tips=() if seen.complete else advice.texts,
        )
        twin = next((lead.finding for lead in quoted if lead.finding.cause == cause.id), finding)
        commands = (*seen.commands, *finding.commands)
        finding = replace(finding, signature=twin.signature, severity=severity, commands=commands)
        better = [lead for lead in quoted if lead.weight > cause.weight and severity is Severity.ERROR]
        own = Lead(finding, cause.weight, checked=True, details=details)
        if better and cause.explained_by_log:
            return [replace(lead, checked=True) for lead in better]
        return [own, *better]

    def _lead(
        self, passage: Passage, match: Match, source: str, setting: str, log: Iterable[Passage] = ()
    ) -> Lead:
        cause, error = match.cause, match.searched.text
        evidence: tuple[Quote, ...] = (
            Quote(f"{source} ({passage.origin})" if passage.origin else source, _excerpt(passage, match)),
        )
        diagnostic = passage.tone is Tone.DIAGNOSTIC
        if cause.id == "state-locked" and (lock := lock_from_error("\n".join(passage.quoted))):
            return Lead(lock_finding(cause, lock, self.ref, evidence), match.weight, diagnostic)
        words, weight = own_words(match), match.weight
        if weight is Weight.UNRECOGNISED and pattern(SAYS_NOTHING).fullmatch(words):
            weight, words = Weight.HINT, f"Failed without saying why: {words or error}"
        key = error[match.hit.start : match.hit.end]
        if not key and not passage.at_expression:
            key = words.rpartition(": ")[2] if error.partition("\n")[0].count(": ") > 1 else ""
        address = _address(passage.address)
        resource = "" if _PROVIDER_BLOCK.search(address) else address
        provider = provider_of(address, self.providers)
        around = followed_by(match.searched, f"{passage.context} {setting}")
        if cause.id == "provisioner-failed" and (output := output_before(passage, log)):
            evidence += (Quote("the provisioner's output", output[-LONGEST_QUOTE:]),)
            around = followed_by(around, output)
        advice = advise(self.rulebook, cause, around)
        details = {"resource": resource, "provider": provider.name if provider else ""}
        details["provider_version"] = provider.version if provider else ""
        details |= advice.details | match.hit.details | place_details(passage.place)
        searchable = (cause.from_provider or match.guessed) and weight > Weight.HINT
        if searchable and not advice.complete:
            evidence += particulars(error, resource, provider)
        finding = build_finding(
            cause,
            summarise(words, key, passage.place),
            ref=self.ref,
            details=details,
            evidence=evidence,
            steps=() if advice.complete else None,
            tips=advice.texts,
            words=words,
            brief=in_brief(words, key),
        )
        finding = with_module_step(finding, passage, len(cause.team_steps) + len(advice.texts))
        if searchable and any(map(str.isalpha, words.removeprefix("Error"))):
            finding = replace(
                finding, links=(provider.search(words) if provider else search_anywhere(words),)
            )
        if closing := advice.afterthoughts + ((_ONLY_A_GUESS,) if match.guessed else ()):
            finding = replace(finding, next=(*finding.next, *closing))
        last_word = diagnostic and (
            weight is Weight.UNRECOGNISED or (searchable and not cause.needs_evidence)
        )
        return Lead(finding, weight, diagnostic, details=details, last_word=last_word)


def _address(block: str) -> str:
    """`resource "a" "b"` as `a.b`."""
    kind, *labels = block.split('"')
    prefix = {"resource ": "", "data ": "data."}.get(kind)
    return block if prefix is None else prefix + ".".join(labels[::2])


def _doubted(lead: Lead, passage: Passage) -> Lead:
    note = "Earlier, and since overcome" if passage.overcome else IN_DOUBT
    severity = Severity.INFO if passage.overcome else Severity.WARNING
    finding = replace(lead.finding, severity=severity, summary=f"{note}: {lead.finding.summary}")
    return Lead(finding, Weight.HINT)


def _excerpt(passage: Passage, match: Match) -> str:
    lines = [line for line in passage.quoted if line.strip()]
    text = "\n".join(lines[:_QUOTED_LINES])[:LONGEST_QUOTE]
    if match.hit.end > len(text) and text != "\n".join(lines):
        return (
            f"{text[:400]}\n...\n{match.searched.text[max(0, match.hit.start - 200) : match.hit.end + 400]}"
        )
    return text
