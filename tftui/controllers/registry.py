"""The controllers that tftui serves."""

from tftui.controllers.adapter import Adapter, Context
from tftui.controllers.hcp.adapter import HcpAdapter
from tftui.controllers.runner_based.adapter import RunnerBasedAdapter
from tftui.controllers.runner_based.dialects import ARGOCD, FLUX


def adapters(context: Context) -> list[Adapter]:
    return [RunnerBasedAdapter(context, ARGOCD), RunnerBasedAdapter(context, FLUX), HcpAdapter(context)]
