"""An object's settings and results, in words."""

from tftui.controllers.adapter import Detail
from tftui.controllers.runner_based.locks import state_suffix
from tftui.controllers.runner_based.sources import source_name
from tftui.controllers.runner_based.terraform_object import TerraformObject
from tftui.errors import RefusedError
from tftui.kube.cluster import Document, Identity
from tftui.kube.documents import dig
from tftui.text.quoting import hcl_string, shell_word
from tftui.text.safe import one_line


def details(obj: TerraformObject, masked: Document) -> list[Detail]:
    spec, status = dig(masked, "spec", default={}), dig(masked, "status", default={})
    inventory = [
        f"{entry.get('t', '')}.{entry.get('n', '')}  {entry.get('id', '')}"
        for entry in dig(status, "inventory", "entries", default=[])
    ]
    rows = {
        "Source": source_name(obj) or _inline_source(spec),
        "Path": spec.get("path"),
        "Backend": _backend(obj),
        "Workspace": obj.workspace,
        "Approval": _approval_mode(obj),
        "Interval": spec.get("interval"),
        "Binary": status.get("binary"),
        "Attempted": status.get("lastAttemptedRevision"),
        "Planned": " at ".join(filter(None, (status.get("lastPlannedRevision"), status.get("lastPlanAt")))),
        "Applied": status.get("lastAppliedRevision"),
        "Pending plan": obj.pending,
        "Failures": status.get("reconciliationFailures"),
        "Depends on": ", ".join(map(str, obj.dependencies)),
        "Needed by": ", ".join(obj.dependant_names),
        "Outputs": ", ".join(status.get("availableOutputs") or ()),
        "Inventory": "\n".join(inventory),
    }
    return [(label, str(value)) for label, value in rows.items() if value]


def _inline_source(spec: Document) -> str:
    source = dig(spec, "source", "git") or dig(spec, "source", "oci", default={})
    refs = [f"{kind} {value}" for kind, value in dig(source, "ref", default={}).items()]
    return ", ".join(filter(None, (source.get("url"), *refs)))


def _backend(obj: TerraformObject) -> str:
    if suffix := state_suffix(obj):
        return f"kubernetes, Secret tfstate-{obj.workspace}-{suffix}"
    if organization := dig(obj.document, "spec", "cloud", "organization"):
        return f"cloud, organization {organization}"
    custom = dig(obj.document, "spec", "backendConfig", "customConfiguration", default="")
    words = custom.split('"')
    named = len(words) > 2 and words[0].strip() == "backend" and words[1].isalnum()
    if custom:
        return f"{words[1]} (custom configuration)" if named else "custom configuration"
    return "as the source configures it"


def _approval_mode(obj: TerraformObject) -> str:
    if obj.automatic:
        return f"automatic ({obj.automatic})"
    if obj.spec.plan_only:
        return "plan only, never applied"
    if obj.spec.approve_plan == "disable":
        return "drift checks only"
    return f"manual; approvePlan holds {obj.approval_id}" if obj.approval_id else "manual"


def state_by_hand(obj: TerraformObject, identity: Identity) -> str:
    suffix = state_suffix(obj)
    if suffix is None:
        raise RefusedError(f"The state of {obj.ref} is not in this cluster: its backend is {_backend(obj)}")
    path = one_line(dig(obj.document, "spec", "path") or "the root")
    return f"""\
# 1. Check out {one_line(obj.revision) or "the source"}, and save this as backend_override.tf in {path}:
terraform {{
  backend "kubernetes" {{
    secret_suffix     = {hcl_string(suffix)}
    namespace         = {hcl_string(obj.ref.namespace)}
    in_cluster_config = false
    config_path       = "~/.kube/config"
    config_context    = {hcl_string(identity.context)}
  }}
}}
# 2. Use the version that the runner uses: a newer one can write a state that it cannot read.
#      terraform init
#      terraform workspace select {shell_word(obj.workspace)}
#      terraform state pull > backup.tfstate
# 3. Run your `terraform state` or `terraform import` commands.
# 4. Delete backend_override.tf, then:
#      tftui resume {shell_word(str(obj.ref))}
"""
