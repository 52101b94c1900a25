"""Flux's branch planner runs apart from the controller, and tells of its failures only in its own log."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from tftui.controllers.common import zap
from tftui.controllers.common.fields import text_at
from tftui.controllers.common.lookups import Lookups
from tftui.controllers.common.pods import is_running, read_pod
from tftui.controllers.runner_based.locks import FindInstall
from tftui.errors import TftuiError
from tftui.kube.cluster import LogQuery, Query
from tftui.kube.logs import follow_log
from tftui.kube.resources import PODS
from tftui.model.stack import Observation, Ref
from tftui.text.safe import clean, one_line

_NAME = "branch-planner"
_RECENT = timedelta(minutes=10)
"""Many of its polls, which are 30 s apart by default."""
_LINES = 2000


async def failing_poll(lookups: Lookups, install: FindInstall, ref: Ref, now: datetime) -> list[Observation]:
    errors: dict[tuple[str, str], str] = {}
    # Most clusters have no planner, so one that may not be looked for is no gap.
    with suppress(TftuiError):
        if found := await install(ref.namespace):
            key = (_NAME, found.namespace)
            errors = await lookups.once(key, lambda: _read(lookups, found.namespace, now - _RECENT))
    if not (error := errors.get((ref.namespace, ref.name))):
        return []
    text = one_line(f"The branch planner cannot plan its pull requests: {error}")
    return [Observation(f"{_NAME} log", False, text, "controller-error", error, warning=True, relays=True)]


async def _read(lookups: Lookups, namespace: str, since: datetime) -> dict[tuple[str, str], str]:
    for document in await lookups.documents(Query(PODS, namespace)):
        if _NAME in text_at(document, "metadata", "name") and is_running(pod := read_pod(document, "")):
            query = LogQuery(namespace, pod.name, pod.containers[0].name, since=since, tail=_LINES)
            lines = [text async for batch in follow_log(lookups.cluster, query) for _, text in batch]
            return _errors(filter(None, map(zap.parse_entry, lines)))
    return {}


def _errors(entries: Iterable[zap.ZapEntry]) -> dict[tuple[str, str], str]:
    """The first of each object's last poll. It polls one object at a time, and few errors name theirs."""
    errors, polled = {}, None
    for entry in entries:
        message = entry.message or entry.title
        if message.endswith("start polling"):
            polled = (text_at(entry.fields, "namespace"), text_at(entry.fields, "name"))
            errors[polled] = ""
        elif polled and entry.level == "error" and "informer" not in text_at(entry.fields, "logger"):
            errors[polled] = errors[polled] or clean(f"{message}: {entry.error}")
    return errors
