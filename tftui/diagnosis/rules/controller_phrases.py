"""What controllers and wrappers say that names no cause, but that diagnosis must understand."""

from tftui.diagnosis.rules.hcp import OPERATOR_ITSELF

PASS_SUCCEEDED = (
    r"Applied successfully|Plan no changes|No drift\b"
    r"|.{0,80}?(?:successfully reconcilied (?:agent pool|workspace|module|project)$"
    r"|[Rr]econciliation completed)"
)
OPERATOR_SUCCEEDED = "successfully reconcilied | successfully requested"
_CROSSPLANE_STEP = (
    r"\b(?:(?:connect|observe|create|update|delete) failed: cannot "
    r"|cannot [\w .()]{1,30}? (?:Terraform|tofu) (?:configuration|workspace|module)\b)"
)
# What goes before a controller's error: a word to look for, its form, whose it is, and if it proves failure.
FAILED_STEPS = (
    ("cannot ", _CROSSPLANE_STEP, "[kind crossplane]", True),
    ("error running ", r"error running [A-Z]\w++: rpc error", "[kind flux]", False),
    (" requested for ", r"(?:Replan|Reconcile|Break the glass) requested for ", "[after tfctl]", False),
)
APPLIED_EVENT = "Applied successfully|Destroy applied successfully"
SUCCESS_EVENT = rf"{APPLIED_EVENT}|Planned\."
BESIDE_AN_ERROR = ("deletionTimestamp", "Deletion Timestamp", " Deleting\n", "StateLocked")
"""Marks of a pasted status that matters even where there is an error."""
LOCK_ID = r"Lock Identifier:? (\S+)"
MISSING_DEPENDENCY = r"unable to get (?:dependency )?'?([\w.-]+/[\w.-]+)'?[^\n]{0,400}?not found"
SAYS_NOTHING = (
    r"(?i)\W*+(?:(?:.{0,60}?exit(?:ed with)? (?:status|code):? \d+"
    r"|reconcil\w+ (?:failed|error|in progress)[^:]{0,60}"
    r"|unable to determine underlying exit code.*"
    r"|initializing|terraform planning|applying|not available|(?:error )?(?:running|applying) \w+)\W*+)*+"
)
# Failures that are logged below error level: Crossplane's, client-go's refused lists, relayed events,
# and Flux's missing sources.
UNDERSTATED = (
    r"\bCannot \w++ (?:external resource|to provider)|\.events\s++Warning\s"
    r"|failed to list \S++ \S++ is forbidden|type: 'Warning' reason: 'FailedCreate"
    r"|leaderelection\.go:\d++\] [Ff]ailed to renew lease"
    r"|\"Source (?:is not ready|'[^']*+' not found)"
)

FLUX_ITSELF = """
    "controller":"terraform" | "controller": "terraform" | "controller.terraform" | error terraform/
    infra.contrib.fluxcd.io | infra.argocd.io | controller="terraform"
"""
# What a runner sends back, in messages that have the same size limit as the source.
RUNNER_ANSWERS = """
    plan file | showplan | show plan | running plan | webhook payload | running output | outputs:
    getting inventory | drift detection | readable plan
"""
PLANNER = "polling-server | polling server | branch-planner | branch-based planner | pull requests:"
CROSSPLANE = "[kind crossplane | tf.upbound.io | tf.m.upbound.io | opentofu.upbound.io | tf.crossplane.io"
CONTROLLER_ITSELF = f"""
    {FLUX_ITSELF} {PLANNER} | {CROSSPLANE} {OPERATOR_ITSELF}
    "logger":"setup" | "logger":"runner.terraform" | "logger":"cert-rotation"
"""
# A controller passes on what Terraform said.
RELAYED = "terraform configuration: | tofu configuration: | error running"
# It only says that a step failed, and the reason is elsewhere.
NO_PLAIN_WORDS = "exit status | exit code | exited with | warning reconcile | warning autoscale"
# The controllers' charts and packages.
PRODUCTS = """
    tf-controller | tofu-controller | terraform-controller | terraform-operator | terraform-cloud-operator
    provider-terraform | provider-opentofu
"""
# Whose stack trace it is: a controller's or a runner's, or else Terraform's or a provider's.
CONTROLLER_FRAMES = """
    controller-runtime | tf-controller/ | tofu-controller/ | -operator/ | provider-terraform/
    provider-opentofu/ | terraform-controller/ | terraform-k8s/ | crossplane-runtime
    [in controller log] | observed a panic
"""
TERRAFORM_FRAMES = """
    terraform-provider- | terraform-plugin | go-plugin | plugin crashed | terraform crash | opentofu crash
    hashicorp/terraform/ | opentofu/opentofu/
"""

# Errors by their form, of a kind that healthy runs have. With -detailed-exitcode, 2 means "has changes".
HARMLESS = """
    the object has been modified; please apply | driftdetected | drift detected | exited with code 2$
    exit code 2$ | after stop sequence was engaged | occurred: exit status 2 | ^error: 0$
    ^error: apply cancelled$ | ^error: destroy cancelled$ | ^objects have changed outside
"""
# Logged as errors by healthy runs, whatever reason they go on to give.
NOISE = """
    checkpoint error: | stopping recv loop | err: early exit | would you like terragrunt to create
    error encountered while scanning stdout
"""
