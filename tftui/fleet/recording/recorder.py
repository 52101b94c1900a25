"""Keeps each run's log and outcome: the runner is deleted before its failure shows on the object."""

import asyncio
import time
from contextlib import aclosing, suppress
from functools import partial

from msgspec import structs

from tftui.controllers.parts import Plans, Runners
from tftui.errors import TftuiError
from tftui.fleet.engine import Engine
from tftui.fleet.evidence.inspector import Inspector
from tftui.fleet.watch.fleet import listening
from tftui.kube.link import LinkState
from tftui.model.evidence import LogLine, LogRequest, Pod, Run
from tftui.model.stack import Phase, Ref, Stack
from tftui.store.history import HEAD_LINES, TAIL_LINES
from tftui.tasks import Tasks
from tftui.terraform.plan import plan_summary
from tftui.terraform.plan.saved import dump_plan

_FLUSH_SECONDS = 0.3
_FLOOD_FLUSH_SECONDS = 5
_LINES_AT_ONCE = 1000
_OUTCOME_SECONDS = 15
_SILENT_SECONDS = 15
"""How long a log may stay open and silent after its Pod has gone."""
_OPENING_LINES = 500
_LARGEST_PLAN = 8 << 20
_MOST_UNSAVED = 50_000
_MISSED = LogLine("[no line of this run was recorded before its Pod was gone]", origin="tftui")


def _outcome(stack: Stack) -> str:
    if stack.has(Phase.FAILED) or stack.has(Phase.LOCKED):
        return "failed"
    return "" if stack.has(Phase.RUNNING) or stack.has(Phase.UNKNOWN) else "succeeded"


class _Recording:
    """One run: the lines not yet saved, and what became of its object."""

    def __init__(self, pod: Pod, stack: Stack) -> None:
        started = pod.started or pod.created
        self.run = Run(id=pod.uid, ref=stack.ref, object_uid=stack.uid, started=started, pod=pod)
        self.pod = pod
        self.before = stack
        self.after: Stack | None = None
        """The object with this run's result, which the next run can overwrite within moments."""
        self.superseded = False
        self.last_sign = time.monotonic()
        """When it last wrote a line, or its Pod was last seen."""
        self.opening: list[LogLine] = []
        """Where the versions are."""
        self.unsaved: list[LogLine] = []
        self._saved = 0

    def see(self, stack: Stack, *, pod_runs: bool) -> None:
        if self.superseded or stack.uid != self.before.uid:
            return
        if not stack.has(Phase.RUNNING):
            if stack.resource_version != self.before.resource_version:
                self.after = stack
        elif pod_runs:
            # The runner still works, so the result seen was a pause, or the last run's, come late.
            self.after = None

    def add(self, lines: list[LogLine]) -> None:
        self.opening += lines[: _OPENING_LINES - len(self.opening)]
        self.unsaved += lines
        self.last_sign = time.monotonic()
        most = TAIL_LINES if self._saved >= HEAD_LINES else _MOST_UNSAVED
        if (surplus := len(self.unsaved) - most) > 0:
            # The history notes the gap in the line numbers.
            del self.unsaved[:surplus]
            self._saved += surplus

    def take_unsaved(self) -> tuple[list[LogLine], int]:
        """The lines, and the number of the first."""
        lines, start = self.unsaved, self._saved
        self.unsaved, self._saved = [], start + len(lines)
        return lines, start


