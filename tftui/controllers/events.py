"""Reads core/v1 Events, whichever of the two event APIs wrote them."""

from tftui.kube.cluster import Document
from tftui.kube.documents import dig
from tftui.model.evidence import Event
from tftui.text.safe import clean, one_line
from tftui.text.times import parse_time

_TIME_PATHS = (("series", "lastObservedTime"), ("eventTime",), ("lastTimestamp",), ("firstTimestamp",))


def read_event(document: Document) -> Event:
    times = [time for path in _TIME_PATHS if (time := parse_time(dig(document, *path)))]
    about = dig(document, "involvedObject", default={})
    return Event(
        uid=dig(document, "metadata", "uid", default=""),
        time=max(times, default=None) or parse_time(dig(document, "metadata", "creationTimestamp")),
        warning=document.get("type") == "Warning",
        reason=one_line(dig(document, "reason", default="")),
        message=clean(dig(document, "message", default="")),
        count=dig(document, "series", "count") or dig(document, "count") or 1,
        about=one_line(f"{about.get('kind', '')}/{about.get('name', '')}"),
        component=one_line(
            dig(document, "source", "component") or dig(document, "reportingComponent", default="")
        ),
    )
