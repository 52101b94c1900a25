"""One Flux object and its controller, as small as diagnosis allows."""

from tests.support.diagnosis import NOW, ago
from tests.support.scenes import verdict
from tftui.text.times import format_time


def at(minutes):
    return format_time(ago(minutes))


def document(api, kind, name, namespace="shop", metadata=None, **fields):
    return {
        "apiVersion": api,
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace, **(metadata or {})},
        **fields,
    }


def controller(image="tofu-controller:v0.16.5", ready=1):
    labels, pod = {"app": "controller"}, {"containers": [{"name": "manager", "image": image}]}
    spec = {"replicas": 1, "selector": {"matchLabels": labels}, "template": {"spec": pod}}
    deployment = document("apps/v1", "Deployment", "c", "system", spec=spec, status={"readyReplicas": ready})
    running = document(
        "v1", "Pod", "c-0", "system", {"labels": labels}, spec=pod, status={"phase": "Running"}
    )
    return [deployment, running][: 1 + ready]


ACCOUNT = [
    document("v1", "ServiceAccount", "tf-runner"),
    document(
        "rbac.authorization.k8s.io/v1",
        "RoleBinding",
        "tf-runner",
        subjects=[{"kind": "ServiceAccount", "name": "tf-runner"}],
        roleRef={"name": "tf-runner-role"},
    ),
]


def terraform(message="", minutes=60, reason="Progressing", spec=None, metadata=None, **status):
    state = "Unknown" if reason in ("Progressing", "TerraformPlannedWithChanges") else "False"
    ready = {
        "type": "Ready",
        "status": state,
        "reason": reason,
        "message": message,
        "lastTransitionTime": at(minutes),
    }
    return document(
        "infra.contrib.fluxcd.io/v1alpha2",
        "Terraform",
        "vpc",
        metadata={"creationTimestamp": at(minutes), **(metadata or {})},
        spec={"approvePlan": "auto", **(spec or {})},
        status={"conditions": [ready] if message else [], **status},
    )


def runner(minutes=60, image="tf-runner:v0.16.5", state=None, limit="512Mi"):
    container = {"name": "tf-runner", "image": image, "resources": {"limits": {"memory": limit}}}
    status = {"name": "tf-runner", "state": state or {"running": {}}}
    return document(
        "v1",
        "Pod",
        "vpc-tf-runner",
        metadata={"labels": {"app.kubernetes.io/name": "tf-runner"}, "creationTimestamp": at(minutes)},
        spec={"containers": [container]},
        status={"phase": "Running", "startTime": at(minutes), "containerStatuses": [status]},
    )


def warning(message, minutes):
    about = {"kind": "Terraform", "name": "vpc"}
    fields = {"type": "Warning", "reason": "error", "lastTimestamp": at(minutes), "involvedObject": about}
    return document("v1", "Event", f"vpc.{minutes}", message=message, **fields)


async def why(*objects, install=None, **logs):
    scene = {"namespace": "shop", "name": "vpc", "objects": [*(install or controller()), *ACCOUNT, *objects]}
    return await verdict(scene | logs, NOW)


def advice(finding):
    return " ".join(step.text for step in finding.next)
