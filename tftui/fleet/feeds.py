"""One object's events and logs as they happen, redacted. Both fronts read these."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from datetime import datetime

from msgspec import Struct

from tftui.controllers.controller_log import RawEntry
from tftui.controllers.events import oldest_first, read_event
from tftui.controllers.pods import pod_trouble, read_pod
from tftui.controllers.zap import runner_lines
from tftui.errors import TftuiError
from tftui.fleet.catalogue import Catalogue
from tftui.fleet.collection import collection
from tftui.fleet.inspector import Inspector
from tftui.fleet.masking import Masking
from tftui.kube.cluster import Cluster, LogQuery
from tftui.kube.link import LinkState
from tftui.kube.logs import follow_log
from tftui.kube.refusals import is_denial
from tftui.model.evidence import Event, LogLine, Pod, Run
from tftui.model.stack import Ref, Stack
from tftui.text.times import EPOCH, format_time

_REMOTE_POLL_SECONDS = 5


class LogRequest(Struct, frozen=True):
    follow: bool = False
    previous: bool = False
    """The container before its last restart."""
    since: datetime | None = None
    tail: int | None = None
    run: int = 0
    """How many runs to go back."""


class LogUpdate(Struct, frozen=True):
    lines: list[LogLine] = []
    status: str | None = None
    """Where the lines come from, or why there are none. None leaves it as it was."""
    restart: bool = False
    """The lines so far belonged to another run."""
    trouble: bool = False

    @property
    def denied(self) -> bool:
        """The trouble is a missing right, which waiting does not cure."""
        return self.trouble and is_denial(self.status or "")


class NoLogError(TftuiError):
    pass


class Feeds:
    def __init__(
        self,
        cluster: Cluster,
        catalogue: Catalogue,
        inspector: Inspector,
        masking: Masking,
        on_runner: Callable[[Ref, Pod], None],
    ) -> None:
        self._cluster = cluster
        self._catalogue = catalogue
        self._inspector = inspector
        self._masking = masking
        self._on_runner = on_runner

    async def events(self, stack: Stack) -> AsyncGenerator[tuple[list[Event], str], None]:
        """All of them after each change, and what is wrong with the reading, if anything."""
        self._masking.learn(stack)
        async with aclosing(collection(self._cluster, self._inspector.event_queries(stack))) as states:
            async for documents, problem in states:
                yield (
                    oldest_first(
                        read_event(item) for item in documents if self._inspector.concerns(stack, item)
                    ),
                    problem,
                )

    async def controller_log(self, stack: Stack, request: LogRequest) -> AsyncGenerator[LogUpdate, None]:
        self._masking.learn(stack)
        log = self._catalogue.adapter(stack.ref).log
        if request.previous or not request.follow:
            # The tail counts this object's lines, so it cannot be left to the kubelet.
            entries = await log.read(since=request.since, previous=request.previous, tail=None)
            status = "previous containers" if request.previous else "all replicas"
            yield self._update(_trimmed(log.about(stack.ref, entries), request), status)
            return
        arrivals: asyncio.Queue[list[RawEntry]] = asyncio.Queue()
        log.listeners.append(arrivals.put_nowait)
        try:
            # Replicas deliver their backlog one after the other; sorting needs all of it.
            await log.follow_until_caught_up()
            while not arrivals.empty():
                arrivals.get_nowait()
            lines = _trimmed(
                log.about(stack.ref, sorted(log.entries, key=lambda entry: entry.time or EPOCH)), request
            )
            shown = None
            while True:
                if lines or log.problem != shown:
                    shown = log.problem
                    yield LogUpdate(self._masking.lines(lines), shown or "all replicas", trouble=bool(shown))
                lines = log.about(stack.ref, await arrivals.get())
        finally:
            log.listeners.remove(arrivals.put_nowait)

    async def runner_log(self, stack: Stack, request: LogRequest) -> AsyncGenerator[LogUpdate, None]:
        """The live runner, else the last recorded run. Following goes on to each later run."""
        self._masking.learn(stack)
        adapter = self._catalogue.adapter(stack.ref)
        query = adapter.runner_query(stack)
        if query is None:
            source = self._remote_log(stack, request)
        elif request.follow and not (request.previous or request.run):
            source = self._follow_runners(stack, request)
        else:
            source = self._one_run(stack, request)
        async with aclosing(source) as updates:
            async for update in updates:
                yield update

    async def runs(self, stack: Stack) -> tuple[list[Run], str]:
        """In the order in which `LogRequest.run` counts them, and what could not be read."""
        adapter = self._catalogue.adapter(stack.ref)
        if adapter.runner_query(stack) is None:
            return await adapter.remote_runs(stack), ""
        try:
            pods, gap = await self._inspector.runners(stack), ""
        except TftuiError as error:
            pods, gap = [], str(error)
        live = [Run(id=pod.uid, ref=stack.ref, started=pod.started or pod.created, pod=pod) for pod in pods]
        recorded = await self._inspector.recorded_runs(stack)
        return [*live[:1], *(run for run in recorded if all(run.id != pod.uid for pod in pods))], gap

    def _update(self, lines: list[LogLine], status: str | None = None, *, restart: bool = False) -> LogUpdate:
        return LogUpdate(self._masking.lines(lines), status, restart)

    async def _recorded(self, run: Run, request: LogRequest, position: str = "") -> LogUpdate:
        when = format_time(run.started) if run.started else "an unknown time"
        status = ", ".join(filter(None, (f"recorded run{position} of {when}", run.outcome)))
        return self._update(_trimmed(await self._inspector.recorded_log(run), request), status, restart=True)

    async def _one_run(self, stack: Stack, request: LogRequest) -> AsyncGenerator[LogUpdate, None]:
        failure: TftuiError | None = None
        pods: list[Pod] = []
        try:
            pods = await self._inspector.runners(stack)
            for pod in pods if not request.run else ():
                lines = await self._inspector.pod_log(
                    pod, previous=request.previous, since=request.since, tail=request.tail
                )
                yield self._update(lines, f"Pod {pod.name}" + ", previous container" * request.previous)
            if pods and not request.run:
                return
        except TftuiError as error:
            failure = error
        live = {pod.uid for pod in pods}
        runs = [run for run in await self._inspector.recorded_runs(stack) if run.id not in live]
        index = max(0, request.run - bool(pods))
        if failure and (pods or not runs):
            raise failure
        if index >= len(runs):
            raise NoLogError(
                f"Only {len(runs)} earlier runs are recorded" if request.run else _no_runner(stack)
            )
        yield await self._recorded(runs[index], request, f" {index + 1}/{len(runs)}")

    async def _follow_runners(self, stack: Stack, request: LogRequest) -> AsyncGenerator[LogUpdate, None]:
        adapter, updates = self._catalogue.adapter(stack.ref), asyncio.Queue[LogUpdate](maxsize=16)
        query = adapter.runner_query(stack)
        streams: dict[str, asyncio.Task[None]] = {}

        async def attach() -> None:
            first = True
            async with aclosing(collection(self._cluster, [query] if query else [])) as states:
                async for documents, problem in states:
                    pods = [read_pod(item, adapter.runner_container) for item in documents]
                    pods = [pod for pod in pods if adapter.owns(stack.uid, pod)]
                    if first and not pods:
                        runs = await self._inspector.recorded_runs(stack)
                        await updates.put(
                            await self._recorded(runs[0], request)
                            if runs
                            else LogUpdate([], _no_runner(stack))
                        )
                    if problem:
                        await updates.put(LogUpdate([], problem, trouble=True))
                    for pod in pods:
                        self._on_runner(stack.ref, pod)
                        if pod.uid not in streams:
                            await updates.put(LogUpdate([], f"Pod {pod.name}", restart=len(pods) == 1))
                            asked = request if first else LogRequest()
                            streams[pod.uid] = asyncio.create_task(self._stream(pod, asked, updates))
                        if trouble := pod_trouble(pod):
                            await updates.put(LogUpdate([], trouble.text, trouble=True))
                    first = False

        attaching = asyncio.create_task(attach())
        try:
            while True:
                yield await updates.get()
        finally:
            for task in (attaching, *streams.values()):
                task.cancel()

    async def _stream(self, pod: Pod, request: LogRequest, updates: asyncio.Queue[LogUpdate]) -> None:
        def on_state(state: LinkState) -> None:
            if state.status in ("stale", "live"):
                stale = state.status == "stale"
                with suppress(asyncio.QueueFull):
                    updates.put_nowait(
                        LogUpdate([], state.detail if stale else f"Pod {pod.name}", trouble=stale)
                    )

        query = LogQuery(pod.namespace, pod.name, pod.log_container, True, False, request.since, request.tail)
        try:
            async with aclosing(follow_log(self._cluster, query, on_state)) as batches:
                async for batch in batches:
                    await updates.put(self._update(runner_lines(batch, pod.name)))
            await updates.put(LogUpdate([], f"Pod {pod.name} has ended; its log is kept"))
        except TftuiError as error:
            await updates.put(LogUpdate([], str(error), trouble=True))

    async def _remote_log(self, stack: Stack, request: LogRequest) -> AsyncGenerator[LogUpdate, None]:
        adapter, shown = self._catalogue.adapter(stack.ref), ""
        while True:
            runs = await adapter.remote_runs(stack)
            if request.run >= len(runs):
                raise NoLogError(
                    f"{stack.ref} has only {len(runs)} runs" if runs else f"{stack.ref} has no run"
                )
            run = runs[request.run]
            if run.id != shown:
                shown = run.id
                yield LogUpdate([], ", ".join(filter(None, (run.id, run.outcome))), restart=True)
                async with aclosing(adapter.remote_log(stack, run.id, follow=request.follow)) as batches:
                    if request.follow:
                        async for batch in batches:
                            yield self._update(batch)
                    else:
                        yield self._update(
                            _trimmed([line async for batch in batches for line in batch], request)
                        )
            if request.run or not request.follow:
                return
            await asyncio.sleep(_REMOTE_POLL_SECONDS)


def _no_runner(stack: Stack) -> str:
    return (
        f"{stack.ref} has no runner now, and no run is recorded. A runner lives for one run; "
        "its log is kept while the console or `tftui record` runs."
    )


def _trimmed(lines: list[LogLine], request: LogRequest) -> list[LogLine]:
    if since := request.since:
        lines = [line for line in lines if (line.time or since) >= since]
    return lines if request.tail is None else lines[max(0, len(lines) - request.tail) :]
