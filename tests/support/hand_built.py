"""Terraform objects and their surroundings, written out by hand as the controllers leave them."""

import base64
import gzip
import hashlib
import json
from datetime import UTC, datetime, timedelta

from tests.support.crds import ARGOCD_TERRAFORMS, FLUX_TERRAFORMS
from tftui.text.times import format_time

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)
NAMESPACE = "team"
REVISION = "main@sha1:0123456789abcdef0123456789abcdef01234567"
PLAN_ID = "plan-main-0123456789"
LOCK_ID = "6f1c2a9e-1111-4222-8333-444455556666"
RESOURCES = {"argocd": ARGOCD_TERRAFORMS, "flux": FLUX_TERRAFORMS}
FINALIZERS = {"argocd": "finalizers.infra.argocd.io", "flux": "finalizers.tf.contrib.fluxcd.io"}
DEPENDANT_FINALIZERS = {"argocd": "dependency.infra.argocd.io/", "flux": "tf.dependency.of."}
REQUESTS = {"argocd": "infra.argocd.io/reconcile", "flux": "reconcile.fluxcd.io/requestedAt"}


def ago(minutes):
    return format_time(NOW - timedelta(minutes=minutes))


def condition(type_, status, reason, message="", minutes=10):
    return {
        "type": type_,
        "status": str(status),
        "reason": reason,
        "message": message,
        "lastTransitionTime": ago(minutes),
    }


def failing(error, reason="TFExecPlanFailed"):
    return condition("Ready", False, reason, error)


def progressing(stage):
    return condition("Ready", "Unknown", "Progressing", stage)


def terraform_error(text):
    return f"error running plan: rpc error: code = Internal desc = exit status 1\n\nError: {text}\n"


def lock_error(who="runner@db-tf-runner"):
    return (
        "error running plan: rpc error: code = Internal desc = error acquiring the state lock: Lock Info:\n"
        f"  ID:        {LOCK_ID}\n  Path:      \n  Operation: OperationTypeApply\n  Who:       {who}\n"
        "  Version:   1.9.8\n  Created:   2026-03-02 11:30:00 +0000 UTC\n"
    )


HEALTHY = condition("Ready", True, "NoDrift", f"No drift: {REVISION}")
PLANNED = condition("Ready", "Unknown", "TerraformPlannedWithChanges", "Plan generated")
LOCK_HELD = condition("StateLocked", True, "LockHeld", f"Terraform Locked with Lock Identifier: {LOCK_ID}")
OUT_OF_RETRIES = condition(
    "Stalled", True, "RetryLimitReached", "Resource reached maximum number of retries."
)
SETTLED = {"lastAttemptedRevision": REVISION, "lastPlannedRevision": REVISION, "lastPlanAt": ago(20)}
WAITING = SETTLED | {"plan": {"pending": PLAN_ID}, "lastPlannedGeneration": 1}
LOCKED = SETTLED | {"lock": {"pending": LOCK_ID}}


def terraform(*conditions, name="db", spec=None, status=None, **metadata):
    status = (status or {}) | ({"conditions": list(conditions)} if conditions else {})
    metadata = {"name": name, "namespace": NAMESPACE, "uid": f"uid-{name}"} | metadata
    return {"metadata": metadata, "spec": {"interval": "1h"} | (spec or {}), "status": status}


def runner(name="db-tf-runner", state=None, minutes=60, namespace=NAMESPACE, owner="uid-db", **status):
    container = {"name": "tf-runner", "state": state or {"running": {}}}
    return {
        "metadata": {
            "name": name,
            "namespace": namespace,
            "labels": {"app.kubernetes.io/name": "tf-runner"},
            "ownerReferences": [{"uid": owner}] if owner else [],
        },
        "spec": {"containers": [{"name": "tf-runner", "image": "registry.example.com/runner:v1"}]},
        "status": {"phase": "Running", "startTime": ago(minutes), "containerStatuses": [container]} | status,
    }


def lease(who="runner@db-tf-runner", lock_id=LOCK_ID, name="lock-tfstate-default-db"):
    info = {"ID": lock_id, "Operation": "OperationTypeApply", "Who": who, "Created": ago(30)}
    annotations = {"app.terraform.io/lock-info": json.dumps(info)} if lock_id else {}
    metadata = {"name": name, "namespace": NAMESPACE, "annotations": annotations}
    return {"metadata": metadata, "spec": {"holderIdentity": lock_id or None}}


def event(reason, message, *, about="Terraform/db", minutes=11, warning=True):
    kind, name = about.split("/")
    return {
        "metadata": {"name": f"{name}.{reason}.{minutes}", "namespace": NAMESPACE},
        "involvedObject": {"kind": kind, "name": name, "namespace": NAMESPACE, "uid": f"uid-{name}"},
        "type": "Warning" if warning else "Normal",
        "reason": reason,
        "message": message,
        "lastTimestamp": ago(minutes),
    }


def stored_plan(kind, form, content, *, name="db", chunk_size=1 << 20, labelled=True, **changes):
    """The Secrets, or for `human` the ConfigMaps, that hold one form of a plan."""
    group = RESOURCES[kind].group
    full_name = name + {"human": "-readable" if kind == "argocd" else "", "json": ".json"}.get(form, "")
    short = f"{full_name[:46]}-{hashlib.sha256(full_name.encode()).hexdigest()[:16]}"
    labels = {
        f"{group}/plan-name": full_name if len(full_name) <= 63 else short,
        f"{group}/plan-workspace": "default",
    }
    payload = content.encode() if form == "human" else gzip.compress(content)
    parts = [payload[start : start + chunk_size] for start in range(0, len(payload), chunk_size)]
    chunked = len(parts) > 1
    return [
        {
            "metadata": {
                "name": f"tfplan-default-{full_name}" + f"-{index}" * chunked,
                "namespace": NAMESPACE,
                "creationTimestamp": ago(changes.get("minutes", 20)),
                "labels": labels if labelled else {},
                "annotations": {"savedPlan": changes.get("plan_id", PLAN_ID)}
                | ({f"{group}/plan-chunk": str(index)} if chunked else {}),
                "ownerReferences": [{"uid": changes.get("owner", f"uid-{name}")}],
            },
            "data": {"tfplan": part.decode() if form == "human" else base64.b64encode(part).decode()},
        }
        for index, part in enumerate(parts)
    ]


def managed_by(manager, *path):
    """`managedFields` in which `manager` owns one field."""
    fields = {}
    for key in reversed(path):
        fields = {f"f:{key}": fields}
    return [{"manager": manager, "operation": "Apply", "fieldsV1": fields}]
