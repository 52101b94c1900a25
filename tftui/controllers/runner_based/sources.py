"""The Flux source that an object's `sourceRef` names."""

from tftui.controllers.runner_based.terraform_object import TerraformObject
from tftui.kube.cluster import Cluster, Document
from tftui.kube.documents import dig, find
from tftui.kube.resources import Resource
from tftui.text.safe import one_line

_GROUP = "source.toolkit.fluxcd.io"
_PLURALS = {"GitRepository": "gitrepositories", "OCIRepository": "ocirepositories", "Bucket": "buckets"}


def source_name(obj: TerraformObject) -> str:
    """Empty for an object that holds its source inline."""
    ref = dig(obj.document, "spec", "sourceRef")
    if not ref:
        return ""
    return one_line(f"{ref.get('kind')} {ref.get('namespace') or obj.ref.namespace}/{ref.get('name')}")


async def fetch_source(cluster: Cluster, obj: TerraformObject) -> Document | None:
    ref = dig(obj.document, "spec", "sourceRef", default={})
    if ref.get("kind") not in _PLURALS or not ref.get("name"):
        return None
    # A kind need not be served at the group's preferred version.
    for version in ("v1", "v1beta2"):
        resource = Resource(_GROUP, version, _PLURALS[ref["kind"]], ref["kind"])
        if found := await find(cluster, resource, ref.get("namespace") or obj.ref.namespace, ref["name"]):
            return found
    return None
