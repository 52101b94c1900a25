"""Checks that Argo CD itself knows about Terraform objects."""

from tftui.controllers.checks import checked
from tftui.controllers.install import flag_value
from tftui.controllers.lookups import Lookups
from tftui.kube.cluster import Document, Query
from tftui.kube.documents import dig, find
from tftui.kube.resources import CONFIG_MAPS, DEPLOYMENTS
from tftui.model.evidence import Install
from tftui.model.stack import Observation

_SUBJECT = "Argo CD integration"


@checked(_SUBJECT)
async def integration(lookups: Lookups, install: Install | None) -> list[Observation]:
    namespace = flag_value(install, "--argocd-namespace") or "argocd"
    settings = await find(lookups.cluster, CONFIG_MAPS, namespace, "argocd-cm")
    if settings is None:
        return [
            Observation(
                _SUBJECT, None, f"No ConfigMap {namespace}/argocd-cm: Argo CD may run in another cluster"
            )
        ]
    deployments = await lookups.documents(Query(DEPLOYMENTS, namespace))
    servers = [item for item in deployments if item["metadata"]["name"].endswith("argocd-server")]
    return [_health(settings, namespace), *map(_extension, servers)]


def _health(settings: Document, namespace: str) -> Observation:
    data = dig(settings, "data", default={})
    if (
        "resource.customizations.health.infra.argocd.io_Terraform" in data
        or "infra.argocd.io/Terraform" in data.get("resource.customizations", "")
    ):
        return Observation(_SUBJECT, True, "argocd-cm has the health check for Terraform objects")
    text = f"{namespace}/argocd-cm has no health check for infra.argocd.io_Terraform"
    return Observation(_SUBJECT, False, text, "argocd-health-missing")


def _extension(server: Document) -> Observation:
    name, pod = server["metadata"]["name"], dig(server, "spec", "template", "spec")
    if any(
        container.get("name") == "extension-terraform" for container in dig(pod, "initContainers", default=[])
    ):
        return Observation(_SUBJECT, True, f"{name} installs the UI extension")
    container = next((item.get("name") for item in dig(pod, "containers", default=[])), "")
    step = (
        f"Apply the release's server extension patch, with its container named `{container}` as it is here."
    )
    text = f"{name} has no extension-terraform init container, so the web UI shows no Terraform tab"
    return Observation(_SUBJECT, False, text, "argocd-extension-missing", next=(step,))
