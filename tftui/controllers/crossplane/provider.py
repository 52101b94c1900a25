"""The provider itself: how it is found, and what is the matter with it."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from tftui.controllers.common.install import Signature, flag_value
from tftui.controllers.crossplane.kinds import FLAVOURS, OPENTOFU, TERRAFORM, Flavour
from tftui.kube.cluster import Document
from tftui.model.evidence import Container, Install, Pod
from tftui.model.stack import Observation
from tftui.text.safe import one_line
from tftui.text.times import parse_duration

DEFAULT_TIMEOUT = timedelta(minutes=20)

_SHORT_TIMEOUT = timedelta(minutes=1)
_CONTAINER = "package-runtime"
_MORE_MEMORY = (
    "Raise the provider's memory limit in its DeploymentRuntimeConfig, or lower --max-reconcile-rate: "
    "all runs share that one Pod."
)


def _is_provider(container: Document) -> bool:
    """Its labels come from a name that users choose. They also build their own images."""
    image = str(container.get("image")).rpartition("/")[2]
    is_own_build = container.get("name") == _CONTAINER and ("terraform" in image or "tofu" in image)
    return is_own_build or any(flavour.provider in image for flavour in FLAVOURS.values())


SIGNATURE = Signature(
    selectors=(),
    namespaces=("crossplane-system", "upbound-system"),
    recognises=_is_provider,
    containers=(_CONTAINER,),
    leases=(),
)


def of_flavour(installs: Sequence[Install], flavour: Flavour) -> list[Install]:
    return [install for install in installs if _flavour(install) is flavour]


def _flavour(install: Install) -> Flavour:
    words = f"{install.image.rpartition('/')[2]} {install.name}"
    return OPENTOFU if "tofu" in words and TERRAFORM.provider not in words else TERRAFORM


def timeout_of(install: Install | None) -> timedelta:
    """After this long, the provider kills a command."""
    seconds = parse_duration(flag_value(install, "--timeout"))
    return timedelta(seconds=seconds) if seconds else DEFAULT_TIMEOUT


def runtime_of(pod: Pod) -> Container | None:
    return next((container for container in pod.containers if container.name == pod.log_container), None)


def absence(installs: Sequence[Install], flavour: Flavour) -> Iterator[Observation]:
    if not of_flavour(installs, flavour):
        text = f"No {flavour.provider} runs, so nothing acts on its Workspaces, and their statuses are stale"
        step = "See whether its Provider object is installed and healthy."
        commands = (("kubectl", "get", "providers.pkg.crossplane.io"),)
        yield Observation(flavour.provider, False, text, "controller-down", next=(step,), commands=commands)


def short_timeout(installs: Sequence[Install], error: str) -> list[Observation]:
    """A kill reads the same whatever its reason, but hardly an init ends within so short a time."""
    install = next(iter(installs), None)
    if "signal: killed" not in error or timeout_of(install) >= _SHORT_TIMEOUT:
        return []
    text = one_line(f"The provider kills each command at its --timeout of {flag_value(install, '--timeout')}")
    step = f"{text}, so memory is hardly the reason: raise that in its DeploymentRuntimeConfig."
    return [Observation(str(install), True, text, next=(step,), bears_on=("out-of-memory",))]


def kills(installs: Sequence[Install], since: datetime | None) -> Iterator[Observation]:
    """Each Pod that ran out of memory after `since`. With None, at any time, which is only a warning."""
    for pod in (pod for install in installs for pod in install.pods):
        runtime = runtime_of(pod)
        if runtime is None or "OOMKilled" not in (runtime.reason, runtime.last_reason):
            continue
        is_back = runtime.state == "running"
        if not is_back or since is None or (runtime.started or since) >= since:
            limit = f" at its limit of {runtime.memory_limit}" if runtime.memory_limit else ""
            text = f"Provider Pod {pod.name} ran out of memory{limit}"
            yield Observation(
                f"Pod {pod.name}",
                False,
                text,
                "out-of-memory",
                next=(_MORE_MEMORY,),
                warning=is_back and not since,
                complete=True,
            )
