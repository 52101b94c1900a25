"""Tells whether Kubernetes got over a warning: a Pod that found no node at first is usually placed later."""

import re

from msgspec import Struct

from tftui.diagnosis.cause import Cause
from tftui.diagnosis.phrases import mentions, subject

_OBJECT = re.compile(
    r"(?<![\w./-])(?:pod|replicaset|statefulset|daemonset|job|service|(?:git|oci)repository)/([\w.-]++)"
    r"|successfully assigned (?:[\w-]++/)?([\w.-]++)",
    re.IGNORECASE,
)
_IMAGE = re.compile(r'image \\?"([^"\\]++)')
_AGE = re.compile(r"(?<!\S)(?:\d{1,6}+[dhms]){1,3}+(?!\S)")
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


class Sighting(Struct, frozen=True):
    """One event, or a row that shows one."""

    text: str
    age: float | None = None
    """In seconds."""


def row(text: str) -> Sighting:
    """kubectl gives an event's age before its message."""
    age = _AGE.search(text, 0, 80)
    parts = re.findall(r"(\d+)(\w)", age[0]) if age else ()
    return Sighting(text, sum(int(count) * _SECONDS[unit] for count, unit in parts) if age else None)


def resolves(cause: Cause, trouble: Sighting, other: Sighting, *, listed_later: bool) -> bool:
    """Tables of events are often unsorted, so their order counts only where the ages do not decide."""
    if trouble.age is None or other.age is None or trouble.age == other.age:
        later = listed_later
    else:
        later = other.age < trouble.age
    return (
        later
        and mentions(cause.resolved_by, subject(other.text))
        and all(_agree(names, trouble.text, other.text) for names in (_OBJECT, _IMAGE))
    )


def _agree(names: re.Pattern[str], *texts: str) -> bool:
    """`kubectl describe` leaves out the object, and some messages leave out the image."""
    return len({found[found.lastindex or 0] for found in map(names.search, texts) if found}) < 2
