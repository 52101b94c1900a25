"""Reads what there is to know about one object, once."""

import asyncio
import hashlib
from collections.abc import Awaitable, Sequence
from datetime import datetime
from typing import TypeVar

import msgspec
from msgspec import structs

from tftui.controllers.adapter import Adapter, Detail
from tftui.controllers.events import oldest_first, read_event
from tftui.controllers.zap import runner_lines
from tftui.errors import TftuiError
from tftui.fleet.catalogue import Catalogue
from tftui.fleet.masking import Masking
from tftui.kube.cluster import Cluster, Document, LogQuery, Query
from tftui.kube.documents import dig, list_documents
from tftui.kube.logs import follow_log
from tftui.kube.resources import EVENTS
from tftui.model.evidence import Event, Evidence, Lock, LogLine, Pod, Run, RunInputs
from tftui.model.plans import Standing, StoredPlan
from tftui.model.stack import Phase, Stack
from tftui.store.history import History
from tftui.terraform.plan import plan_summary
from tftui.terraform.versions import versions_from_log
from tftui.text.times import Clock

T = TypeVar("T")

_EVIDENCE_LINES = 4000
_SPEC_FIELDS_THAT_OPERATORS_SET = frozenset({"approvePlan", "suspend", "tfstate"})


class Inspector:
    """Results are clean but not redacted, except where a method says so. Methods raise `TftuiError`."""

    def __init__(
        self, cluster: Cluster, catalogue: Catalogue, history: History, masking: Masking, clock: Clock
    ) -> None:
        self._cluster = cluster
        self._catalogue = catalogue
        self._history = history
        self._masking = masking
        self._clock = clock

    def _adapter(self, stack: Stack) -> Adapter:
        return self._catalogue.adapter(stack.ref)

    async def details(self, stack: Stack) -> list[Detail]:
        return await self._adapter(stack).details(stack, self._masking.document(stack))

    async def lock(self, stack: Stack) -> Lock | None:
        return await self._adapter(stack).lock(stack)

    async def plan(self, stack: Stack) -> StoredPlan | None:
        return await self._adapter(stack).plan(stack)

    def state_by_hand(self, stack: Stack) -> str:
        return self._adapter(stack).state_by_hand(stack)

    def event_queries(self, stack: Stack) -> list[Query]:
        """Those of the object, and of its runner by name: Events outlive the Pod."""
        queries = [Query(EVENTS, stack.ref.namespace, fields=f"involvedObject.name={stack.ref.name}")]
        runner = self._adapter(stack).runner_query(stack)
        if runner and runner.fields.startswith("metadata.name="):
            name = runner.fields.removeprefix("metadata.name=")
            queries.append(
                Query(EVENTS, runner.namespace, fields=f"involvedObject.kind=Pod,involvedObject.name={name}")
            )
        return queries

    def concerns(self, stack: Stack, event: Document) -> bool:
        """False for an Event of a namesake: another kind, or an earlier object of this name."""
        about = dig(event, "involvedObject", default={})
        if about.get("name") != stack.ref.name:
            return True
        resource = self._adapter(stack).resource(stack.ref)
        if about.get("uid"):
            return bool(about["uid"] == stack.uid)
        group = about.get("apiVersion", resource.group).partition("/")[0]
        return (about.get("kind"), group) == (resource.kind, resource.group)

    async def events(self, stack: Stack) -> list[Event]:
        lists = await asyncio.gather(
            *(list_documents(self._cluster, query) for query in self.event_queries(stack))
        )
        return oldest_first(
            read_event(item) for items in lists for item in items if self.concerns(stack, item)
        )

    async def runners(self, stack: Stack) -> list[Pod]:
        return await self._adapter(stack).runners(stack)

    async def recorded_runs(self, stack: Stack) -> list[Run]:
        """Newest first."""
        runs = await asyncio.to_thread(self._history.runs, stack.ref)
        return [run for run in runs if run.object_uid in ("", stack.uid)]

    async def recorded_log(self, run: Run) -> list[LogLine]:
        return await asyncio.to_thread(self._history.log, run.id)

    async def pod_log(
        self, pod: Pod, *, previous: bool = False, since: datetime | None = None, tail: int | None = None
    ) -> list[LogLine]:
        query = LogQuery(pod.namespace, pod.name, pod.log_container, False, previous, since, tail)
        return [
            line async for batch in follow_log(self._cluster, query) for line in runner_lines(batch, pod.name)
        ]

    async def controller_log(self, stack: Stack) -> list[LogLine]:
        log = self._adapter(stack).log
        return log.about(stack.ref, await log.recent())

    async def evidence(self, stack: Stack) -> Evidence:
        """Everything that diagnosis can use. What cannot be read becomes a gap, never an error."""
        adapter, gaps = self._adapter(stack), list[str]()

        async def attempt(reading: Awaitable[T], otherwise: T) -> T:
            try:
                return await reading
            except TftuiError as error:
                gaps.append(str(error))
                return otherwise

        async def run_evidence() -> tuple[list[Pod], list[LogLine]]:
            pods = await attempt(self.runners(stack), [])
            if stack.phase in (Phase.READY, Phase.AWAITING_APPROVAL):
                return pods, []
            if lines := await attempt(self._live_log(stack, pods), []):
                return pods, lines
            for run in (await self.recorded_runs(stack))[:1]:
                return pods or ([run.pod] if run.pod else []), await self.recorded_log(run)
            return pods, []

        async def waiting_plan() -> str:
            stored = await attempt(self.plan(stack), None) if stack.has(Phase.AWAITING_APPROVAL) else None
            if stored is None:
                return ""
            summary = plan_summary(stored.plan) if stored.plan else "it cannot be read"
            return f"{summary} (outdated)" if stored.standing is Standing.OUTDATED else summary

        async def lock() -> Lock | None:
            return await attempt(self.lock(stack), None) if stack.has(Phase.LOCKED) else None

        events, (pods, runner_log), controller_log, held, plan, observations = await asyncio.gather(
            attempt(self.events(stack), list[Event]()),
            run_evidence(),
            attempt(self.controller_log(stack), list[LogLine]()),
            lock(),
            waiting_plan(),
            attempt(adapter.examine(stack), []),
        )
        inputs = last_good = None
        if stack.has(Phase.FAILED):
            inputs, last_good = await attempt(
                self._inputs_then_and_now(stack, pods, runner_log), (None, None)
            )
        gaps += [item.text for item in observations if item.ok is None]
        return Evidence(
            now=self._clock(),
            stack=stack,
            events=tuple(events),
            pods=tuple(pods),
            runner_log=tuple(runner_log[-_EVIDENCE_LINES:]),
            controller_log=tuple(controller_log[-_EVIDENCE_LINES:]),
            lock=held,
            plan_summary=plan,
            observations=tuple(observations),
            inputs=inputs,
            last_good=last_good,
            gaps=tuple(dict.fromkeys(gaps)),
        )

    async def _live_log(self, stack: Stack, pods: Sequence[Pod]) -> list[LogLine]:
        adapter = self._adapter(stack)
        for run in (await adapter.remote_runs(stack))[:1]:
            return [line async for batch in adapter.remote_log(stack, run.id, follow=False) for line in batch]
        for pod in pods[:1]:
            if pod.phase != "Pending":
                crashed = any(container.restarts for container in pod.containers)
                before = await self.pod_log(pod, previous=True, tail=_EVIDENCE_LINES) if crashed else []
                return before + await self.pod_log(pod, tail=_EVIDENCE_LINES)
        return []

    def inputs(self, stack: Stack, pods: Sequence[Pod], log: Sequence[LogLine]) -> RunInputs:
        versions = versions_from_log("\n".join(line.text for line in log[:_EVIDENCE_LINES]))
        # A digest of a secret could be guessed, so only the shape of masked values counts.
        spec = dig(self._masking.document(stack), "spec", default={})
        return RunInputs(
            revision=stack.revision,
            terraform=versions.terraform,
            providers=dict(versions.providers),
            image=next((container.image for pod in pods for container in pod.containers), ""),
            spec={
                field: hashlib.sha256(
                    self._masking.anonymous(msgspec.json.encode(value, order="sorted").decode()).encode()
                ).hexdigest()[:12]
                for field, value in spec.items()
                if field not in _SPEC_FIELDS_THAT_OPERATORS_SET
            },
        )

    async def inputs_with_plan(self, stack: Stack, inputs: RunInputs) -> RunInputs:
        """Runners keep init's output to themselves, but the stored plan holds the lock file."""
        planned = await self._adapter(stack).planned_with(stack)
        return _completed(inputs, planned.inputs) if planned and planned.by_last_run else inputs

    async def _inputs_then_and_now(
        self, stack: Stack, pods: Sequence[Pod], log: Sequence[LogLine]
    ) -> tuple[RunInputs | None, RunInputs | None]:
        now = self.inputs(stack, pods, log)
        last_good = await asyncio.to_thread(self._history.last_good, stack.ref, stack.uid)
        planned = await self._adapter(stack).planned_with(stack)
        if planned is None:
            return now, last_good
        if planned.by_last_run:
            return _completed(now, planned.inputs), last_good
        # A run that fails before it plans leaves the plan of the last one that got further.
        return now, _completed(last_good, planned.inputs) if last_good else planned.inputs


def _completed(inputs: RunInputs, planned: RunInputs) -> RunInputs:
    return structs.replace(
        inputs,
        terraform=inputs.terraform or planned.terraform,
        providers=planned.providers | inputs.providers,
    )
