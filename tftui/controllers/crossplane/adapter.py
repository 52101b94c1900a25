"""The adapter for all four kinds of Workspace. It reads what a question needs, and hands it to its module."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tftui.controllers.adapter import Context, Detail, Kind, WatchHost
from tftui.controllers.common.checks import checked
from tftui.controllers.common.events import list_events
from tftui.controllers.common.install import find_installs
from tftui.controllers.common.locks import Lease
from tftui.controllers.common.lookups import Lookups
from tftui.controllers.common.metadata import read_metadata
from tftui.controllers.crossplane import (
    checks,
    details,
    kinds,
    locks,
    progress,
    proofs,
    provider,
    summary,
    writes,
)
from tftui.controllers.crossplane.backends import Backend, Config, backend_of
from tftui.controllers.crossplane.provider_log import Command, ProviderLog, how_to_turn_on, logged_plan
from tftui.controllers.crossplane.surroundings import Surroundings
from tftui.controllers.crossplane.workspace import PAUSED_FIELD, Workspace
from tftui.controllers.parts import Fixes, Inventories, Locks, Plans, RemoteRuns
from tftui.errors import TftuiError
from tftui.kube.cluster import Document, Query
from tftui.kube.errors import ForbiddenError, KubeError, NotFoundError
from tftui.model.evidence import Event, Evidence, Install, Lock, LogLine, Pod, Run
from tftui.model.finding import Finding, Fix, chosen_fix
from tftui.model.outputs import Outputs
from tftui.model.plans import StoredPlan
from tftui.model.proposal import Action, Intent, Need, Proposal, Receipt, Result, Verdict
from tftui.model.stack import Observation, Phase, Ref, Stack
from tftui.tasks import bounded
from tftui.text.times import format_time

if TYPE_CHECKING:
    from tftui.diagnosis.rulebook import Rulebook


class CrossplaneAdapter(RemoteRuns, Inventories, Plans, Locks, Fixes):
    controller, title, kinds, signature = kinds.CONTROLLER, kinds.TITLE, kinds.KINDS, provider.SIGNATURE
    steering = (PAUSED_FIELD,)
    forgets_when_suspended = True
    log: ProviderLog

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.log = ProviderLog(self.cluster, self._required_installs, self.subject_of)
        self._lookups = Lookups(self.cluster)
        self._surroundings = Surroundings(self.cluster)
        self._with_remote_module: set[Ref] = set()

    async def close(self) -> None:
        await self._surroundings.close()
        await super().close()

    # The table

    def summarise(self, kind: Kind, raw: bytes, pods: Sequence[Pod]) -> Stack:
        workspace = Workspace(kind.id, raw)
        if workspace.spec.for_provider.source in ("Remote", "Flux"):
            self._with_remote_module.add(workspace.ref)
        else:
            self._with_remote_module.discard(workspace.ref)
        backend = self._surroundings.backend(workspace)
        held = self._held(workspace, self._surroundings.held_lease(workspace, backend))
        stack = summary.summarise(workspace, backend, held)
        since = progress.waiting_since(workspace, stack)
        is_late = since is not None and self.context.clock() - since > progress.SLOW_PASS
        return replace(stack, doubtful=True) if is_late else stack

    def _held(self, workspace: Workspace, lease: Lease | None) -> summary.Held | None:
        if lease is None or lease.lock is None:
            return None
        return summary.Held(
            lease.lock, locks.judge_holder(lease.lock, workspace, self.last_installs, self.context.clock())
        )

    def changes_with_time(self, stack: Stack) -> bool:
        return stack.doubtful or stack.phase is Phase.RUNNING

    async def observe(self, watch_host: WatchHost) -> None:
        await self._surroundings.observe(watch_host)

    async def verify(self, stack: Stack) -> None:
        """Only the provider's Pods tell a run that holds the state's lock from what a run left behind."""
        await self.installs()

    def forget(self, ref: Ref) -> None:
        self._surroundings.forget(ref)
        self._with_remote_module.discard(ref)

    # One object

    def secret_paths(self, ref: Ref) -> tuple[str, ...]:
        return details.secret_paths(is_remote=ref in self._with_remote_module)

    async def details(self, stack: Stack, redacted: Document) -> list[Detail]:
        workspace = _workspace(stack)
        return details.details(workspace, redacted, await self._backend(workspace))

    async def outputs(self, stack: Stack) -> Outputs:
        return details.outputs(_workspace(stack))

    def state_secret(self, stack: Stack) -> tuple[str, str] | None:
        workspace = _workspace(stack)
        backend = self._surroundings.backend(workspace)
        return (backend.namespace, backend.secret(workspace)) if backend.is_in_cluster else None

    async def _backend(self, workspace: Workspace) -> Backend:
        config, document = workspace.config, None
        with suppress(ForbiddenError):
            document = await self._lookups.document(config.resource, config.namespace or None, config.name)
        return backend_of(workspace, Config.of(document) if document else None)

    async def lock(self, stack: Stack) -> Lock | None:
        return (await self._lease_and_lock(_workspace(stack)))[1]

    async def _lease(self, workspace: Workspace) -> tuple[Lease | None, str]:
        """As it is now, or else why it is not known."""
        backend = await self._backend(workspace)
        seen = self._surroundings.held_lease(workspace, backend)
        try:
            lease = await locks.read_lease(self.cluster, workspace, backend, seen)
        except ForbiddenError as error:
            return None, f"The Lease cannot be read ({error})"
        if lease:
            self._surroundings.note_lease(lease, workspace.state_name)
        is_elsewhere = backend.type not in ("", "kubernetes")
        return lease, f"Its backend is {backend.type}" if is_elsewhere else "No Lease of its state was found"

    async def _lease_and_lock(self, workspace: Workspace) -> tuple[Lease | None, Lock | None]:
        lease, unread = await self._lease(workspace)
        installs: Sequence[Install] = ()
        if (lease and lease.lock) or locks.met_lock(workspace):
            # After the Lease, and afresh: a Pod that is newer than the list would seem to be gone.
            location = self.context.settings.controllers.get(self.controller)
            with suppress(ForbiddenError):
                installs = self.last_installs = await find_installs(self.cluster, self.signature, location)
        return lease, locks.describe_lock(workspace, lease, unread, installs, self.context.clock())

    async def examine(self, stack: Stack) -> list[Observation]:
        workspace = _workspace(stack)
        found = await self._provider_troubles(workspace, stack)
        if stack.has(Phase.FAILED):
            found += await checks.configuration(self._lookups, workspace.config)
        return found

    @checked("provider")
    async def _provider_troubles(self, workspace: Workspace, stack: Stack) -> list[Observation]:
        installs = await self.installs()
        cut_short = workspace.creating_since or (stack.since if stack.has(Phase.LOCKED) else None)
        own = provider.of_flavour(installs, workspace.flavour)
        since = cut_short or self.context.clock()
        kills = list(provider.kills(own, since)) or provider.short_timeout(own, stack.message)
        troubles = [*provider.absence(installs, workspace.flavour), *kills]
        if troubles or not any(install.ready for install in own):
            return troubles
        return progress.standstill(workspace, stack, provider.timeout_of(own[0]), self.context.clock())

    async def doctor(self, stacks: Sequence[Stack], rulebook: "Rulebook") -> list[Observation]:
        workspaces = list(map(_workspace, stacks))
        configs = dict.fromkeys(workspace.config for workspace in workspaces)
        by_config = await bounded(
            lambda config: checks.configuration(self._lookups, config), configs, at_once=8
        )
        found = [item for items in by_config for item in items]
        with suppress(KubeError):
            installs = await self.installs()
            for flavour in dict.fromkeys(workspace.flavour for workspace in workspaces if installs):
                found += provider.absence(installs, flavour)
            found += provider.kills(installs, None)
        backends = await bounded(self._backend, workspaces, at_once=8)
        pairs = list(zip(workspaces, backends, strict=True))
        return [*found, *checks.unkept_states(pairs), *checks.shared_states(pairs)]

    # The provider's log

    async def log_caveat(self, stack: Stack) -> str:
        workspace = _workspace(stack)
        found = (
            await self._namesakes(stack.ref),
            "" if workspace.logs_commands else how_to_turn_on(workspace) + ".",
        )
        return " ".join(filter(None, found))

    async def _namesakes(self, ref: Ref) -> str:
        async def named(kind: Kind) -> list[Ref]:
            with suppress(NotFoundError):
                page = await self.cluster.list_page(
                    Query(kind.resource, fields=f"metadata.name={ref.name}"), cached=True
                )
                return [Ref(read_metadata(raw).namespace, ref.name, kind.id) for raw in page.items]
            return []

        async def look() -> str:
            try:
                found = await asyncio.gather(*(named(kind) for kind in self.kinds if kind.id == ref.kind))
            except ForbiddenError:
                return f"The provider's log names no namespace: this may be of another {ref.name}."
            others = ", ".join(str(other) for refs in found for other in refs if other != ref)
            same = "has the same name, and the provider's log cannot tell them apart: this may be of either"
            return others and f"{others} {same}."

        return await self._lookups.once(("namesakes", ref), look)

    async def plan(self, stack: Stack) -> StoredPlan | None:
        workspace = _workspace(stack)
        if not workspace.logs_commands:
            raise TftuiError(how_to_turn_on(workspace))
        return await logged_plan(
            workspace, await self.log.commands(stack.ref), await self._namesakes(stack.ref)
        )

    async def _runs(self, stack: Stack) -> dict[str, list[Command]]:
        """A plan and the apply that follows it are one run."""
        runs: dict[str, list[Command]] = {}
        run: list[Command] = []
        for command in await self.log.commands(stack.ref):
            if command.operation == "plan" or len(run) != 1:
                run = runs.setdefault(
                    format_time(command.time, "milliseconds") if command.time else "run", []
                )
            run.append(command)
        return runs

    async def remote_runs(self, stack: Stack) -> list[Run]:
        if not _workspace(stack).logs_commands:
            return []
        return [
            Run(
                id=run_id,
                ref=stack.ref,
                object_uid=stack.uid,
                started=run[0].time,
                ended=run[-1].time,
                outcome="failed" if run[-1].failed else "succeeded" if run[-1].operation != "plan" else "",
                summary=", ".join(command.operation for command in run),
            )
            for run_id, run in reversed((await self._runs(stack)).items())
        ]

    async def remote_log(
        self, stack: Stack, run_id: str, *, follow: bool
    ) -> AsyncGenerator[list[LogLine], None]:
        caveat = await self._namesakes(stack.ref)
        lines = [line for command in (await self._runs(stack)).get(run_id, ()) for line in command.lines()]
        yield [LogLine(caveat, level="warning"), *lines] if caveat else lines

    async def remote_plan(self, stack: Stack, run_id: str) -> StoredPlan | None:
        run = (await self._runs(stack)).get(run_id, [])
        return await logged_plan(_workspace(stack), run, await self._namesakes(stack.ref))

    # Writes

    def offers(self, stack: Stack) -> frozenset[Action]:
        return writes.offers(_workspace(stack), stack)

    def needs_to_annotate(self, stack: Stack) -> tuple[Need, ...]:
        workspace = _workspace(stack)
        return () if workspace.is_paused else tuple(writes.needs_of_a_pass(workspace))

    async def propose(self, stack: Stack, intent: Intent) -> Proposal:
        draft = writes.Draft(stack, intent, _workspace(stack), self.cluster.identity.commands)
        if intent.action in (Action.UNLOCK, Action.UNSTICK, Action.FIX):
            draft.lease, draft.lock = await self._lease_and_lock(draft.workspace)
        return writes.propose(draft)

    def fixes(self, evidence: Evidence, finding: Finding, runners: Sequence[Pod]) -> tuple[Fix, ...]:
        is_stuck = finding.cause == "create-result-unknown" and evidence.stack
        return (writes.CLEAR_STUCK_CREATE,) if is_stuck else ()

    async def propose_fix(self, evidence: Evidence, findings: Sequence[Finding], intent: Intent) -> Proposal:
        assert evidence.stack
        chosen_fix(intent.fix, [fix for finding in findings for fix in finding.fixes], evidence.stack.ref)
        return await self.propose(evidence.stack, intent)

    async def judge(self, receipt: Receipt, now: Stack | None) -> Verdict:
        if now is None:
            was_deleting = receipt.proposal.stack.has(Phase.DELETING)
            return Verdict(Result.DONE if was_deleting else Result.FAILED, "The object is gone")
        workspace, events = _workspace(now), list[Event]()
        lease, _ = await self._lease(workspace)
        held = self._held(workspace, lease)
        if receipt.proposal.intent.action in (Action.RECONCILE, Action.RESUME, Action.FIX):
            with suppress(TftuiError):
                events = await list_events(self.cluster, now.ref.event_namespace, now.uid)
        return proofs.verdict(receipt, workspace, lease, bool(held and held.holding.is_run), events)


def _workspace(stack: Stack) -> Workspace:
    return Workspace(stack.ref.kind, stack.raw)
