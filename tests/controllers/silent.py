"""Failures that an object's status hides, and the surroundings of a runner."""

from tests.support.hand_built import (
    NAMESPACE,
    OUT_OF_RETRIES,
    SETTLED,
    WAITING,
    condition,
    event,
    failing,
    progressing,
    runner,
    terraform,
    terraform_error,
)
from tftui.kube.resources import (
    DEPLOYMENTS,
    EVENTS,
    PODS,
    RESOURCE_QUOTAS,
    ROLE_BINDINGS,
    SERVICE_ACCOUNTS,
)

STARTING = progressing("Reconciliation in progress")
NOT_READY = failing("runner pod did not become ready: context deadline exceeded", "RunnerConnectionFailed")
EXPIRED = terraform_error(
    "ExpiredToken: The security token included in the request is expired, request id {}"
)
ACCOUNT = (SERVICE_ACCOUNTS, {"metadata": {"name": "tf-runner", "namespace": NAMESPACE}})
BINDING = (
    ROLE_BINDINGS,
    {
        "metadata": {"name": "tf-runner", "namespace": NAMESPACE},
        "roleRef": {"name": "runner"},
        "subjects": [{"kind": "ServiceAccount", "name": "tf-runner"}],
    },
)
FULL_QUOTA = (
    RESOURCE_QUOTAS,
    {
        "metadata": {"name": "team", "namespace": NAMESPACE},
        "status": {"hard": {"pods": "3"}, "used": {"pods": "3"}},
    },
)
UNSCHEDULABLE = {
    "type": "PodScheduled",
    "status": "False",
    "reason": "Unschedulable",
    "message": "Insufficient cpu",
}
CRASHED = {"terminated": {"exitCode": 1, "reason": "Error"}}
FOREIGN_INIT = {"spec": {"initContainers": [{"name": "fetch"}]}}
WITH_FOREIGN_INIT = {"runner": {"podTemplate": FOREIGN_INIT}, "runnerPodTemplate": FOREIGN_INIT}


def controller(kind, ready=1, *arguments):
    name = {"argocd": "argocd-terraform-controller", "flux": "tofu-controller"}[kind]
    labels = {"app.kubernetes.io/name": name}
    pod = {"containers": [{"name": "manager", "image": f"registry.example.com/{name}:v1", "args": arguments}]}
    return DEPLOYMENTS, {
        "metadata": {"name": name, "namespace": "system", "labels": labels},
        "spec": {"selector": {"matchLabels": labels}, "template": {"spec": pod}},
        "status": {"readyReplicas": ready},
    }


def pod_event(reason, message):
    return EVENTS, event(reason, message, about="Pod/db-tf-runner")


def with_tls_label(pod):
    labels = dict.fromkeys(
        ("infra.argocd.io/tls-secret-name", "tf.weave.works/tls-secret-name"), "terraform-runner.tls-1"
    )
    return pod | {"metadata": pod["metadata"] | {"labels": pod["metadata"]["labels"] | labels}}


# The object, what surrounds it besides a working controller, and the cause that must come first.
SILENT = {
    "no ServiceAccount": (terraform(STARTING), [], "runner-service-account-missing"),
    "no ServiceAccount after an approval": (
        terraform(STARTING, spec={"approvePlan": "auto"}, status=WAITING),
        [],
        "runner-service-account-missing",
    ),
    "no RoleBinding": (terraform(STARTING), [ACCOUNT], "runner-rolebinding-missing"),
    "no room": (terraform(STARTING), [ACCOUNT, BINDING, FULL_QUOTA], "runner-quota-exhausted"),
    "a pending Pod": (
        terraform(STARTING),
        [(PODS, runner(state={"waiting": {}}, phase="Pending", conditions=[UNSCHEDULABLE]))],
        "runner-unschedulable",
    ),
    "an unpullable image": (
        terraform(STARTING),
        [(PODS, runner(state={"waiting": {"reason": "ImagePullBackOff"}}, phase="Pending"))],
        "image-pull-failed",
    ),
    "a hang at Initializing": (
        terraform(progressing("Initializing")),
        [(PODS, runner())],
        "runner-unreachable",
    ),
    "a runner that exits without its binding": (
        terraform(NOT_READY),
        [ACCOUNT, (PODS, runner(state=CRASHED, phase="Failed"))],
        "runner-rolebinding-missing",
    ),
    "stale TLS": (
        terraform(NOT_READY),
        [ACCOUNT, BINDING, (PODS, with_tls_label(runner(state=CRASHED, phase="Failed")))],
        "runner-tls-stale",
    ),
    "a deleted Pod that was never scheduled": (
        terraform(NOT_READY),
        [pod_event("FailedScheduling", "0/3 nodes are available: 3 Insufficient memory.")],
        "runner-unschedulable",
    ),
    "a deleted Pod that never had its image": (
        terraform(NOT_READY),
        [pod_event("Failed", 'Failed to pull image "registry.example.com/runner:v9": not found')],
        "image-pull-failed",
    ),
    "a deleted Pod that had no binding": (terraform(NOT_READY), [ACCOUNT], "runner-rolebinding-missing"),
    "a deleted Pod that left no trace": (terraform(NOT_READY), [], "runner-unreachable"),
    "a rejected Pod": (
        terraform(
            failing(
                'pods "db-tf-runner" is forbidden: violates PodSecurity "restricted:latest": privileged',
                "RunnerConnectionFailed",
            )
        ),
        [],
        "pod-security-rejected",
    ),
    "an unreadable identity token": (
        terraform(
            failing(
                terraform_error(
                    "open /var/run/secrets/eks.amazonaws.com/serviceaccount/token: permission denied"
                )
            ),
            spec=WITH_FOREIGN_INIT,
        ),
        [],
        "workload-identity-unreadable",
    ),
    "a large source": (
        terraform(
            failing(
                "unable to upload source: trying to send message larger than max (9 vs. 4)",
                "SourceFetchFailed",
            )
        ),
        [],
        "source-too-large",
    ),
    "a retry limit that erased the error": (
        terraform(STARTING, OUT_OF_RETRIES),
        [(EVENTS, event("ReconciliationFailed", EXPIRED))],
        "credentials-expired",
    ),
    "a retry limit and nothing else": (terraform(STARTING, OUT_OF_RETRIES), [], "retry-limit-reached"),
    "a failed apply that reads as drift": (
        terraform(
            failing("Plan: 1 to add, 0 to change, 0 to destroy.\n", "DriftDetected"),
            condition("Apply", False, "TFExecApplyFailed", EXPIRED),
            status=SETTLED,
        ),
        [],
        "credentials-expired",
    ),
    "a real error amid a poor set-up": (terraform(failing(EXPIRED)), [FULL_QUOTA], "credentials-expired"),
}


async def failures(scene):
    await scene.bench.fleet.load()
    return [check for check in await scene.bench.doctor() if check.ok is False]


async def problems(scene):
    return {check.cause for check in await failures(scene)}


async def unchecked(scene):
    return "\n".join(check.text for check in await scene.bench.doctor() if check.ok is None)
