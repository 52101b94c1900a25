"""One controller's log from all its installs and replicas, read once and shared by every object."""

import asyncio
import re
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from tftui.cache import Cache
from tftui.controllers.common import zap
from tftui.controllers.common.install import read_replica, replicas_query
from tftui.kube.cluster import Cluster, LogQuery
from tftui.kube.documents import decode, list_documents
from tftui.kube.errors import ApiError, KubeError
from tftui.kube.link import LinkState
from tftui.kube.logs import StampedLine, follow_log
from tftui.kube.watch import Key, Mirror
from tftui.model.evidence import Install, LogLine, Pod
from tftui.model.stack import Observation, Ref
from tftui.text.times import EPOCH

TAIL = 20_000
"""Lines asked of each replica at the start."""
KEPT_ENTRIES = 40_000
LOST_RACE = "the object has been modified"
"""In an error that only means another write came first. The controller tries again."""
_RETRY_SECONDS = 10
_READING_SECONDS = 10
_CATCH_UP_POLLS = 20
_LAST_LINES = 200
_SEARCHED_FOR_GENERAL = 2000
_MAY_BE_ERROR = re.compile(
    r"^(?:[EF]\d{4} |panic: |fatal error: |unknown flag|flag provided|exec /|standard_init_linux)"
    r'|"level": ?"error"|\tERROR\t'
)
_KLOG_HEAD = re.compile(r"^[EF]\d{4} [^\]]{0,100}+\] (?:\S{1,200}?\.go:\d++: )?")


class RawEntry(Struct, gc=False):
    """Kept unparsed: most entries are about objects that nobody looks at."""

    time: datetime | None
    origin: str
    text: str
    continues: str = ""
    """The entry that these bare lines belong to, if it came in an earlier batch."""


Listener = Callable[[list[RawEntry]], None]
FindInstalls = Callable[[], Awaitable[Sequence[Install]]]
SubjectOf = Callable[[zap.ZapEntry], Ref | None]


