"""What the state of a runner Pod says."""

from collections.abc import Iterator

from tftui.diagnosis.reading import Lead, read_text
from tftui.diagnosis.rules import CAUSES
from tftui.diagnosis.wording import build_finding
from tftui.model.evidence import Container, Pod
from tftui.model.finding import Quote
from tftui.model.stack import Ref

_PULL_FAILURES = {"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}
_START_FAILURES = {
    "CrashLoopBackOff",
    "CreateContainerConfigError",
    "CreateContainerError",
    "RunContainerError",
}
# A runner is deleted when its work is done, and then exits by one of these signals.
_STOPPED = {0, 137, 143}


def pod_leads(pod: Pod, ref: Ref) -> Iterator[Lead]:
    if pod.reason == "Unschedulable":
        summary = f"Pod {pod.name} cannot be scheduled: {pod.message}"
        yield _lead("runner-unschedulable", summary, f"{pod.reason}: {pod.message}", pod, ref)
    elif pod.reason == "Evicted":
        yield from read_text(
            f"Pod {pod.name} was evicted: {pod.message}", f"Pod {pod.name}", ref, failed=True
        )
    for container in pod.containers:
        yield from _container_leads(container, pod, ref)


def mixed_users(pod: Pod) -> str:
    """Names an init container whose UID keeps the kubelet from giving the runner its projected token."""
    main = next((container for container in pod.containers if not container.init), None)
    for container in pod.containers:
        if main and container.init and container.run_as_user != main.run_as_user:
            own, wanted = (
                "no fixed UID" if c.run_as_user is None else f"UID {c.run_as_user}" for c in (container, main)
            )
            return f"init container {container.name} has {own} and {main.name} has {wanted}"
    return ""


def _container_leads(container: Container, pod: Pod, ref: Ref) -> Iterator[Lead]:
    name = f"Container {container.name} of Pod {pod.name}"
    state = ": ".join(filter(None, (container.reason or container.last_reason, container.message)))
    if "OOMKilled" in (container.reason, container.last_reason):
        limit = container.memory_limit
        bound = f"at its memory limit of {limit}" if limit else "with no memory limit set: the node ran short"
        quote = f"{container.name}: OOMKilled, memory limit {limit or 'none'}"
        yield _lead("out-of-memory", f"{name} was OOMKilled {bound}", quote, pod, ref)
    elif container.reason in _PULL_FAILURES:
        summary = f"Pod {pod.name} cannot pull {container.image} ({container.reason})"
        yield _lead("image-pull-failed", summary, state, pod, ref, image=container.image)
    elif container.reason in _START_FAILURES or (container.exit_code or 0) not in _STOPPED:
        yield from read_text(container.message, f"Pod {pod.name}", ref)
        code = container.exit_code or container.last_exit_code
        summary = f"{name} exited with status {code}" if code else f"{name} cannot start"
        yield _lead(
            "runner-crashed", f"{summary} ({state})" if state else summary, state or summary, pod, ref
        )


def _lead(cause_id: str, summary: str, quote: str, pod: Pod, ref: Ref, **details: str) -> Lead:
    cause = CAUSES[cause_id]
    evidence = (Quote(f"Pod {pod.name}", quote),)
    finding = build_finding(cause, summary, ref=ref, details=details, evidence=evidence)
    return Lead(finding, cause.weight, checked=True)
