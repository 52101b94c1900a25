"""Keeps one workbench running, through changes of namespace and context."""

import asyncio

from msgspec import structs

from tftui.fleet.fleet import Scope
from tftui.workbench import Workbench


class Connection:
    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
        self._scopes: asyncio.Queue[Scope] = asyncio.Queue()
        self._task = asyncio.create_task(self._run())

    def show_namespace(self, namespace: str | None) -> None:
        self._scopes.put_nowait(structs.replace(self.bench.fleet.scope, namespace=namespace))

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _run(self) -> None:
        async with self.bench as bench:
            scope = bench.options.scope
            while True:
                running = asyncio.create_task(bench.run(scope))
                try:
                    scope = await self._scopes.get()
                finally:
                    running.cancel()
                    await asyncio.wait([running])
