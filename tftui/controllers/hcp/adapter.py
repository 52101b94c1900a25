"""The HCP Terraform Operator, as the engine sees it."""

import asyncio
import os
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec import structs

from tftui.cache import Cache
from tftui.controllers import parts
from tftui.controllers.adapter import Context, Detail, Kind, WatchHost
from tftui.controllers.common.install import serving
from tftui.controllers.common.zap import ZapEntry
from tftui.controllers.hcp import details, kinds, operator, progress, proposals, summary
from tftui.controllers.hcp import operator_log as passes
from tftui.controllers.hcp.access import NO_USABLE_TOKEN, Access
from tftui.controllers.hcp.agents import agent_pod, idle_agents, missing_agents
from tftui.controllers.hcp.checks import Checks
from tftui.controllers.hcp.deletion import explain_deletion
from tftui.controllers.hcp.helm import describe_values
from tftui.controllers.hcp.kinds import AGENT_POOL, KINDS
from tftui.controllers.hcp.locks import HeldRuns, lock_of
from tftui.controllers.hcp.objects import HcpObject, UnreadableObjectError
from tftui.controllers.hcp.operator_state import OperatorState
from tftui.controllers.hcp.outputs import read_outputs
from tftui.controllers.hcp.plans import Plans, out_of_reach
from tftui.controllers.hcp.proofs import judge_call, judge_patch, remote_call
from tftui.controllers.hcp.remote import Remote
from tftui.controllers.hcp.run_checks import RunChecks
from tftui.errors import RefusedError, TftuiError
from tftui.hcp.client import BRIEFLY, FRESH
from tftui.hcp.errors import HcpError
from tftui.hcp.transport import Transport
from tftui.kube.cluster import Document, Query
from tftui.kube.errors import KubeError
from tftui.kube.resources import PODS
from tftui.model.evidence import Lock, LogLine, Pod, Run
from tftui.model.outputs import Outputs
from tftui.model.plans import StoredPlan
from tftui.model.proposal import Action, Intent, Proposal, Receipt, RemoteCall, Result, Verdict
from tftui.model.stack import Flag, Observation, Phase, Ref, Stack
from tftui.terraform.state import ManagedResource
from tftui.text.times import EPOCH, parse_time

if TYPE_CHECKING:
    from tftui.diagnosis.rulebook import Rulebook

_EXAMINED_AT_ONCE = 4
"""Keeps the limiter's queue short, so that a pane's read never waits behind a whole fleet's."""
_VERIFY_SECONDS = 4
_JUDGE_MAX_AGE = 1
_HELM_MAX_AGE = 60


