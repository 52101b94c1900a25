"""The custom resources of a test cluster: upstream's definitions where present, else minimal ones."""

import yaml

from tests.support.shared import SHARED
from tftui.kube.resources import Resource

ARGOCD_TERRAFORMS = Resource("infra.argocd.io", "v1alpha1", "terraforms", "Terraform")
FLUX_TERRAFORMS = Resource("infra.contrib.fluxcd.io", "v1alpha2", "terraforms", "Terraform")
HCP_RESOURCES = tuple(
    Resource("app.terraform.io", "v1alpha2", f"{kind.lower()}s", kind)
    for kind in ("Workspace", "Module", "AgentPool", "AgentToken", "Project", "RunsCollector")
)
GIT_REPOSITORIES = Resource("source.toolkit.fluxcd.io", "v1", "gitrepositories", "GitRepository")
KUSTOMIZATIONS = Resource("kustomize.toolkit.fluxcd.io", "v1", "kustomizations", "Kustomization")
HELM_RELEASES = Resource("helm.toolkit.fluxcd.io", "v2", "helmreleases", "HelmRelease")
APPLICATIONS = Resource("argoproj.io", "v1alpha1", "applications", "Application")

_ALL = (
    ARGOCD_TERRAFORMS,
    FLUX_TERRAFORMS,
    *HCP_RESOURCES,
    GIT_REPOSITORIES,
    KUSTOMIZATIONS,
    HELM_RELEASES,
    APPLICATIONS,
)

CRDS = Resource(
    "apiextensions.k8s.io", "v1", "customresourcedefinitions", "CustomResourceDefinition", namespaced=False
)


def minimal_crd(resource):
    """Takes any spec and status."""
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {"type": "object", "properties": {"spec": anything, "status": anything}}
    version = {
        "name": resource.version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": schema},
        # An Argo CD Application keeps its status in the object itself.
        "subresources": {} if resource == APPLICATIONS else {"status": {}},
    }
    return {
        "metadata": {"name": str(resource)},
        "spec": {
            "group": resource.group,
            "scope": "Namespaced" if resource.namespaced else "Cluster",
            "names": {"kind": resource.kind, "plural": resource.plural},
            "versions": [version],
        },
    }


def all_crds():
    definitions = {str(resource): minimal_crd(resource) for resource in _ALL}
    for path in sorted(SHARED.glob("crds/*.yaml")):
        for definition in filter(None, yaml.load_all(path.read_bytes(), yaml.CSafeLoader)):
            definitions[definition["metadata"]["name"]] = definition
    return list(definitions.values())
