"""The fleet's findings: from what is watched at first, and from deeper evidence where that is needed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from msgspec import Struct, structs

from tftui.controllers.common.install import install_health
from tftui.controllers.parts import Fixes
from tftui.diagnosis.changes import with_background
from tftui.diagnosis.diagnose import diagnose
from tftui.diagnosis.grouping import group_findings
from tftui.diagnosis.rulebook import Rulebook
from tftui.diagnosis.status import status_finding
from tftui.errors import TftuiError
from tftui.fleet.engine import Engine
from tftui.fleet.evidence.inspector import Inspector, attempt, by_reason
from tftui.fleet.recording.action_events import COMPONENT
from tftui.model.changes import Change
from tftui.model.evidence import Evidence
from tftui.model.finding import Finding, Severity
from tftui.model.stack import Observation, Phase, Ref, Stack
from tftui.tasks import bounded, internal_error
from tftui.text.plurals import plural

DEEP_BUDGET = 30
"""Objects whose evidence is fetched in one go."""
_AT_ONCE = 6
_LONGEST_CHAIN = 200
_SAMPLED = 6
"""How many of a cause's objects are asked what changed, and whom they name."""
# A lock's holder can die, and a dependant can go, while the object stays as it is.
_PERISHABLE = (Phase.LOCKED, Phase.DELETING, Phase.UNKNOWN, Phase.RUNNING)
_SHELF_LIFE = timedelta(seconds=10)


class Diagnosis(Struct, frozen=True):
    findings: list[Finding]
    gaps: tuple[str, ...] = ()


class _Known(Struct, frozen=True):
    state: Hashable
    findings: list[Finding]
    deep_at: datetime | None = None
    """When deeper evidence was read, if it was."""
    gaps: tuple[str, ...] = ()


def _state(stack: Stack) -> Hashable:
    """What a diagnosis rests on. A retry that changes none of it needs no new one."""
    flags = tuple(flag for flag in stack.flags if flag != Phase.RUNNING)
    # A waiting plan counts as outdated while a runner is up, and once the spec has changed.
    plan = (stack.since, stack.has(Phase.RUNNING), stack.generation)
    waiting = plan if stack.has(Phase.AWAITING_APPROVAL) else None
    told = (stack.message, stack.behind, stack.observations, stack.depends_on, waiting)
    return (stack.uid, stack.phase, flags, *told)


