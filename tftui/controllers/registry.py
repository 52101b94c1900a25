"""The controllers that tftui serves."""

from functools import cached_property
from typing import cast

from tftui.controllers.adapter import Adapter, Context
from tftui.controllers.hcp import kinds as hcp_kinds
from tftui.controllers.runner_based.adapter import RunnerBasedAdapter
from tftui.controllers.runner_based.dialects import ARGOCD, FLUX


def adapters(context: Context) -> list[Adapter]:
    hcp = cast(Adapter, _HcpOnDemand(context))
    return [RunnerBasedAdapter(context, ARGOCD), RunnerBasedAdapter(context, FLUX), hcp]


class _HcpOnDemand:
    """Stands for the adapter, and imports it and its API client only where more than its kinds is asked."""

    controller = hcp_kinds.CONTROLLER
    kinds = hcp_kinds.KINDS
    runner_labels = hcp_kinds.POOL_LABEL

    def __init__(self, context: Context) -> None:
        self._context = context

    @cached_property
    def _adapter(self) -> Adapter:
        from tftui.controllers.hcp.adapter import HcpAdapter

        return HcpAdapter(self._context)

    def __getattr__(self, name: str) -> object:
        return getattr(self._adapter, name)

    async def close(self) -> None:
        if "_adapter" in vars(self):
            await self._adapter.close()
