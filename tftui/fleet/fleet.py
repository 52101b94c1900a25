"""The objects in scope and their runner Pods, kept current."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Literal

import msgspec
from msgspec import Struct

from tftui.controllers.adapter import Adapter
from tftui.controllers.pods import read_pod
from tftui.errors import TftuiError
from tftui.fleet.catalogue import Catalogue, NothingInstalledError, Served
from tftui.fleet.tasks import Tasks, bounded
from tftui.kube.cluster import Cluster, Query
from tftui.kube.documents import decode, find
from tftui.kube.errors import ForbiddenError, KubeError, NotFoundError
from tftui.kube.mirror import Key, Mirror, OnChange
from tftui.kube.resources import PODS
from tftui.kube.selectors import parse_selector
from tftui.model.evidence import Pod
from tftui.model.stack import Phase, Ref, Stack

_REVIEW_SECONDS = 10
_DISCOVERY_SECONDS = 15
_DISCOVERY_RETRY_SECONDS = 2

Status = Literal["loading", "live", "polling", "stale", "forbidden", "absent"]


class Scope(Struct, frozen=True):
    namespace: str | None = None
    """None is all namespaces, or the context's own if that is all the user may read."""
    labels: str = ""
    kind: str = ""
    name: str = ""


class Link(Struct, frozen=True):
    """How far the picture can be trusted."""

    status: Status
    detail: str = ""


