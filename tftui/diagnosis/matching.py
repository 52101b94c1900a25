"""Names the cause of a passage, by the rule tables."""

from msgspec import Struct

from tftui.diagnosis.cause import Cause, Weight
from tftui.diagnosis.passages import Passage, Tone
from tftui.diagnosis.phrases import Hit, Subject, find, subject
from tftui.diagnosis.rules import CAUSES


class Match(Struct, frozen=True):
    cause: Cause
    weight: Weight
    searched: Subject
    hit: Hit
    """Where the deciding phrase is, with the details of every phrase of the cause."""


def match_passage(passage: Passage, setting: str = "") -> Match | None:
    """The heaviest rule that applies; of equals, the first in the tables.

    `setting` is what else is known about where the text comes from, such as a condition's reason.
    """
    if not passage.prose:
        return None
    searched = subject("".join(passage.prose).strip())
    # The last progress line may be another resource's, so it is believed only if the error names none.
    around = subject(f"{searched.text}\n{passage.address or passage.surroundings} {setting}")
    best: Match | None = None
    for cause in CAUSES.values():
        for rule in cause.rules:
            weight = cause.weight if rule.weight is None else rule.weight
            if (best and weight <= best.weight) or not (hits := find(rule.phrases, searched)):
                continue
            if (rule.within and not find(rule.within, around)) or find(rule.unless, around):
                continue
            details = {"platform": rule.platform} if rule.platform else {}
            for hit in (*hits, *find(cause.details, searched)):
                details = hit.details | details
            best = Match(cause, weight, searched, Hit(hits[0].start, hits[0].end, details))
    if best and best.weight > Weight.HINT:
        return best
    whole = Hit(0, 0, {})
    if passage.tone is Tone.DIAGNOSTIC and passage.at_expression:
        return Match(CAUSES["configuration-invalid"], Weight.WRAPPER, searched, whole)
    if not best and passage.tone in (Tone.DIAGNOSTIC, Tone.FAILURE):
        return Match(CAUSES["unrecognised"], Weight.UNRECOGNISED, searched, whole)
    return best