class HcpAdapter(
    parts.Runners, parts.Inventories, parts.RemoteRuns, parts.Plans, parts.Locks, parts.RemoteWrites
):
    controller = kinds.CONTROLLER
    title = kinds.TITLE
    signature = operator.SIGNATURE
    runner_labels = kinds.POOL_LABEL
    steering = (kinds.PAUSED_FIELD,)
    runner_container = kinds.AGENT_CONTAINER
    records_runners = False
    kinds = KINDS

    def __init__(
        self, context: Context, *, environ: Mapping[str, str] = os.environ, transport: Transport | None = None
    ) -> None:
        """`transport` stands in for the network, and `environ` holds the user's credentials."""
        super().__init__(context)
        self._access = Access(context, self.installs, environ, transport)
        self._seen = OperatorState(self.log)
        self._held = HeldRuns()
        self._checks = Checks(self._access, self._seen, self.installs, context.clock)
        self._run_checks = RunChecks(self.cluster)
        self._plans = Plans()
        self._helm: Cache[str] = Cache(8)
        self._examining = asyncio.Semaphore(_EXAMINED_AT_ONCE)

    async def close(self) -> None:
        for part in (self._run_checks, self._plans, self._helm, self._access):
            await part.close()
        await super().close()

    def _read(self, kind: Kind, raw: bytes) -> HcpObject:
        subject = HcpObject(kind, raw)
        subject.operator = serving(self.last_installs, subject.ref.namespace)
        subject.fresher_run = self._seen.fresher_run(subject, self.context.clock())
        return subject

    async def _subject(self, stack: Stack) -> HcpObject:
        with suppress(KubeError):
            await self.installs()
        return self._read(kinds.BY_ID[stack.ref.kind], stack.raw)

    async def _remote(self, subject: HcpObject, max_age: float = BRIEFLY) -> Remote:
        return Remote(await self._access.client(subject), subject, max_age)

    # The table

    def summarise(self, kind: Kind, raw: bytes, pods: Sequence[Pod]) -> Stack:
        try:
            subject = self._read(kinds.BY_ID[kind.id], raw)
        except UnreadableObjectError as error:
            return summary.unreadable(kind, raw, str(error))
        lock = self._held.lock_on(subject)
        return summary.summarise(subject, raw, pods, self._seen, lock, self.context.clock())

    def changes_with_time(self, stack: Stack) -> bool:
        return super().changes_with_time(stack) or stack.ref.kind == AGENT_POOL.id

    async def observe(self, watch_host: WatchHost) -> None:
        await self._seen.observe(watch_host)

    async def verify(self, stack: Stack) -> None:
        if not self._held.take_turn(stack.ref):
            return
        # The table must not wait for a slow API, and the panes say what is wrong with it.
        with suppress(TftuiError, TimeoutError):
            async with asyncio.timeout(_VERIFY_SECONDS):
                await self.lock(stack)

    def forget(self, ref: Ref) -> None:
        self._held.forget(ref)
        self._seen.forget(ref)

    def owner_of(self, pod: Pod) -> Ref | None:
        pool = pod.labels.get(kinds.POOL_LABEL)
        return Ref(pod.namespace, pool, AGENT_POOL.id) if pool else None

    def subject_of(self, entry: ZapEntry) -> Ref | None:
        return passes.subject_of(entry)

    # One object

    def secret_paths(self, ref: Ref) -> tuple[str, ...]:
        return kinds.SECRET_PATHS.get(ref.kind, ())

    async def details(self, stack: Stack, redacted: Document) -> list[Detail]:
        subject = await self._subject(stack)
        install = subject.operator
        found = [
            *details.object_details(subject, redacted, self._seen.agents.get(stack.ref)),
            *details.operator_details(install, await self._access.operator_address(stack.ref.namespace)),
        ]
        if install:
            values = await self._helm.get(
                str(install), _HELM_MAX_AGE, lambda: describe_values(self.cluster, install)
            )
            found += [("Helm values", values)] if values else []
        try:
            return found + await details.api_details(await self._remote(subject))
        except TftuiError as error:
            return [*found, ("HCP Terraform", str(error))]

    def has_taken_in_spec(self, stack: Stack) -> bool:
        subject = self._read(kinds.BY_ID[stack.ref.kind], stack.raw)
        if not subject.unobserved or stack.has(Flag.STALLED):
            return True
        # A pass that fails leaves the generation unobserved.
        failure = self._seen.failure(subject, self.context.clock())
        return failure is not None and (failure.time or EPOCH) >= (subject.edited or EPOCH)

    def inventory(self, stack: Stack) -> Sequence[ManagedResource] | None:
        return None if stack.ref.kind in (kinds.WORKSPACE.id, kinds.MODULE.id) else ()

    async def outputs(self, stack: Stack) -> Outputs:
        return await read_outputs(self.cluster, HcpObject.of(stack))

    def runner_query(self, stack: Stack) -> Query | None:
        if stack.ref.kind != AGENT_POOL.id:
            return None
        return Query(PODS, stack.ref.namespace, labels=f"{kinds.POOL_LABEL}={stack.ref.name}")

    async def runners(self, stack: Stack) -> list[Pod]:
        subject = HcpObject.of(stack)
        if not subject.has_runs:
            return await super().runners(stack)
        # `remote_runs` reports what is wrong with the token or the API.
        with suppress(HcpError, *NO_USABLE_TOKEN):
            remote = await self._remote(subject)
            run = await remote.current_run()
            if pod := run and await agent_pod(self.cluster, remote, run):
                return [pod]
        return []

    async def remote_runs(self, stack: Stack) -> list[Run]:
        subject = HcpObject.of(stack)
        return await (await self._remote(subject)).history() if subject.has_workspace else []

    async def remote_log(
        self, stack: Stack, run_id: str, *, follow: bool
    ) -> AsyncGenerator[list[LogLine], None]:
        remote = await self._remote(HcpObject.of(stack), _JUDGE_MAX_AGE)
        async for lines in remote.log(run_id, follow=follow):
            yield lines

    async def remote_plan(self, stack: Stack, run_id: str) -> StoredPlan | None:
        remote = await self._remote(HcpObject.of(stack))
        return await self._plans.of_run(remote, await remote.run(run_id))

    async def plan(self, stack: Stack) -> StoredPlan | None:
        subject = HcpObject.of(stack)
        if not subject.has_workspace:
            return None
        try:
            remote = await self._remote(subject)
        except NO_USABLE_TOKEN as error:
            if stack.pending_plan:
                return out_of_reach(subject, str(error))
            raise
        return await self._plans.latest(remote)

    async def lock(self, stack: Stack) -> Lock | None:
        subject = HcpObject.of(stack)
        if not subject.has_workspace:
            return None
        try:
            remote = await self._remote(subject)
        except NO_USABLE_TOKEN:
            # `details` says how to supply one.
            return None
        lock = lock_of(await remote.workspace())
        if self._held.note(subject, lock):
            self._seen.touch([stack.ref])
        return lock

    async def examine(self, stack: Stack) -> list[Observation]:
        subject = await self._subject(stack)
        async with self._examining:
            stalled = stack.has(Flag.STALLED)
            silent = stalled or stack.phase is Phase.UNKNOWN
            found = await self._checks.of_object(subject, stalled=stalled, silent=silent)
            remote = run = None
            try:
                remote = await self._remote(subject)
                if subject.has_runs and (run := await remote.current_run()):
                    found += await self._run_checks.of_run(remote, run)
            except TftuiError as error:
                remote = None
                if subject.has_workspace:
                    found.append(Observation("run", None, f"The run cannot be looked at. {error}"))
            deleted = parse_time(subject.metadata.deletion_timestamp)
            now = self.context.clock()
            found = [
                await self.log.with_last_words(seen) if seen.cause == "controller-down" else seen
                for seen in found
            ]
            if not any(seen.ok is False and seen.cause != "hcp-operator-suspect" for seen in found):
                found += await progress.standstill(self.log, subject, stack, found, now)
                found += progress.unmoved_status(subject, stack, run, now)
                found += await idle_agents(subject, remote, now)
                found += await missing_agents(self.cluster, subject, now) if stack.is_healthy else []
            failure = self._seen.failure(subject, now)
            if deleted and (subject.paused or failure or now - deleted > summary.GRACE_PERIOD):
                found.append(await explain_deletion(subject, failure, remote, now))
            return found

    async def doctor(self, stacks: Sequence[Stack], rulebook: "Rulebook") -> list[Observation]:
        subjects = []
        for stack in stacks:
            with suppress(UnreadableObjectError):
                subjects.append(self._read(kinds.BY_ID[stack.ref.kind], stack.raw))
        return await self._checks.of_fleet(subjects)

    # Writes

    def offers(self, stack: Stack) -> frozenset[Action]:
        try:
            return proposals.offers(self._read(kinds.BY_ID[stack.ref.kind], stack.raw))
        except UnreadableObjectError:
            return frozenset()

    async def propose(self, stack: Stack, intent: Intent) -> Proposal:
        subject = await self._subject(stack)
        self._seen.mark(stack.ref)
        fresh_remote = partial(self._remote, subject, FRESH)
        draft = await proposals.draft(subject, intent, fresh_remote, self._plans)
        return Proposal(stack=stack, intent=intent, **structs.asdict(draft))

    async def send(self, proposal: Proposal, call: RemoteCall) -> str:
        remote = await self._remote(HcpObject.of(proposal.stack), FRESH)
        if proposal.lock:
            # The request names no lock, so it would remove whichever is there at that instant.
            lock = lock_of(await remote.workspace())
            if lock is None or lock.id != proposal.lock.id:
                raise RefusedError(f"The lock of {proposal.stack.ref} has changed since it was shown")
        created = await remote.client.post(call.url, call.body)
        return created.id if created else ""

    async def judge(self, receipt: Receipt, now: Stack | None) -> Verdict:
        if (call := remote_call(receipt)) is None:
            return await judge_patch(receipt, await self._subject(now) if now else None, self._seen)
        try:
            remote = await self._remote(HcpObject.of(receipt.proposal.stack), _JUDGE_MAX_AGE)
            saw = partial(
                self._seen.note_run, HcpObject.of(now or receipt.proposal.stack), self.context.clock()
            )
            return await judge_call(receipt, call, remote, saw)
        except TftuiError as error:
            # The write stands, whatever has become of the connection since.
            return Verdict(Result.WAITING, f"Sent, but not confirmed: {error}")
