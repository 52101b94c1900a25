"""Keeps each run's log and outcome: the runner is deleted before its failure shows on the object."""

import asyncio
import time
from contextlib import aclosing, suppress
from functools import partial

from msgspec import structs

from tftui.controllers.zap import runner_lines
from tftui.errors import TftuiError
from tftui.fleet.catalogue import Catalogue
from tftui.fleet.fleet import Fleet
from tftui.fleet.inspector import Inspector
from tftui.fleet.masking import Masking
from tftui.fleet.tasks import Tasks
from tftui.kube.cluster import Cluster, LogQuery
from tftui.kube.logs import follow_log
from tftui.model.evidence import LogLine, Pod, Run
from tftui.model.stack import Phase, Ref, Stack
from tftui.store.history import HEAD_LINES, TAIL_LINES, History
from tftui.text.times import Clock

_FLUSH_SECONDS = 0.3
_FLOOD_FLUSH_SECONDS = 5
_LINES_AT_ONCE = 1000
_OUTCOME_SECONDS = 15
_OPENING_LINES = 500
_MOST_UNSAVED = 50_000


class _Recording:
    def __init__(self, run: Run, pod: Pod) -> None:
        self.run = run
        self.pod = pod
        self.opening: list[LogLine] = []
        """Where the versions are."""
        self.unsaved: list[LogLine] = []
        self.saved = 0
        self.superseded = False


def _outcome(stack: Stack) -> str:
    if stack.has(Phase.FAILED) or stack.has(Phase.LOCKED):
        return "failed"
    return "" if stack.has(Phase.RUNNING) or stack.has(Phase.UNKNOWN) else "succeeded"


