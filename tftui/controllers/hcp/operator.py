"""The operator as installed: how to know it, and what its Pod spec and Helm release say."""

import base64
import re
from itertools import pairwise

from tftui.controllers.install import Signature
from tftui.kube.cluster import Cluster, Document, Query
from tftui.kube.documents import decode, dig, list_documents
from tftui.kube.errors import KubeError
from tftui.kube.resources import SECRETS
from tftui.model.evidence import Install
from tftui.text.decode import DamagedError, TooLargeError, unpack

TITLE = "HCP Terraform Operator"

_NAMES = ("hcp-terraform-operator", "terraform-cloud-operator")
_VERSION = re.compile(r":v?(\d+)\.(\d+)\.\d+")
_LARGEST_RELEASE = 32 << 20
_FIRST_TO_PAUSE = (2, 10)


def _is_manager(container: Document) -> bool:
    arguments = container.get("args") or []
    by_image = any(f"/{name}" in f"/{container.get('image', '')}" for name in _NAMES)
    return by_image or any(argument.startswith("--workspace-workers") for argument in arguments)


SIGNATURE = Signature(
    selectors=tuple(f"app.kubernetes.io/name={name}" for name in _NAMES),
    namespaces=("hcp-terraform-operator-system", "tfc-operator-system", "tfe"),
    recognises=_is_manager,
    containers=("manager",),
    leases=tuple(f"hashicorp-{name}" for name in _NAMES),
    plain_variables=frozenset({"TFE_ADDRESS", "TFE_HOSTNAME", "TFC_TLS_SKIP_VERIFY"}),
)


def configured_address(install: Install) -> tuple[str, str] | None:
    """The variable that sets the address, and its URL. The URL is empty if it comes by `valueFrom`."""
    environment = install.environment
    if environment.get("TFE_ADDRESS"):
        return "TFE_ADDRESS", environment["TFE_ADDRESS"]
    if environment.get("TFE_HOSTNAME"):
        return "TFE_HOSTNAME", f"https://{environment['TFE_HOSTNAME']}"
    return next(((name, "") for name in ("TFE_ADDRESS", "TFE_HOSTNAME") if name in environment), None)


def watched_namespaces(install: Install) -> list[str]:
    """Empty means all."""
    words = [word for argument in install.arguments for word in argument.split("=", 1)]
    return [value for flag, value in pairwise(words) if flag.lstrip("-") == "namespace"]


def knows_pause(install: Install | None) -> bool:
    """True unless the image's tag shows a release that is too old."""
    version = _VERSION.search(install.image) if install else None
    return version is None or (int(version[1]), int(version[2])) >= _FIRST_TO_PAUSE


def release_name(install: Install) -> str:
    return next(filter(None, (pod.labels.get("app.kubernetes.io/instance") for pod in install.pods)), "")


async def helm_values(cluster: Cluster, install: Install) -> Document | None:
    """What `helm get values` prints, unmasked. None if Helm keeps no record of this install."""
    if not (release := release_name(install)):
        return None
    query = Query(SECRETS, install.namespace, labels=f"owner=helm,name={release},status!=superseded")
    newest = max(await list_documents(cluster, query), key=_revision, default=None)
    if newest is None:
        return None
    try:
        record = base64.b64decode(base64.b64decode(dig(newest, "data", "release", default="")))
        values = decode(unpack(record, _LARGEST_RELEASE)).get("config")
    except (ValueError, DamagedError, TooLargeError, RecursionError):
        raise KubeError(f"The record of Helm release {release} is damaged") from None
    return values if isinstance(values, dict) else {}


def _revision(secret: Document) -> int:
    version = dig(secret, "metadata", "labels", "version", default="")
    return int(version) if version.isdecimal() else 0
