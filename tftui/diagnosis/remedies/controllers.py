"""The controllers, their runners and their sources."""

from tftui.diagnosis.match.cause import Remedy, Tip
from tftui.diagnosis.rules.plain_words import GROUPED_KIND_MISSING
from tftui.diagnosis.rules.process import KILLED, OUT_OF_TIME

REMEDIES = (
    Remedy(
        "controller-error",
        "terraform-runner.tls*already exists",
        "Two reconciles raced to create this Secret, and the retry uses it: leave it in place. If this "
        "repeats, upgrade the controller.",
    ),
    Tip(
        "out-of-memory",
        "killed | 137 | memory",
        "If it ran on Terraform Enterprise, the memory limit is TFE_CAPACITY_MEMORY.",
        unless="[kind | oomkilled | pod | container | runner | rpc error | low on resource",
        last=True,
    ),
    Tip(
        "out-of-memory",
        KILLED,
        "The text shows a kill, but not its reason. If the Pod does not say OOMKilled, look for a time "
        "limit, a failed liveness probe, an eviction or a rollout.",
        unless="[in | oom | memory",
        last=True,
    ),
    Remedy(
        "run-interrupted",
        KILLED,
        "It was killed as a time limit ran out, so memory is not the likely reason: raise the time-out, "
        "probe or grace period that the text names. An apply that was cut short can leave a state lock.",
        within=OUT_OF_TIME,
    ),
    Remedy(
        "reference-missing",
        """
        ^error: terraforms.infra.*" not found | (notfound): terraforms.infra.*" not found
        ^error: *.app.terraform.io "*" not found | (notfound): *.app.terraform.io "*" not found
        (notfound): workspaces.*" not found
        """,
        "The cluster has no object of that name in that namespace: check -n and the context. Commands take "
        "the object's name, not a lock's or a plan's ID.",
    ),
    Tip(
        "reference-missing",
        GROUPED_KIND_MISSING,
        "The cluster has no such Kubernetes object: check its name, its namespace and the context. If this "
        "run or a chart makes it, wait for that with depends_on.",
        unless="terraforms.infra. | .app.terraform.io | (notfound): workspaces.",
    ),
    Tip(
        "source-fetch-failed",
        """
        terraform path not found | app path does not exist | artifact path not found
        terraform path * not found
        """,
        "The path is not in the source at this revision: check spec.path, the branch, and the source's "
        "ignore rules.",
    ),
    Tip(
        "source-fetch-failed",
        "failed to download artifact | get *source-controller*.tar.gz",
        "The controller cannot fetch the archive from source-controller: check the NetworkPolicies of its "
        "namespace, NO_PROXY and the cluster's domain. After a restart it is missing until the source "
        "reconciles.",
    ),
    Tip(
        "source-fetch-failed",
        "<source '*' not found | .source.toolkit.fluxcd.io \"*\" not found",
        "Check the kind, name and namespace in spec.sourceRef. The source must outlive the object, as its "
        "deletion needs it too.",
    ),
    Tip(
        "runner-unreachable",
        "no such host | produced zero addresses | name resolver",
        "The runner's name does not resolve. Where DNS has no Pod records (Cloud DNS), set the chart's "
        "usePodSubdomainResolution; with another domain than cluster.local, set clusterDomain.",
    ),
    Tip(
        "runner-unreachable",
        "too many colons in address",
        "The Pod has an IPv6 address: set the chart's usePodSubdomainResolution, or upgrade the controller.",
    ),
    Tip(
        "runner-unreachable",
        "pod termination | terminating runner pod",
        "The previous runner Pod does not go: look at its finalizers, its node and "
        "runnerTerminationGracePeriodSeconds.",
    ),
    Tip(
        "runner-unreachable",
        "error reading from server | transport is closing | connection reset by peer",
        "The connection was made and then lost, so the runner went away in mid-run: look for an OOM kill, an "
        "eviction or a node that was scaled down.",
    ),
    Tip(
        "runner-crashed",
        "instance id is empty | no tf instance found | terraform session mismatch",
        "The runner restarted in mid-run, or two passes share it. Look for an OOM kill or an eviction, and "
        "for a second controller; the next pass starts afresh.",
    ),
    Tip(
        "terraform-version-unsupported",
        "cannot find any of the required binaries | none of the specified binaries were found",
        "The runner's image has neither terraform nor tofu on its PATH: use the full tf-runner image, not "
        "its base.",
    ),
    Tip(
        "controller-down",
        "unknown flag: {flag} | flag provided but not defined: {flag}",
        "The controller's image does not know {flag}: use the chart or manifests and the image of one "
        "version.",
    ),
    Tip(
        "controller-down",
        "no matches for kind | could not find the requested resource | caches to sync | if kind is a crd",
        "It cannot watch one of its kinds. Apply the CRDs of its version (Helm does not upgrade them), "
        "match it to Flux's version, and check its ClusterRole.",
    ),
    Tip(
        "controller-down",
        "is forbidden",
        "Its ServiceAccount lacks the right that the message names: apply the RBAC of its version.",
    ),
    Tip(
        "controller-down",
        "oomkilled",
        "Raise the controller's memory limit: it caches every Secret and object that it watches.",
    ),
    Tip(
        "controller-down",
        "imagepullbackoff | errimagepull",
        "Correct the controller's image and tag, or give it a pull secret.",
    ),
    Tip(
        "controller-down",
        "leader election lost | failed to renew lease",
        "It lost its lease, as the API server or the controller itself was slow: check its CPU limit.",
    ),
    Tip(
        "controller-down",
        "^panic: | nil pointer dereference",
        "It panics: upgrade it, and look in the trace for the object or field that it trips over.",
    ),
    Tip(
        "no-progress",
        "the object has been modified",
        "Something else keeps writing the object, so the controller cannot save its status: find that "
        "writer in managedFields, or upgrade the controller. If it had just made a workspace, write that ID "
        "into status.workspaceID.",
    ),
    Tip(
        "runner-unreachable",
        "failed to wait for the terminating",
        "If no such Pod is left, upgrade the controller.",
    ),
    Tip(
        "backend-misconfigured",
        "backend configuration changed",
        "The working directory remembers another backend. If the state is already in the new one, init with "
        "-reconfigure (in a controller, restart its Pod); else with -migrate-state.",
    ),
    Tip(
        "backend-misconfigured",
        "failed to select workspace",
        "Check spec.workspace: with a `name` in a cloud or remote backend there is only the default "
        "workspace, and the identity must be able to list and create them.",
    ),
    Tip(
        "configuration-invalid",
        "desc = configuration is invalid",
        "This runner does not say what is invalid. Run `terraform validate` with the runner's Terraform "
        "version, which may be older than yours; a newer controller shows the error. If it is valid there, "
        "it clashes with a file that the controller adds, as a second backend block does: remove that.",
    ),
    Tip(
        "unrecognised",
        "desc = exit status 1$ | error running *: exit status 1$",
        "The controller hid Terraform's output. Read the runner's log (ENABLE_SENSITIVE_TF_LOGS=1 on the "
        "runner shows all of it, secrets too), or upgrade the controller.",
        unless="^error: ",
    ),
    Tip(
        "variable-missing",
        "no value for required variable | is not set | was required but not supplied",
        "In a controller, a value comes from spec.vars, varsFrom (see varsKeys) or tfVarsFiles, or from the "
        "workspace's variables. The runner does not take TF_VAR_ from its environment, and neither valueFrom "
        "in spec.vars nor readInputsFromSecrets sets a variable.",
        within="[kind flux] | [kind argocd] | error running plan",
    ),
    Tip(
        "source-fetch-failed",
        "failed to untar | unsupported file type",
        "The archive has a link or a path that the runner will not unpack: leave it out with the source's "
        "ignore rules.",
    ),
    Tip(
        "dependency-not-ready",
        "is not updated yet",
        "Both use one source, so it waits until the dependency has applied this revision. If that has "
        "nothing to apply and never moves on, re-plan it, or upgrade the controller.",
    ),
    Tip(
        "dependency-not-ready",
        "dependency output secret",
        "The dependency has not written its writeOutputsToSecret: see that it has outputs, and re-plan it.",
    ),
    Tip(
        "state-too-large",
        "tfplan | plan secret | recording plan",
        "This is the plan: set spec.storeReadablePlan to none, or upgrade the controller.",
    ),
    Tip(
        "cloud-resource-missing",
        "no matching * found | your query returned no results | empty result | returned 0 results",
        "A data source finds nothing: correct its filter, or make what it looks for first. It also stops a "
        "destroy: if what it read is gone for good, take it out of the code.",
        unless='resource "',
    ),
    Tip(
        "deletion-blocked",
        "please delete {dependant} to resume",
        "If {dependant} still exists, the deletion waits for it; deleting it can destroy its resources. If "
        "it is gone, only its finalizer is left, and removing that lets this object's own destroy begin.",
    ),
    Remedy(
        "configuration-invalid",
        "tfvars file's path does not exist | tfvars file's path is a directory",
        "Correct spec.tfVarsFiles: its paths start at the root of the source, not at spec.path.",
    ),
    Remedy(
        "controller-error",
        'secrets "tfplan-*" already exists | configmaps "tfplan-*" already exists',
        "A stored plan of this name is in the way: from an older release, or from another object with the "
        "same name and workspace. It is only a plan, not the state: remove it, and plan again.",
    ),
    Remedy(
        "outputs-not-written",
        'outputs secret: secrets "*" already exists',
        "Another owner has a Secret of that name: choose another name in spec.writeOutputsToSecret.",
    ),
    Remedy(
        "run-interrupted",
        "error running *: rpc error: code = deadlineexceeded",
        "The controller gave up on the runner. If the run only needs longer, raise --runner-rpc-timeout (30 "
        "minutes); an apply that was cut short can leave a state lock.",
        unless="^error: | main.tf.tpl | connections to become ready | balancer | newterraform",
    ),
    Remedy(
        "object-spec-invalid",
        """
        the terraform "*" is invalid | the workspace "*" is invalid | the module "*" is invalid
        the agentpool "*" is invalid | the providerconfig "*" is invalid | fluxcd.io "*" is invalid: spec
        upbound.io "*" is invalid: spec
        """,
        "Correct the field that the message names. If the manifest follows the manual, the installed CRD is "
        "of another release: apply that of the controller's.",
    ),
    Tip(
        "kube-kind-unknown",
        "infra.contrib.fluxcd.io | app.terraform.io | upbound.io | tf.crossplane.io",
        "Install the controller and its CRDs before its objects (in Flux, a Kustomization that dependsOn "
        "it), and give the apiVersion that the cluster serves. Helm does not upgrade CRDs.",
    ),
    Tip(
        "kube-kind-unknown",
        "toolkit.fluxcd.io",
        "That is a kind of Flux: install Flux first, and use a chart or manifest made for its version. For "
        "the chart's OCIRepository, awsPackage.install: false leaves it out.",
    ),
    Tip(
        "controller-crd-mismatch",
        "must appear in spec.versions",
        "Objects are still stored in a version that the new CRD drops. Upgrade through a release that "
        "serves both, write each object once, then take the old version out of the CRD's "
        "status.storedVersions.",
    ),
    Tip(
        "controller-crd-mismatch",
        "unknown field | field not declared in schema",
        "The installed CRD has no such field: check its spelling and indentation, or upgrade to a release "
        "that has it.",
    ),
    Tip(
        "controller-down",
        "address already in use",
        "Another process has its port, as with hostNetwork: give it other ports for metrics and health.",
    ),
    Tip(
        "controller-down",
        "i/o timeout | connection refused",
        "It cannot reach the API server, or be reached by its probes: check NetworkPolicies, NO_PROXY and "
        "the mesh's sidecar.",
        unless="liveness probe",
    ),
    Tip(
        "controller-down",
        "liveness probe failed",
        "It does not answer its probe: it exits at the start, which its log explains, or it is short of CPU.",
    ),
    Tip(
        "controller-down",
        "unable to create event recorder",
        "Correct --events-addr (the chart's eventsAddress).",
    ),
    Remedy(
        "controller-down",
        "unknown long flag",
        "This release lacks that flag: correct the args (for Crossplane, in the DeploymentRuntimeConfig), or "
        "upgrade to a release that has it.",
    ),
    Remedy(
        "controller-down",
        "exec /manager: exec format error | exec /sbin/tini: exec format error",
        "The image was built for another processor: upgrade to a release with an image for the node's "
        "architecture, or give the Pod a nodeSelector for kubernetes.io/arch.",
    ),
    Tip(
        "controller-down",
        'namespaces "{missing}" not found',
        "The controller expects the namespace {missing}: create it or install the controller there, or "
        "upgrade to a release that uses its own.",
    ),
    Tip(
        "controller-down",
        "address already in use",
        "Two listeners have one port: change the metrics or health address, or turn hostNetwork off.",
    ),
    Tip(
        "controller-install-failed",
        "retries exhausted | timed out | deadline exceeded",
        "The reason is in the HelmRelease's earlier events, or in the log of the controller's Pod if that "
        "does not get ready.",
    ),
    Tip(
        "helm-chart-unavailable",
        "weaveworks.github.io | tf-controller | tofu-controller",
        "The chart is now tofu-controller, at https://flux-iac.github.io/tofu-controller. A release "
        "candidate matches only its exact version, or a range that ends in -0.",
    ),
    Tip(
        "helm-chart-unavailable",
        "no chart version found | chart with version matching",
        "See which versions exist with `helm search repo --versions --devel`: a pre-release is chosen only "
        "by its exact version.",
    ),
    Tip(
        "image-pull-failed",
        "weaveworks/tf- | flux-iac/t",
        "The images are now ghcr.io/flux-iac/tofu-controller and tf-runner, and older tags are under "
        "ghcr.io/weaveworks: repository and tag must be of one release.",
    ),
    Tip(
        "runner-crashed",
        "multi-attach error | unable to attach or mount volumes",
        "A volume of the Pod cannot be mounted: check that it exists, and that no Pod on another node has "
        "it.",
    ),
    Tip(
        "runner-crashed",
        "oci runtime create failed | exec format error",
        "The image cannot start here: build it on tf-runner, for the node's architecture, and keep its "
        "entrypoint.",
    ),
    Tip(
        "unrecognised",
        "warning reconcile | warning autoscale",
        "The operator's events give no reason: its log has it, at level ERROR.",
    ),
    Tip(
        "pod-sandbox-failed",
        "is specified without user",
        "The Pod has runAsGroup but no runAsUser: set both. An admission policy may have added the group.",
    ),
    Tip(
        "pod-sandbox-failed",
        "no runtime for | runtimehandler",
        "The node lacks the runtime that runtimeClassName asks for: correct it, or pick nodes that have it.",
    ),
    Tip(
        "pod-sandbox-failed",
        "network | <cni | ip address",
        "The node cannot give the Pod a network: look at its CNI, and for a subnet with no free address.",
    ),
    Tip(
        "kube-rbac-forbidden",
        """
        user "system:serviceaccount:*-controller" | user "system:serviceaccount:*-operator"
        user "system:serviceaccount:*-planner"
        """,
        "That is the controller's own ServiceAccount: apply the RBAC of its version, or upgrade its chart. "
        "If it has roles in only some namespaces, have it watch only those.",
    ),
    Tip(
        "runner-crashed",
        "tfc-agent | agents-of-",
        "An agent exits if its token or address is wrong, and after every run with TFC_AGENT_SINGLE, which "
        "suits a Job and not a Deployment.",
        unless="createcontainerconfigerror",
    ),
    Tip(
        "runner-crashed",
        "couldn't find key * in secret *-agent-pool",
        "The operator never restores a token that its Secret has lost. Rename that entry in spec.agentTokens "
        "to get a new token.",
    ),
    Tip("controller-down", "xpkg.", "The package is not healthy: its ProviderRevision and its Pod say why."),
    Tip(
        "controller-install-failed",
        'namespaces "*" not found',
        "Create that namespace first, or take it out of the chart's values "
        "(runner.serviceAccount.allowedNamespaces, or the watched namespaces).",
    ),
    Tip(
        "runner-crashed",
        "createcontainerconfigerror",
        "The container cannot be set up: a Secret, ConfigMap or key in its env or envFrom is missing, or "
        "runAsNonRoot meets an image that runs as root. The Pod's events say which.",
    ),
    Remedy(
        "controller-crd-mismatch",
        "validationerror(terraform.spec | validationerror(workspace.spec | validationerror(agentpool.spec",
        "The manifest does not fit the installed CRD: check that field's spelling and indentation, or apply "
        "the CRDs of a release that has it.",
    ),
    Remedy(
        "controller-crd-mismatch",
        "conversion webhook for app.terraform.io | conversion webhook for infra.contrib.fluxcd.io",
        "The CRD sends an old API version to a webhook that does not answer: apply the CRDs of the installed "
        "release, and write the object in the version that they store.",
    ),
    Remedy(
        "controller-crd-mismatch",
        """
        doesn't have a resource type "terraform" | doesn't have a resource type "terraforms"
        doesn't have a resource type "tf"
        """,
        "This cluster has no Terraform CRD: check the context, or install the controller with its CRDs.",
    ),
    Tip(
        "controller-down",
        "problem running manager: | unable to start manager: | cannot start controller manager:",
        "It stops at start-up, for the reason that ends the message: put that right. If no setting of yours "
        "leads to it, upgrade the controller.",
        unless="leader election lost",
    ),
)