class Recorder:
    def __init__(
        self,
        cluster: Cluster,
        catalogue: Catalogue,
        fleet: Fleet,
        inspector: Inspector,
        masking: Masking,
        history: History,
        clock: Clock,
        limit: int,
    ) -> None:
        self._cluster = cluster
        self._catalogue = catalogue
        self._fleet = fleet
        self._inspector = inspector
        self._masking = masking
        self._history = history
        self._clock = clock
        self._limit = limit
        self._tasks = Tasks(partial(fleet.warn, "recorder"))
        self._recordings: dict[str, _Recording] = {}
        self._finished: dict[Ref, str] = {}
        """The last Pod recorded to its end for each object, since a finished Pod can stay."""
        self._turned_away = False
        self._running = False

    async def run(self) -> None:
        self._running = True
        self._fleet.pod_listeners.append(self.notice)
        self._fleet.listeners.append(self._catch_up)
        self._catch_up(list(self._fleet.pods))
        try:
            await asyncio.Event().wait()
        finally:
            self._running = False
            self._fleet.pod_listeners.remove(self.notice)
            self._fleet.listeners.remove(self._catch_up)
            await self._tasks.stop()

    def notice(self, ref: Ref, pod: Pod) -> None:
        stack, adapter = self._fleet.stacks.get(ref), self._catalogue.adapter(ref)
        if not (self._running and stack and adapter.records_runners and adapter.owns(stack.uid, pod)):
            return
        if recording := self._recordings.get(pod.uid):
            recording.pod = pod
        elif self._finished.get(ref) == pod.uid:
            return
        elif len(self._recordings) >= self._limit:
            self._turned_away = True
            text = (
                f"Recording {self._limit} runners, the limit (history.max_runners): further runs are not kept"
            )
            self._fleet.warn("recorder limit", text)
        else:
            for earlier in self._recordings.values():
                earlier.superseded |= earlier.run.ref == ref
            run = Run(id=pod.uid, ref=ref, object_uid=stack.uid, started=pod.started or pod.created, pod=pod)
            self._recordings[pod.uid] = _Recording(run, pod)
            self._masking.learn(stack)
            self._tasks.start(self._record(self._recordings[pod.uid], stack))

    def _catch_up(self, refs: list[Ref]) -> None:
        """A Pod can be seen before its object."""
        for ref in refs:
            for pod in self._fleet.pods.get(ref, {}).values():
                if pod.uid not in self._recordings:
                    self.notice(ref, pod)

    async def _record(self, recording: _Recording, stack: Stack) -> None:
        flusher = self._tasks.start(self._flush_forever(recording))
        try:
            await self._read_log(recording)
            flusher.cancel()
            recording.run = structs.replace(recording.run, ended=self._clock())
            await self._flush(recording)
            await self._conclude(recording, stack)
        finally:
            flusher.cancel()
            # Also on the way out, where no thread can be awaited.
            self._save(recording, *self._take_unsaved(recording))
            del self._recordings[recording.run.id]
            self._finished[stack.ref] = recording.run.id
            if self._turned_away:
                self._turned_away = False
                self._catch_up(list(self._fleet.pods))
                if not self._turned_away:
                    self._fleet.warn("recorder limit", "")

    async def _read_log(self, recording: _Recording) -> None:
        pod = recording.pod
        query = LogQuery(pod.namespace, pod.name, pod.log_container, follow=True)
        try:
            async with aclosing(follow_log(self._cluster, query)) as batches:
                async for batch in batches:
                    lines = runner_lines(batch, pod.name)
                    recording.opening += lines[: _OPENING_LINES - len(recording.opening)]
                    recording.unsaved += lines
                    most = TAIL_LINES if recording.saved >= HEAD_LINES else _MOST_UNSAVED
                    if (surplus := len(recording.unsaved) - most) > 0:
                        # The history notes the gap in the line numbers.
                        del recording.unsaved[:surplus]
                        recording.saved += surplus
        except TftuiError as error:
            self._fleet.warn("recorder", f"Runner logs are not recorded: {error}")

    async def _flush_forever(self, recording: _Recording) -> None:
        saved_pod = None
        while True:
            flooding = len(recording.unsaved) > HEAD_LINES
            if recording.unsaved or recording.pod is not saved_pod:
                saved_pod = recording.pod
                await self._flush(recording)
            # The history keeps only both ends of a long log, so most of a flood need never be written.
            await asyncio.sleep(_FLOOD_FLUSH_SECONDS if flooding else _FLUSH_SECONDS)

    async def _flush(self, recording: _Recording) -> None:
        # Shielded, because lines that were taken must reach the history even if the flusher is stopped.
        await asyncio.shield(asyncio.to_thread(self._save, recording, *self._take_unsaved(recording)))
        self._fleet.warn("history", self._history.problem)

    def _take_unsaved(self, recording: _Recording) -> tuple[list[LogLine], int]:
        lines, start = recording.unsaved, recording.saved
        recording.unsaved, recording.saved = [], start + len(lines)
        return lines, start

    def _save(self, recording: _Recording, lines: list[LogLine], start: int) -> None:
        # A pattern holds the interpreter for as long as it runs, and keys wait meanwhile.
        for offset in range(0, len(lines), _LINES_AT_ONCE):
            self._history.append_log(
                recording.run.id, lines[offset : offset + _LINES_AT_ONCE], start + offset
            )
        self._history.save_run(structs.replace(recording.run, pod=recording.pod))

    async def _conclude(self, recording: _Recording, before: Stack) -> None:
        """The controller writes the result only after the Pod is gone."""
        deadline, now = time.monotonic() + _OUTCOME_SECONDS, before
        while time.monotonic() < deadline and not recording.superseded:
            now = self._fleet.stacks.get(before.ref, now)
            if now.resource_version != before.resource_version and not now.has(Phase.RUNNING):
                break
            await asyncio.sleep(0.1)
        outcome = _outcome(now)
        inputs = self._inspector.provenance.inputs(now, [recording.pod], recording.opening)
        if outcome == "succeeded":
            with suppress(TftuiError):
                inputs = await self._inspector.provenance.with_plan(now, inputs)
        # A plan that waits may still fail to apply, and must then be compared with the run before it.
        if outcome == "succeeded" and not now.has(Phase.AWAITING_APPROVAL):
            await asyncio.to_thread(self._history.save_last_good, now.ref, now.uid, inputs)
        summary = now.headline if outcome else ""
        recording.run = structs.replace(recording.run, outcome=outcome, summary=summary, inputs=inputs)
        await self._flush(recording)