class Causes:
    """Diagnosis cuts and rewords, so it is given only what is redacted already."""

    def __init__(
        self, engine: Engine, inspector: Inspector, in_plan_group: Callable[[Stack], bool] = lambda _: False
    ) -> None:
        self._in_plan_group = in_plan_group
        self._rulebook = engine.rulebook
        self._kinds = engine.kinds
        self._fleet = fleet = engine.fleet
        self._redaction = engine.redaction
        self._inspector = engine.redaction.guard(inspector)
        self._clock = engine.clock
        self._known: dict[Ref, _Known] = {}
        self._changes: dict[Ref, tuple[Hashable, list[Change]]] = {}
        self._controllers: dict[str, Observation] = {}
        self._grouped: list[Finding] | None = None
        self._rows: dict[Hashable, Finding] = {}
        """Those of the last grouping, by what they were completed from."""
        self._in_chains: set[Ref] = set()
        """Those that were blocked or waited for at the last grouping, and so matter even without findings."""
        self._stale: set[Ref] = set(fleet.stacks)
        fleet.listeners.append(self._stale.update)

    def grouped(self) -> list[Finding]:
        """Most important first. Reads nothing, and returns the same list until something changes."""
        self._refresh()
        if self._grouped is None:
            stacks = {ref: self._fleet.stacks[ref].unsuspended for ref in self._known}
            blocked = [stack for stack in stacks.values() if stack.may_wait]
            self._in_chains = {ref for stack in blocked for ref in (stack.ref, *stack.depends_on)}
            findings = group_findings(
                stacks, {ref: known.findings for ref, known in self._known.items()}, self._rulebook
            )
            self._grouped = self._all_completed(self._with_controllers(findings))
        return self._grouped

    def known_ids(self) -> set[str]:
        """A bundle from another release may name a cause that the rulebook lacks."""
        return {*(cause.id for cause in self._rulebook), *(finding.cause for finding in self.grouped())}

    @property
    def gaps(self) -> list[str]:
        gaps = list(by_reason(gap for known in self._known.values() for gap in known.gaps))
        if waiting := self.unread:
            gaps.append(f"No deeper evidence was read for {plural(waiting, 'object')}: ask about one by name")
        return gaps

    @property
    def unread(self) -> int:
        """How many objects still need `deepen`."""
        return sum(map(len, self._groups_that_need_evidence()))

    async def deepen(self) -> None:
        """Fetch evidence for the objects that need it, whole groups at a time so that none is split."""
        self._refresh()
        chosen: list[Stack] = []
        # Failures first: for a waiting plan, evidence only adds its counts.
        groups = sorted(
            self._groups_that_need_evidence(), key=lambda group: (not group[0].has(Phase.FAILED), len(group))
        )
        for group in groups:
            if len(chosen) + len(group) <= DEEP_BUDGET:
                chosen += group
        if self._fleet.live and groups and not chosen:
            # A console asks again and again, so it gets through a large group in parts.
            chosen = groups[0][:DEEP_BUDGET]
        chosen += self._perished()[: DEEP_BUDGET - len(chosen)]
        await self._check_controllers()
        await bounded(self._diagnose_deeply, chosen, _AT_ONCE)
        rows = [row for row in self.grouped() if row.severity is not Severity.INFO][:DEEP_BUDGET]
        await bounded(self._read_changes, {ref for row in rows for ref in row.objects[:_SAMPLED]}, _AT_ONCE)

    def first_look(self, stack: Stack) -> Diagnosis:
        """What is known of one object without reading anything."""
        self._refresh()
        known = self._known.get(stack.ref)
        return self._with_roots(stack, known.findings if known else [], known.gaps if known else ())

    async def explain(self, stack: Stack) -> Diagnosis:
        """One object's findings on all evidence, behind those of whatever it waits for."""
        known = await self._diagnose_deeply(stack)
        await self._read_changes(stack.ref)
        gaps = known.gaps
        if not (self._fleet.live or stack.is_healthy):
            gaps += await self._load_chain(stack, "dependants", self._dependants)
        if stack.may_wait and not self._fleet.live:
            gaps += await self._load_chain(stack, "dependencies", lambda each: each.depends_on)
            await self.deepen()
        await self._check_controllers()
        return self._with_roots(stack, known.findings, gaps)

    async def assess(self, stack: Stack) -> tuple[Evidence, list[Finding]]:
        """All evidence, read now, and the object's own findings."""
        evidence = await self._inspector.evidence(stack.unsuspended)
        return structs.replace(evidence, stack=stack), self._diagnose(stack, evidence).findings

    def _with_fixes(self, stack: Stack, evidence: Evidence) -> list[Finding]:
        findings = diagnose(evidence, self._rulebook)
        if not isinstance(adapter := self._kinds.adapter(stack.ref), Fixes):
            return findings
        runners = tuple(self._fleet.pods.get(stack.ref, {}).values())
        return [structs.replace(item, fixes=adapter.fixes(evidence, item, runners)) for item in findings]

    def _with_roots(self, stack: Stack, own: list[Finding], gaps: tuple[str, ...]) -> Diagnosis:
        roots = []
        if stack.may_wait:
            roots = [
                finding for finding in self.grouped() if stack.ref in (*finding.blocked, *finding.objects)
            ]
        if own and own[0].severity is not Severity.INFO:
            # That it waits is the lesser news.
            roots = [
                row for row in roots if row.severity is not Severity.INFO or stack.ref not in row.objects
            ]
        told = {finding.cause for finding in roots}
        blocks = {row.signature: row.blocked for row in self.grouped() if stack.ref in row.objects}
        own = [structs.replace(finding, blocked=blocks.get(finding.signature, ())) for finding in own]
        findings = [*roots, *(self._completed(finding) for finding in own if finding.cause not in told)]
        down = self._controllers.get(stack.controller)
        if down and all(finding.cause != down.cause for finding in findings):
            findings = self._behind_errors(findings, (down,), (stack.ref,))
        return Diagnosis(findings, gaps)

    def _dependants(self, stack: Stack) -> list[Ref]:
        return self._kinds.adapter(stack.ref).dependants(stack)

    async def _load_chain(
        self, stack: Stack, what: str, neighbours: Callable[[Stack], Sequence[Ref]]
    ) -> tuple[str, ...]:
        """Returns what was not read."""
        waiting, seen, gaps = list(neighbours(stack)), {stack.ref}, list[str]()
        while waiting and len(seen) <= _LONGEST_CHAIN:
            if (ref := waiting.pop()) not in seen:
                seen.add(ref)
                found = self._fleet.stacks.get(ref) or await attempt(
                    self._fleet.fetch(ref), None, lambda error: gaps.append(str(error))
                )
                waiting += neighbours(found) if found and found.may_wait else ()
        if set(waiting) - seen:
            gaps.append(f"Only {_LONGEST_CHAIN} {what} of {stack.ref} were followed: ask without a NAME")
        return self._redaction.value(tuple(dict.fromkeys(gaps)))

    async def _read_changes(self, ref: Ref) -> None:
        if stack := self._fleet.stacks.get(ref):
            version = (_state(stack), stack.generation, stack.revision)
            if ref in self._known and self._changes.get(ref, (None,))[0] != version:
                changes = await attempt(self._inspector.changes(stack), [], lambda _: None)
                self._changes[ref], self._grouped = (version, changes), None

    def _all_completed(self, findings: list[Finding]) -> list[Finding]:
        """Each waiting plan is a row, and one that changes must not cost as much as all of them."""
        earlier, self._rows, rows = self._rows, {}, []
        for finding in findings:
            stacks = filter(None, map(self._fleet.stacks.get, finding.objects[:_SAMPLED]))
            versions = ((each.resource_version, self._changes.get(each.ref, (None,))[0]) for each in stacks)
            key = (finding, self._redaction.redactor.learnt, *versions)
            rows.append(self._rows.setdefault(key, earlier.get(key) or self._completed(finding)))
        return rows

    def _completed(self, finding: Finding) -> Finding:
        """With what its objects tell besides their state."""
        stacks = [stack for ref in finding.objects[:_SAMPLED] if (stack := self._fleet.stacks.get(ref))]
        changes = {stack.ref: self._changes.get(stack.ref, (None, []))[1] for stack in stacks}
        contacts = [self._inspector.contacts(stack) for stack in stacks]
        return self._redaction.value(with_background(finding, changes, contacts))

    def _diagnose(self, stack: Stack, evidence: Evidence | None = None) -> _Known:
        deep_at, gaps = (evidence.now, evidence.gaps) if evidence else (None, ())
        try:
            found = self._with_fixes(stack, evidence or Evidence(now=self._clock(), stack=stack.unsuspended))
        except Exception as error:
            # One object must not cost the others their diagnosis, nor look healthy itself.
            found = [status_finding(self._rulebook["unrecognised"], stack.headline or stack.phase, stack)]
            gaps = (*gaps, f"{stack.ref}: {internal_error(error)}")
        found = [
            structs.replace(each, since=stack.since) if each.cause == "suspended" else each for each in found
        ]
        return _Known(_state(stack), found, deep_at, gaps)

    def _refresh(self) -> None:
        for ref in self._stale:
            stack, before = self._fleet.stacks.get(ref), self._known.get(ref)
            if stack is None or stack.is_healthy:
                self._known.pop(ref, None)
                self._changes.pop(ref, None)
            elif before is None or before.state != _state(stack):
                self._known[ref] = self._diagnose(stack)
            after = self._known.get(ref)
            # Most changes are healthy objects that start or end a pass, which leaves every group as it is.
            in_chain = ref in self._in_chains or (stack and stack.may_wait)
            if after is not before and (
                in_chain or any(known and known.findings for known in (before, after))
            ):
                self._grouped = None
        self._stale.clear()

    def _groups_that_need_evidence(self) -> list[list[Stack]]:
        groups: dict[Hashable, list[Stack]] = defaultdict(list)
        # After a module bump, the console's plan groups tell what reading each plan again would.
        is_bump = self._fleet.live and self._fleet.tally.phases[Phase.AWAITING_APPROVAL] > DEEP_BUDGET
        for ref, known in self._known.items():
            stack = self._fleet.stacks.get(ref)
            if not stack or known.deep_at or (is_bump and self._in_plan_group(stack)):
                continue
            top = known.findings[0] if known.findings else None
            if _needs_evidence(self._rulebook, stack.unsuspended, top):
                groups[top.signature if top else ref].append(stack)
        return list(groups.values())

    def _perished(self) -> list[Stack]:
        """Those whose evidence may no longer be true, the oldest first."""
        limit, stacks = self._clock() - _SHELF_LIFE, self._fleet.stacks
        old = sorted(
            (known.deep_at, ref)
            for ref, known in self._known.items()
            if known.deep_at and known.deep_at < limit and ref in stacks
        )
        return [stacks[ref] for _, ref in old if stacks[ref].phase in _PERISHABLE]

    async def _diagnose_deeply(self, stack: Stack) -> _Known:
        known = self._diagnose(stack, await self._inspector.evidence(stack.unsuspended))
        self._refresh()
        before = self._known.get(stack.ref)
        if before and before.state == known.state:
            self._known[stack.ref] = known
            if (before.findings, before.gaps) != (known.findings, known.gaps):
                self._grouped = None
        return known

    async def _check_controllers(self) -> None:
        """A controller that is down leaves every status as it was, healthy ones too."""
        down = {}
        for adapter in self._fleet.adapters:
            with suppress(TftuiError):
                commands = adapter.cluster.identity.commands
                for install in await adapter.installs():
                    if not (health := install_health(adapter.title, install, commands)).ok:
                        down[adapter.controller] = await adapter.log.with_last_words(health)
        if down != self._controllers:
            self._controllers, self._grouped = down, None

    def _with_controllers(self, findings: list[Finding]) -> list[Finding]:
        told = {
            self._fleet.stacks[ref].controller
            for item in findings
            if item.cause == "controller-down"
            for ref in item.objects
        }
        silent = tuple(health for controller, health in self._controllers.items() if controller not in told)
        return self._behind_errors(findings, silent, ()) if silent else findings

    def _behind_errors(
        self, findings: list[Finding], down: tuple[Observation, ...], objects: tuple[Ref, ...]
    ) -> list[Finding]:
        added = [
            structs.replace(item, objects=objects)
            for item in diagnose(Evidence(now=self._clock(), observations=down), self._rulebook)
        ]
        errors = sum(finding.severity is Severity.ERROR for finding in findings)
        return [*findings[:errors], *added, *findings[errors:]]


def _needs_evidence(rulebook: Rulebook, stack: Stack, top: Finding | None) -> bool:
    if stack.phase is Phase.FAILED:
        return top is None or rulebook[top.cause].needs_evidence
    if stack.phase is Phase.SUSPENDED:
        # Only an Event tells who was behind tftui's own write.
        return stack.suspended_by == COMPONENT
    return stack.doubtful or stack.phase in (
        Phase.DELETING,
        Phase.LOCKED,
        Phase.AWAITING_APPROVAL,
        Phase.UNKNOWN,
    )