class Fleet:
    """Use `load` to look once, or `run` to keep looking. It is also the adapters' `Lookout`."""

    def __init__(self, cluster: Cluster, catalogue: Catalogue, scope: Scope) -> None:
        self.scope = scope
        self.stacks: dict[Ref, Stack] = {}
        self.pods: dict[Ref, dict[str, Pod]] = {}
        """Each object's runner Pods, by name."""
        self.listeners: list[Callable[[list[Ref]], None]] = []
        """Told which objects changed or went; with none when `link` or `warnings` changed."""
        self.pod_listeners: list[Callable[[Ref, Pod], None]] = []
        self.live = False
        self.loaded = asyncio.Event()
        self._cluster = cluster
        self._catalogue = catalogue
        self._tasks = Tasks(partial(self.warn, "internal"))
        self._mirrors: dict[str, Mirror] = {}
        self._observed: dict[Adapter, asyncio.Task[object]] = {}
        self._runner_selectors: set[str] = set()
        self._warnings: dict[str, str] = {}
        self._discovery = Link("loading")

    @property
    def namespace(self) -> str | None:
        """The scope in force, after any fallback to the context's namespace."""
        readable = {
            mirror.query.namespace
            for mirror in self._mirrors.values()
            if mirror.state.status not in ("forbidden", "absent")
        }
        return readable.pop() if len(readable) == 1 else self.scope.namespace

    @property
    def warnings(self) -> list[str]:
        mirrors = self._mirrors.values()
        denied = [mirror.state.detail for mirror in mirrors if mirror.state.status == "forbidden"]
        narrowed = [
            f"Only namespace {query.namespace} is shown: you may not list {query.resource} in all"
            for query in (mirror.query for mirror in mirrors)
            if query.namespace != self.scope.namespace
        ]
        return list(dict.fromkeys((*denied, *narrowed[:1], *self._warnings.values())))

    @property
    def link(self) -> Link:
        states = [mirror.state for mirror in self._mirrors.values()]
        for status in ("stale", "loading", "polling", "live", "forbidden"):
            if state := next((state for state in states if state.status == status), None):
                return Link(state.status, state.detail)
        return (
            self._discovery
            if self._discovery.status != "live"
            else Link("absent", "No Terraform kind is served")
        )

    async def load(self, scope: Scope | None = None) -> None:
        """Raises if nothing at all can be read; what is only partly readable is in `warnings`."""
        await self._reset(scope)
        self._add_mirrors(await self._catalogue.served())
        outcomes = await asyncio.gather(
            *(mirror.load() for mirror in self._mirrors.values()), return_exceptions=True
        )
        failures = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
        for failure in failures:
            if not isinstance(failure, ForbiddenError | NotFoundError):
                raise failure
        denials = [failure for failure in failures if isinstance(failure, ForbiddenError)]
        if denials and self.scope.namespace and self.scope.name and self.scope.kind:
            # A role may allow reading an object by name without listing it.
            await self.fetch(Ref(self.scope.namespace, self.scope.name, self.scope.kind))
        elif denials and len(failures) == len(outcomes):
            raise denials[0]
        await self._settle()

    async def run(self, scope: Scope | None = None) -> None:
        """Until cancelled. Failures show in `link` and `warnings`."""
        await self._reset(scope)
        self.live = True
        try:
            self._tasks.start(self._discover_forever())
            await self.loaded.wait()
            while True:
                await asyncio.sleep(_REVIEW_SECONDS)
                self.touch([ref for ref, stack in self.stacks.items() if stack.phase is not Phase.READY])
                await self._verify_doubtful()
        finally:
            await self.close()

    async def close(self) -> None:
        await self._tasks.stop()

    async def fetch(self, ref: Ref) -> Stack | None:
        """Read one object now, and add it to the picture, in scope or not."""
        served = self._catalogue.known[ref.kind]
        document = await find(self._cluster, served.kind.resource, ref.namespace, ref.name)
        if document is None:
            return None
        self._take(served, [((ref.namespace, ref.name), msgspec.json.encode(document))], [])
        return self.stacks[ref]

    def summarise(self, ref: Ref, raw: bytes) -> Stack:
        adapter, kind = self._catalogue.known[ref.kind]
        return adapter.summarise(kind, raw, tuple(self.pods[ref].values()) if ref in self.pods else ())

    async def follow(self, ref: Ref, *, every: float | None = None) -> AsyncGenerator[Stack, None]:
        """The object now and after each change, or `every` so many seconds. Silent while it is gone."""
        changed = asyncio.Event()

        def listen(refs: list[Ref]) -> None:
            if ref in refs:
                changed.set()

        self.listeners.append(listen)
        try:
            while True:
                changed.clear()
                if stack := self.stacks.get(ref):
                    yield stack
                with suppress(TimeoutError):
                    async with asyncio.timeout(every):
                        await changed.wait()
        finally:
            self.listeners.remove(listen)

    async def mirror(self, query: Query, on_change: OnChange) -> bool:
        def report() -> None:
            denied = mirror.state.status == "forbidden" or (mirror.state.status == "stale" and not self.live)
            self.warn(str(query), mirror.state.detail if denied else "")

        mirror = Mirror(self._cluster, query, on_change, report, self._cluster.identity.namespace)
        if self.live:
            self._tasks.start(mirror.run())
            await mirror.loaded.wait()
        else:
            with suppress(KubeError):
                await mirror.load()
        return mirror.state.status in ("live", "polling")

    def touch(self, refs: Iterable[Ref]) -> None:
        changed = []
        for ref in refs:
            if (before := self.stacks.get(ref)) and (after := self.summarise(ref, before.raw)) != before:
                self.stacks[ref] = after
                changed.append(ref)
        if changed:
            self._tell(changed)

    def warn(self, topic: str, text: str) -> None:
        if self._warnings.get(topic, "") != text:
            self._warnings = {key: value for key, value in (self._warnings | {topic: text}).items() if value}
            self.announce()

    def announce(self) -> None:
        """Tell the listeners that something other than an object changed."""
        self._tell([])

    async def _reset(self, scope: Scope | None) -> None:
        scope = scope or self.scope
        self._catalogue.check_kind(scope.kind)
        parse_selector(scope.labels)
        self.loaded.clear()
        await self.close()
        gone = list(self.stacks)
        for picture in (
            self.stacks,
            self.pods,
            self._mirrors,
            self._observed,
            self._runner_selectors,
            self._warnings,
        ):
            picture.clear()
        self.scope, self.live, self._discovery = scope, False, Link("loading")
        self._tell(gone)

    def _tell(self, refs: list[Ref]) -> None:
        for listener in tuple(self.listeners):
            listener(refs)

    def _add_mirrors(self, kinds: list[Served]) -> list[Mirror]:
        scope, added = self.scope, []
        for served in kinds:
            if served.kind.id not in self._mirrors and scope.kind in ("", served.kind.id):
                fields = f"metadata.name={scope.name}" if scope.name else ""
                query = Query(served.kind.resource, scope.namespace, scope.labels, fields)
                fallback = self._cluster.identity.namespace
                added.append(
                    Mirror(self._cluster, query, partial(self._take, served), self.announce, fallback)
                )
                self._mirrors[served.kind.id] = added[-1]
        return added

    async def _discover_forever(self) -> None:
        while True:
            try:
                added = self._add_mirrors(await self._catalogue.served(afresh=True))
                discovery = Link("live")
            except TftuiError as error:
                added, discovery = (
                    [],
                    Link("absent" if isinstance(error, NothingInstalledError) else "stale", str(error)),
                )
            for mirror in added:
                self._tasks.start(mirror.run())
            if discovery != self._discovery:
                self._discovery = discovery
                self.announce()
            if added or not self.loaded.is_set():
                await asyncio.gather(*(mirror.loaded.wait() for mirror in added))
                await self._settle()
            await asyncio.sleep(_DISCOVERY_SECONDS if self._mirrors else _DISCOVERY_RETRY_SECONDS)

    async def _settle(self) -> None:
        """Wait for all else that phases depend on."""
        self._observe_present()
        if self._observed:
            await asyncio.wait(self._observed.values())
        await self._verify_doubtful()
        self.loaded.set()
        self.announce()

    def _take(self, served: Served, upserts: list[tuple[Key, bytes]], removed: list[Key]) -> None:
        changed = []
        for (namespace, name), raw in upserts:
            stack = self.summarise(Ref(namespace, name, served.kind.id), raw)
            self.stacks[stack.ref] = stack
            changed.append(stack.ref)
        for namespace, name in removed:
            ref = Ref(namespace, name, served.kind.id)
            self.stacks.pop(ref, None)
            served.adapter.forget(ref)
            changed.append(ref)
        if self.loaded.is_set() and served.adapter not in self._observed:
            self._observe_present()
        self._tell(changed)

    def _observe_present(self) -> None:
        """Side watches start only for controllers that have objects, and after the first rows are up."""
        for kind in {ref.kind for ref in self.stacks}:
            adapter = self._catalogue.known[kind].adapter
            if adapter not in self._observed:
                self._observed[adapter] = self._tasks.start(self._observe(adapter))

    async def _observe(self, adapter: Adapter) -> None:
        watches = [adapter.observe(self)]
        if adapter.runner_labels not in self._runner_selectors:
            self._runner_selectors.add(adapter.runner_labels)
            watches.append(self._mirror_runners(adapter.runner_labels))
        try:
            await asyncio.gather(*watches)
        except TftuiError as error:
            self.warn(adapter.controller, str(error))

    async def _mirror_runners(self, labels: str) -> None:
        adapters = [adapter for adapter in self._catalogue.adapters if adapter.runner_labels == labels]
        owners: dict[Key, list[Ref]] = {}

        def take(upserts: list[tuple[Key, bytes]], removed: list[Key]) -> None:
            touched = []
            for key in removed:
                for ref in owners.pop(key, ()):
                    self.pods[ref].pop(key[1])
                    if not self.pods[ref]:
                        del self.pods[ref]
                    touched.append(ref)
            for key, raw in upserts:
                pod = read_pod(decode(raw), adapters[0].runner_container)
                owners[key] = [owner for adapter in adapters if (owner := adapter.owner_of(pod))]
                for ref in owners[key]:
                    self.pods.setdefault(ref, {})[pod.name] = pod
                    touched.append(ref)
                    for listener in self.pod_listeners:
                        listener(ref, pod)
            self.touch(touched)

        await self.mirror(Query(PODS, self.namespace, labels=labels), take)

    async def _verify_doubtful(self) -> None:
        doubtful = [stack for stack in self.stacks.values() if stack.doubtful]
        await bounded(lambda stack: self._catalogue.adapter(stack.ref).verify(stack), doubtful, at_once=8)
        self.touch(stack.ref for stack in doubtful)
