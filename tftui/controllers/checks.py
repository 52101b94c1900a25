"""What adapters' checks share: cached reads, and a verdict for a check that cannot be made."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from tftui.errors import TftuiError
from tftui.kube.cluster import Cluster, Document, Query
from tftui.kube.documents import find, list_documents
from tftui.kube.errors import ForbiddenError
from tftui.kube.resources import Resource
from tftui.model.stack import Observation

_MAX_AGE = 10

P = ParamSpec("P")
T = TypeVar("T")
Check = Callable[P, Coroutine[Any, Any, list[Observation]]]


def checked(subject: str) -> Callable[[Check[P]], Check[P]]:
    def decorate(check: Check[P]) -> Check[P]:
        @wraps(check)
        async def guarded(*args: P.args, **kwargs: P.kwargs) -> list[Observation]:
            try:
                return await check(*args, **kwargs)
            except TftuiError as error:
                return [Observation(subject, None, str(error))]

        return guarded

    return decorate


class Lookups:
    """Objects in one namespace need the same few reads, so each is made once in a while."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._answers: dict[Hashable, asyncio.Future[Any]] = {}
        self._since = time.monotonic()

    async def once(self, key: Hashable, ask: Callable[[], Awaitable[T]]) -> T:
        if time.monotonic() - self._since > _MAX_AGE:
            self._answers, self._since = {}, time.monotonic()
        if key not in self._answers:
            self._answers[key] = asyncio.ensure_future(ask())
            self._answers[key].add_done_callback(partial(self._forget_mishap, key))
        answer: T = await asyncio.shield(self._answers[key])
        return answer

    def _forget_mishap(self, key: Hashable, done: asyncio.Future[Any]) -> None:
        """A denial is an answer, and is kept. A broken connection is worth another try."""
        if done.cancelled() or not isinstance(done.exception(), ForbiddenError | None):
            self._answers.pop(key, None)

    async def documents(self, query: Query) -> list[Document]:
        return await self.once(query, lambda: list_documents(self.cluster, query))

    async def exists(self, resource: Resource, namespace: str, name: str) -> bool:
        async def ask() -> bool:
            return await find(self.cluster, resource, namespace, name) is not None

        return await self.once((resource, namespace, name), ask)
