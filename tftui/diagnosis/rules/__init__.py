"""Every known cause, a file for each family. Between rules of equal weight, the earlier one wins."""

from tftui.diagnosis.match.cause import Cause
from tftui.diagnosis.rules import (
    api,
    cloud,
    configuration,
    controller,
    credentials,
    crossplane,
    hcp,
    installation,
    kubernetes,
    network,
    process,
    runner,
    state,
    workflow,
)

FAMILIES: dict[str, tuple[Cause, ...]] = {
    "The Terraform process": process.CAUSES,
    "Runners": runner.CAUSES,
    "State and backends": state.CAUSES,
    "Versions, providers and modules": installation.CAUSES,
    "HCP Terraform": hcp.CAUSES,
    "Crossplane": crossplane.CAUSES,
    "Kubernetes and Helm providers": kubernetes.CAUSES,
    "Cloud APIs": cloud.CAUSES,
    "Cloud credentials": credentials.CAUSES,
    "Configuration": configuration.CAUSES,
    "Network": network.CAUSES,
    "Controllers and sources": controller.CAUSES,
    "Workflow": workflow.CAUSES,
    "Any provider's API": api.CAUSES,
}