class ControllerLog:
    recent_lines = TAIL // 2
    """Of each replica, in a reading for evidence. Every context with a failure holds one."""

    def __init__(self, cluster: Cluster, installs: FindInstalls, subject_of: SubjectOf) -> None:
        self._cluster = cluster
        self._installs = installs
        self._subject_of = subject_of
        self.entries: deque[RawEntry] = deque(maxlen=KEPT_ENTRIES)
        self.listeners: list[Listener] = []
        """Told of new entries, and with none when `problem` changes."""
        self.problem = ""
        """Why the log, or one install's, cannot be read."""
        self._problems: dict[str, str] = {}
        self._readings = Cache[list[RawEntry]](1)
        self._general = Cache[str](2)
        self._following: asyncio.Task[None] | None = None

    def about(self, ref: Ref, entries: Iterable[RawEntry]) -> list[LogLine]:
        """The readable lines of exactly this object, oldest first."""
        lines: list[LogLine] = []
        quoted = f'"{ref.name}"'
        for raw in in_order([raw for raw in entries if quoted in raw.text or quoted in raw.continues]):
            entry = zap.parse_entry(raw.continues or raw.text)
            if raw.continues and entry and self._subject_of(entry) == ref:
                lines += zap.continuation_lines(raw.text, raw.time, raw.origin)
                continue
            if raw.continues:
                # The fields of a multi-line message come at its end.
                entry = zap.parse_entry(f"{raw.continues}\n{raw.text}")
            if entry and self._subject_of(entry) == ref:
                lines += zap.readable_lines(entry, raw.time, raw.origin)
        return lines

    async def read(
        self, *, since: datetime | None = None, previous: bool = False, tail: int | None = TAIL
    ) -> list[RawEntry]:
        """All replicas' entries once, oldest first."""
        installs = await self._installs()
        entries: list[RawEntry] = []
        failures: dict[str, KubeError] = {}
        for install in installs:
            try:
                entries += await self._read_replicas(install, since, previous, tail)
            except KubeError as error:
                failures[str(install)] = error
        if len(failures) == len(installs):
            raise next(iter(failures.values()))
        for install in installs if not previous and self._following is None else ():
            self._report(str(install), str(failures.get(str(install), "")))
        return in_order(entries)

    async def _read_replicas(
        self, install: Install, since: datetime | None, previous: bool, tail: int | None
    ) -> list[RawEntry]:
        documents = await list_documents(self._cluster, replicas_query(install))
        pods = [pod for document in documents if (pod := read_replica(document, install))]
        if not pods:
            raise KubeError(f"The controller {install} has no Pod")
        entries: list[RawEntry] = []
        failures: list[ApiError] = []
        for pod in pods:
            query = LogQuery(pod.namespace, pod.name, pod.log_container, False, previous, since, tail)
            try:
                await _pump(follow_log(self._cluster, query), pod.name, entries.extend)
            except ApiError as error:
                # A standby that never restarted has no previous log, and a pending one has none at all.
                failures.append(error)
        if len(failures) == len(pods):
            raise failures[0]
        return entries

    async def recent(self) -> Iterable[RawEntry]:
        """What is being followed, else one reading that serves many objects for a few seconds."""
        if self.entries:
            return self.entries
        return await self._readings.get("log", _READING_SECONDS, partial(self.read, tail=self.recent_lines))

    async def general_error(self, since: datetime) -> str:
        """The last error that names no object, such as a kind that cannot be listed."""

        async def look() -> str:
            for raw in islice(reversed(list(await self.recent())), _SEARCHED_FOR_GENERAL):
                if (raw.time or since) < since or not _MAY_BE_ERROR.search(raw.text, 0, 80):
                    continue
                if (entry := zap.parse_entry(raw.text)) is None:
                    return _KLOG_HEAD.sub("", raw.text.partition("\n")[0])
                if entry.level == "error" and self._subject_of(entry) is None:
                    return _said(entry)
            return ""

        return await self._general.get("error", _READING_SECONDS, look)

    async def with_last_words(self, health: Observation) -> Observation:
        """A failed check of the controller, with the line of its log that says why it stopped."""

        async def look() -> str:
            for previous in (True, False):
                with suppress(KubeError):
                    entries = await self.read(previous=previous, tail=_LAST_LINES)
                    lines = [line for entry in entries for line in entry.text.split("\n")]
                    if last := [line for line in lines if _MAY_BE_ERROR.search(line, 0, 80)][-1:]:
                        entry = zap.parse_entry(last[0])
                        return _said(entry) if entry else _KLOG_HEAD.sub("", last[0])
            return ""

        said = "" if health.ok is not False else await self._general.get("last words", _READING_SECONDS, look)
        return replace(health, quote=said) if said else health

    async def follow_until_caught_up(self) -> None:
        """Start following, and return once the backlog has stopped arriving, or after a second or two."""
        started = self._following is None
        self.follow()
        seen = -1
        for _ in range(_CATCH_UP_POLLS if started or not self.entries else 0):
            if self.problem or len(self.entries) == seen > 0:
                return
            seen = len(self.entries)
            await asyncio.sleep(0.08)

    def follow(self) -> None:
        """Keep `entries` current from now on. Calling it again does nothing."""
        if self._following is None:
            self._following = asyncio.create_task(self._follow())

    async def close(self) -> None:
        await self._general.close()
        await self._readings.close()
        if self._following:
            self._following.cancel()
            await asyncio.wait([self._following])

    async def _follow(self) -> None:
        while True:
            try:
                installs = await self._installs()
                break
            except KubeError as error:
                self._report("", str(error))
                await asyncio.sleep(_RETRY_SECONDS)
        self._report("", "")
        await asyncio.gather(*map(self._follow_replicas, installs))

    async def _follow_replicas(self, install: Install) -> None:
        followed: set[str] = set()

        def attach(upserts: list[tuple[Key, bytes]], _removed: list[Key]) -> None:
            for _, raw in upserts:
                pod = read_replica(decode(raw), install)
                if pod and pod.uid not in followed:
                    followed.add(pod.uid)
                    tasks.create_task(self._follow_replica(str(install), pod))

        def state_changed() -> None:
            empty = "" if followed else f"The controller {install} has no Pod"
            healthy = mirror.state.status in ("live", "polling")
            self._report(str(install), empty if healthy else mirror.state.detail)

        async with asyncio.TaskGroup() as tasks:
            mirror = Mirror(self._cluster, replicas_query(install), attach, state_changed)
            await mirror.run()

    async def _follow_replica(self, install: str, pod: Pod) -> None:
        def on_state(state: LinkState) -> None:
            if state.status in ("forbidden", "live"):
                self._report(install, state.detail)

        def add(entries: list[RawEntry]) -> None:
            self.entries.extend(entries)
            self._report(install, "", entries)

        query = LogQuery(pod.namespace, pod.name, pod.log_container, follow=True, tail=TAIL)
        try:
            await _pump(follow_log(self._cluster, query, on_state, await_rights=True), pod.name, add)
        except KubeError as error:
            self._report(install, str(error))

    def _report(self, install: str, problem: str, entries: list[RawEntry] | None = None) -> None:
        self._problems[install] = problem
        before, self.problem = self.problem, next(filter(None, self._problems.values()), "")
        if entries or self.problem != before:
            for listener in self.listeners:
                listener(entries or [])


def _said(entry: zap.ZapEntry) -> str:
    return ": ".join(filter(None, (entry.message or entry.title, entry.error)))


def in_order(entries: Iterable[RawEntry]) -> list[RawEntry]:
    return sorted(entries, key=lambda entry: entry.time or EPOCH)


async def _pump(batches: AsyncIterator[list[StampedLine]], origin: str, take: Listener) -> None:
    last = ""
    async for batch in batches:
        if entries := list(_group(batch, origin, last)):
            last = entries[-1].continues or entries[-1].text
            take(entries)


def _group(batch: list[StampedLine], origin: str, last: str) -> Iterator[RawEntry]:
    starts = [index for index, (_, line) in enumerate(batch) if index == 0 or zap.starts_entry(line)]
    for start, end in zip(starts, [*starts[1:], len(batch)], strict=False):
        time, first = batch[start]
        text = "\n".join(line for _, line in batch[start:end])
        yield RawEntry(time, origin, text, last if start == 0 and not zap.starts_entry(first) else "")