class Recorder:
    def __init__(self, engine: Engine, inspector: Inspector, limit: int) -> None:
        self._engine = engine
        self._fleet = fleet = engine.fleet
        self._history = engine.history
        self._run_inputs = inspector.run_inputs
        self._limit = limit
        self._tasks = Tasks(partial(fleet.warn, "recorder"))
        self._recordings: dict[str, _Recording] = {}
        self._finished: dict[Ref, str] = {}
        """The last Pod recorded to its end for each object, since a finished Pod can stay."""
        self._turned_away = False
        self._running = False

    async def run(self) -> None:
        self._running = True
        self._catch_up(list(self._fleet.pods))
        # Any thread can find the history broken, also while nothing is being recorded.
        loop = asyncio.get_running_loop()
        self._history.on_problem(partial(loop.call_soon_threadsafe, self._show_history_problem))
        self._show_history_problem()
        try:
            with (
                listening(self._fleet.pod_listeners, self.notice),
                listening(self._fleet.listeners, self._objects_changed),
            ):
                await asyncio.Event().wait()
        finally:
            self._history.on_problem(None)
            self._running = False
            await self._tasks.stop()

    def _show_history_problem(self) -> None:
        self._fleet.warn("history", self._history.problem)

    def notice(self, ref: Ref, pod: Pod) -> None:
        stack, adapter = self._fleet.stacks.get(ref), self._engine.kinds.adapter(ref)
        if not (isinstance(adapter, Runners) and adapter.records_runners):
            return
        if not (self._running and stack and adapter.owns(stack.uid, pod)):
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
            recording = self._recordings[pod.uid] = _Recording(pod, stack)
            self._engine.redaction.learn(stack)
            self._tasks.start(self._record(adapter, recording))

    def _objects_changed(self, refs: list[Ref]) -> None:
        for recording in self._recordings.values():
            ref = recording.run.ref
            if ref in refs and (stack := self._fleet.stacks.get(ref)):
                pod = self._watched_pod(recording)
                recording.see(stack, pod_runs=bool(pod and not pod.deleting))
        self._catch_up(refs)

    def _watched_pod(self, recording: _Recording) -> Pod | None:
        pod = self._fleet.pods.get(recording.run.ref, {}).get(recording.pod.name)
        return pod if pod and pod.uid == recording.run.id else None

    def _catch_up(self, refs: list[Ref]) -> None:
        """A Pod can be seen before its object."""
        for ref in refs:
            for pod in self._fleet.pods.get(ref, {}).values():
                if pod.uid not in self._recordings:
                    self.notice(ref, pod)

    async def _record(self, adapter: Runners, recording: _Recording) -> None:
        reader = self._tasks.start(self._read_log(adapter, recording))
        flusher = self._tasks.start(self._flush_until_abandoned(recording))
        try:
            await asyncio.wait((reader, flusher), return_when=asyncio.FIRST_COMPLETED)
            reader.cancel()
            if not recording.opening:
                recording.add([_MISSED])
            flusher.cancel()
            recording.run = structs.replace(recording.run, ended=self._engine.clock())
            await self._flush(recording)
            await self._conclude(recording)
        finally:
            flusher.cancel()
            # Not in a thread: this also runs on cancellation, when nothing can be awaited.
            self._save(recording, *recording.take_unsaved())
            del self._recordings[recording.run.id]
            self._finished[recording.run.ref] = recording.run.id
            if self._turned_away:
                self._turned_away = False
                self._catch_up(list(self._fleet.pods))
                if not self._turned_away:
                    self._fleet.warn("recorder limit", "")

    async def _read_log(self, adapter: Runners, recording: _Recording) -> None:
        pod = recording.pod

        def warn(reason: str) -> None:
            self._fleet.warn(f"logs in {pod.namespace}", reason and f"Runner logs are not recorded: {reason}")

        def on_state(state: LinkState) -> None:
            if state.status in ("forbidden", "live"):
                warn(state.detail)

        try:
            async with aclosing(adapter.pod_log(pod, LogRequest(follow=True), on_state)) as batches:
                async for lines in batches:
                    recording.add(lines)
        except TftuiError as error:
            warn(str(error))

    async def _flush_until_abandoned(self, recording: _Recording) -> None:
        """A node that has lost a Pod may never end its log, which would keep a connection for ever."""
        saved_pod, watched = None, False
        while not watched or time.monotonic() - recording.last_sign < _SILENT_SECONDS:
            if self._watched_pod(recording):
                watched, recording.last_sign = True, time.monotonic()
            flooding = len(recording.unsaved) > HEAD_LINES
            if recording.unsaved or recording.pod is not saved_pod:
                saved_pod = recording.pod
                await self._flush(recording)
            # The history keeps only both ends of a long log, so most of a flood need never be written.
            await asyncio.sleep(_FLOOD_FLUSH_SECONDS if flooding else _FLUSH_SECONDS)

    async def _flush(self, recording: _Recording) -> None:
        # Shielded, because lines that were taken must reach the history even if the flusher is stopped.
        await asyncio.shield(asyncio.to_thread(self._save, recording, *recording.take_unsaved()))

    def _save(self, recording: _Recording, lines: list[LogLine], start: int) -> None:
        # `re` holds the GIL while it redacts a batch, and keys wait meanwhile.
        for offset in range(0, len(lines), _LINES_AT_ONCE):
            self._history.append_log(
                recording.run.id, lines[offset : offset + _LINES_AT_ONCE], start + offset
            )
        self._history.save_run(structs.replace(recording.run, pod=recording.pod))

    async def _result(self, recording: _Recording) -> Stack | None:
        """The controller writes it only after the Pod is gone. None if the next run has hidden it."""
        deadline = time.monotonic() + _OUTCOME_SECONDS
        while not (recording.after or recording.superseded):
            if time.monotonic() > deadline:
                # A Pod that was kept after its run is first seen when the result already stands.
                stack = self._fleet.stacks.get(recording.run.ref)
                return stack if stack and stack.uid == recording.before.uid else None
            await asyncio.sleep(0.1)
        return recording.after

    async def _conclude(self, recording: _Recording) -> None:
        result = await self._result(recording)
        now, outcome = (result, _outcome(result)) if result else (recording.before, "")
        inputs = self._run_inputs.inputs(now, [recording.pod], recording.opening)
        if outcome == "succeeded":
            with suppress(TftuiError):
                inputs = await self._run_inputs.with_plan(now, inputs)
        # A plan that waits may still fail to apply, and must then be compared with the run before it.
        if outcome == "succeeded" and not now.has(Phase.AWAITING_APPROVAL):
            await asyncio.to_thread(self._history.save_last_good, now.ref, now.uid, inputs)
        summary = now.headline if outcome else ""
        recording.run = structs.replace(recording.run, outcome=outcome, summary=summary, inputs=inputs)
        if result:
            with suppress(TftuiError):
                await self._keep_applied_plan(recording, result)
        await self._flush(recording)

    async def _keep_applied_plan(self, recording: _Recording, result: Stack) -> None:
        """The controller keeps it only until its next run."""
        adapter, run, redaction = (
            self._engine.kinds.adapter(result.ref),
            recording.run,
            self._engine.redaction,
        )
        if not (isinstance(adapter, Plans) and run.started):
            return
        stored = await adapter.applied_plan(result, run.started)
        if stored is None or stored.plan is None:
            return
        plan = await redaction.in_background(stored.plan)
        recording.run = structs.replace(run, applied=plan_summary(plan))
        saved = await asyncio.to_thread(dump_plan, plan, redaction.text)
        if len(saved) <= _LARGEST_PLAN:
            await asyncio.to_thread(self._history.save_applied_plan, run, saved)
