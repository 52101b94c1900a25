"""Words a finding: its summary, its steps, and the signature that groups it."""

import re
from bisect import bisect
from collections.abc import Mapping
from itertools import pairwise

from tftui.diagnosis.cause import Cause
from tftui.diagnosis.matching import Match
from tftui.model.finding import Finding, Quote, Step
from tftui.model.stack import Ref
from tftui.terraform.diagnostics import without_wrappers
from tftui.text.safe import one_line

_SUMMARY_WIDTH = 240
_START_WIDTH = 100
_SHORT_HEADING = 70
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_SENTENCE_END = re.compile(r"(?<=[^.]\.) (?=[A-Z])|\n")
_LEAD_IN = re.compile(r"^(?:[^a-z]{0,40}?Error: |error: )++|\b\d+ error(?:s|\(s\))? occurred:")
_BOOKKEEPING = re.compile(
    r",?(?: https response error)? ?\b(?:status ?code: \d+, )?"
    r"(?:request|host|correlation|trace)[ _-]?id\"?[:=] ?[^\s,]*+",
    re.IGNORECASE,
)
_VARIES = re.compile(r"\b[0-9a-f]{8}-[0-9a-f-]{27}\b|(?<![\w-])(?=[\w-]{0,80}\d)[\w-]++")
_NAMES = re.compile(r'"[^"]{0,200}+"|\'[^\' ]{0,200}+\'|\([^()]{0,200}+\)|(?<!\S)(?=\S{0,80}[/_.]\w)\S++')


def build_finding(
    cause: Cause,
    summary: str,
    *,
    ref: Ref | None,
    details: Mapping[str, str] | None = None,
    evidence: tuple[Quote, ...] = (),
    first_steps: tuple[Step, ...] = (),
    words: str = "",
) -> Finding:
    """`words` is the part of the summary that tells one problem from another, if not all of it does."""
    known = {name: value for name, value in (details or {}).items() if value}
    if ref:
        known = {"object": str(ref), "namespace": ref.namespace, **known}
    steps = [Step(fill(step.text, known), step.command) for step in cause.steps]
    return Finding(
        cause=cause.id,
        severity=cause.severity,
        summary=one_line(summary),
        title=cause.title,
        evidence=evidence,
        next=tuple(dict.fromkeys([*first_steps, *steps])),
        signature=f"{cause.id}:{_identity(cause, known, words or summary, ref)}",
        objects=(ref,) if ref else (),
    )


def fill(template: str, details: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda name: details.get(name[1], f"the {name[1].replace('_', ' ')}"), template)


def own_words(match: Match) -> str:
    """The error's heading, and the sentence that gave the cause away or else the one that explains it."""
    text, hit = match.searched.text, match.hit
    breaks = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text)]
    sentences = [text[start:end] for start, end in pairwise(breaks)]
    heading = _tidy(sentences[0])
    telling = bisect(breaks, hit.start) - 1
    if telling == 0 and len(heading) < _SHORT_HEADING and "\n" in text[: breaks[1]]:
        telling = 1
    chosen = [heading, *map(_tidy, sentences[telling : telling + 1])]
    return _fit(": ".join(dict.fromkeys(filter(None, chosen))), text[hit.start : hit.end])


def _tidy(sentence: str) -> str:
    return _BOOKKEEPING.sub("", _LEAD_IN.sub("", without_wrappers(sentence))).strip(" \n.:,")


def _fit(words: str, key: str) -> str:
    """Keeps the start, and the key phrase or else the end, where Go puts the reason."""
    if len(words) <= _SUMMARY_WIDTH:
        return words
    start = words[:_START_WIDTH].rpartition(" ")[0]
    room = _SUMMARY_WIDTH - _START_WIDTH
    resume = len(words) - room
    if (at := words.find(key)) + len(key) > len(start):
        resume = min(resume, at - room // 4)
    if resume <= _START_WIDTH:
        return one_line(words, _SUMMARY_WIDTH)
    return f"{start} ... {one_line(words[resume:].split(' ', 1)[-1], room)}"


def _identity(cause: Cause, details: Mapping[str, str], words: str, ref: Ref | None) -> str:
    if cause.same == ("wording",):
        return words
    if cause.same is not None and all(name in details for name in cause.same):
        return "|".join(details[name] for name in cause.same)
    words = _NAMES.sub("_", words.lower())
    if ref:
        words = " ".join("_" if word.strip(":,.") in ref[:2] else word for word in words.split())
    return _VARIES.sub("_", words)
