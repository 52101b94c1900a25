"""The fields of a Flux `Terraform` object, its stored plans and its webhooks."""

from tftui.diagnosis.match.cause import Remedy, Tip
from tftui.diagnosis.rules.controller_phrases import PLANNER, RUNNER_ANSWERS

_NAME_AS_HOSTNAME = '-runner" is invalid: spec.hostname | -runner" is invalid: [spec.hostname'

REMEDIES = (
    Remedy(
        "source-fetch-failed",
        "failed to verify artifact",
        "What was downloaded is not what source-controller announced. Once, that is a new revision "
        "arriving. If it lasts, a proxy or a mesh answers in its place: add .cluster.local to the "
        "controller's NO_PROXY.",
        unless="doesn't match advertised ''",
    ),
    Remedy(
        "state-too-large",
        "message larger than max | grpc message exceeds maximum size",
        "The runner's answer is over the gRPC limit: raise --runner-grpc-max-message-size (the chart's "
        "runner.grpc.maxMessageSize, in MiB). If the message still names the old limit, upgrade the "
        "controller.",
        within=RUNNER_ANSWERS,
        unless="grpcprovider",
    ),
    Remedy(
        "controller-error",
        "pull requests: not found | merge requests: not found | requests: 404",
        "The Git host does not say why. Check the source's URL, and that the planner's token can see the "
        "repository. If both are right, upgrade the controller: older ones ask the wrong API address for a "
        "GitHub App, where a token works.",
    ),
    Remedy(
        "runner-image-wrong",
        "none of the specified binaries were found",
        "The runner's image has neither tofu nor terraform on its PATH: use tf-runner at the controller's "
        "version, or add one to the custom image.",
    ),
    Remedy(
        "object-spec-invalid",
        "error generating vars for tf: * template:",
        "spec.values is read as a Go template with the delimiters ${{ and }}: correct the expression that "
        "the message names.",
    ),
    Remedy(
        "object-spec-invalid",
        "secret key to end with .tfrc | expect the secret to contain 1 data",
        "The Secret in spec.cliConfigSecretRef must have exactly one key, and its name must end in .tfrc.",
    ),
    Remedy(
        "object-spec-invalid",
        "unknown file mapping location",
        "Set each location in spec.fileMappings to home or workspace.",
    ),
    Remedy(
        "object-spec-invalid",
        "invalid rename pattern",
        "Write each of varsKeys in spec.varsFrom as `key` or `key:variable`.",
    ),
    Remedy(
        "object-spec-invalid",
        "invalid output mapping format | output mapping cannot be empty",
        "Write each of spec.writeOutputsToSecret.outputs as `output` or `output:key`.",
    ),
    Remedy(
        "object-spec-invalid",
        """
        error generating var file: *failed to encode key | error generating var file: *template:
        error generating var file: *unsupported type
        """,
        "Correct that entry of spec.vars or spec.values. Each must be valid JSON, and spec.values is read "
        "as a template.",
    ),
    Remedy(
        "object-spec-invalid",
        "invalid address for tcp health check | invalid url for http health check",
        "In spec.healthChecks, a tcp check takes `address: host:port` with no scheme, and an http check a "
        "whole `url`. Check the outputs that it is made from.",
    ),
    Remedy(
        "object-spec-invalid",
        "<source `*` kind '*' not supported",
        "Set spec.sourceRef.kind to GitRepository, OCIRepository or Bucket.",
    ),
    Remedy(
        "object-spec-invalid",
        """
        -runner" is invalid: spec | -runner" is invalid: [spec | -runner" is forbidden: no priorityclass
        -runner" is forbidden: pod rejected: runtimeclass
        """,
        "The runner Pod is made from the object's Pod template (spec.runnerPodTemplate): correct there "
        "what the message names.",
        unless=_NAME_AS_HOSTNAME,
    ),
    Remedy(
        "object-name-invalid",
        _NAME_AS_HOSTNAME,
        "The object's name is the runner Pod's hostname, which takes no dots and at most 63 characters: give "
        "the object such a name. If it has state, first turn off destroyResourcesOnDeletion, and point the "
        "new object's backend at that state.",
    ),
    Remedy(
        "no-progress",
        "timed out waiting for the condition | context deadline exceeded$",
        "Only tfctl gave up waiting: the controller has not finished what was asked. Read the object's Ready "
        "condition and the controller's log. If they show no run and no error, upgrade the controller.",
        within="[after tfctl]",
        unless='helm | resource " | rpc error',
    ),
    Remedy(
        "object-spec-invalid",
        "is invalid: data[",
        "A Secret's keys may have only letters, digits, `-`, `_` and `.`: rename the output or token that "
        "becomes this key.",
        unless="^error: ",
    ),
    Remedy(
        "reference-missing",
        'cannot process cli config: *secret "{reference}" not found',
        "Create the Secret {reference}, or correct spec.cliConfigSecretRef.",
    ),
    Remedy(
        "reference-missing",
        'file mappings*secret "{reference}" not found',
        "Create the Secret {reference} in the object's namespace, or correct spec.fileMappings.",
    ),
    Tip(
        "reference-missing",
        "output not found: {reference}",
        "The root module has no output {reference}: declare it, or correct "
        "spec.writeOutputsToSecret.outputs.",
    ),
    Remedy(
        "saved-plan-stale",
        """
        failed to decode plan for resources | missing chunk * for terraform | missing plan id annotation
        missing key tfplan | missing plan workspace label | invalid chunk index annotation
        """,
        "The stored plan is damaged, or is from another release of the controller. Plan again, and review "
        "the new plan. The state is not affected.",
    ),
    Remedy(
        "backend-misconfigured",
        'tfplan: no such file | failed to load "tfplan" as a plan file',
        "There is no plan file. That is so when spec.backendConfig.disable or spec.cloud is set: give the "
        "backend in spec.backendConfig.customConfiguration instead. Otherwise plan again.",
    ),
    Remedy(
        "webhook-rejected",
        """
        failed to send webhook | failed to decode webhook reply | failed to parse webhook
        failed to execute webhook
        """,
        "The webhook gave no verdict. Check its url, testExpression and errorMessageTemplate in "
        "spec.webhooks, and that the controller can reach it and gets JSON back.",
    ),
    Remedy(
        "webhook-rejected",
        "failed to load webhook tls certificate | open /etc/certs/*/ca.crt",
        "Mount ca.crt, tls.crt and tls.key for the webhook in the controller's Pod, under /etc/certs/ and "
        "its host name.",
    ),
    Remedy(
        "runner-image-wrong",
        """
        code = unimplemented desc = method * not implemented | no suitable terraform cli
        unexpected version * (min:
        """,
        "Use tf-runner at the controller's version, with a current Terraform or OpenTofu in it: the "
        "chart's runner.image, or the image in the object's Pod template.",
        within="error running | infra.contrib.fluxcd.io | [kind flux] | [kind argocd]",
        unless="^error: ",
    ),
    Remedy(
        "controller-crd-mismatch",
        "unsupported plan format version | unsupported state format version",
        "The runner's Terraform is newer than the controller can read: upgrade the controller and its "
        "runner, or use the Terraform version that came with them.",
    ),
    Remedy(
        "controller-error",
        '-tf-runner" already exists',
        "The last runner Pod is still there. That passes once it has ended; if it stays, look at its "
        "finalizers and its node, and for a second controller.",
    ),
    Remedy(
        "controller-error",
        "failed to create a watch on the pod | watch channel closed",
        "The controller cannot watch its runner. If that repeats, check that it may watch Pods in the "
        "namespace: apply the RBAC of its version.",
    ),
    Remedy(
        "controller-error",
        "is invalid: status. | is invalid: [status.",
        "The API server refuses the status that the controller writes, so what you see is stale. Apply "
        "the CRDs of the controller's version, or upgrade both. The controller's log has the run's own "
        "error.",
        unless="^error: ",
    ),
    Remedy(
        "controller-error",
        "grpc: error while marshaling: string field contains invalid utf-8",
        "The run's output has bytes that are not text, and cannot be sent to the controller. Read the "
        "runner's log, and base64-encode binary outputs and variables.",
        unless="^error: ",
    ),
    Remedy(
        "run-interrupted",
        "graceful shutdown timeout exceeded | error running *: rpc error: code = canceled",
        "The controller or the runner was stopped in mid-run: look for a restart, a rollout or a node "
        "drain. An apply that was cut short can leave a state lock.",
        unless="^error: ",
    ),
    Remedy(
        "controller-down",
        "^unknown flag: {flag} | ^flag provided but not defined: {flag}",
        "The controller's image does not know {flag}: use the chart or manifests and the image of one "
        "version.",
        unless="^error: | provisioner | runner: | tf-runner | [kind flux] | [kind argocd]",
    ),
    Remedy(
        "helm-chart-unavailable",
        "chart pull error | could not locate a version matching",
        "Check the chart's name, version and repository. The controller's own chart is now called "
        "tofu-controller.",
        unless="^error: ",
    ),
    Remedy(
        "cloud-value-rejected",
        "helm install failed for release *template: | helm upgrade failed for release *template:",
        "The chart cannot be rendered: check its values with `helm template`, or use another version of "
        "the chart.",
    ),
    Remedy(
        "network-unreachable",
        "notification-controller.*: no such host | notification-controller.*connection refused",
        "The controller cannot send events to Flux's notification-controller: install that, or correct "
        "the chart's eventsAddress.",
    ),
    Remedy(
        "controller-crd-mismatch",
        "doesn't match advertised ''",
        "This controller is older than Flux's source API, which now gives a digest: upgrade the controller.",
    ),
    Remedy(
        "credentials-missing",
        """
        missing required option: token | secret must contain a 'token' key | provider secret has no data
        invalid githubapp | failed to create github app transport
        """,
        "Give the branch planner's Secret (branch-planner-token, unless its ConfigMap names another) a "
        "`token` key, or all the keys of a GitHub App.",
    ),
    Remedy(
        "cloud-permission-denied",
        "failed to list pull requests | failed to list merge requests | failed to add comment to",
        "The branch planner's token must be able to read this repository's pull requests, and comment on "
        "them. Check its scopes, its expiry and the source's URL: a private repository answers `Not Found`.",
        unless="rate limit | dial tcp | x509 | bad credentials | #401 | requests: not found | requests: 404",
    ),
    Tip(
        "credentials-missing",
        "bad credentials | #401",
        "Renew the token in the branch planner's Secret.",
        within=PLANNER,
    ),
    Remedy(
        "object-spec-invalid",
        """
        planner does not support source kind | failed resolving git provider | failed parsing repository url
        missing required option: hostname
        """,
        "The branch planner needs a GitRepository, with the URL of a Git host that it knows. Other hosts "
        "came with later versions: upgrade it.",
    ),
    Tip(
        "reference-missing",
        "not found",
        "The branch planner reads its ConfigMap (branch-planner) and the token's Secret from its own "
        "namespace: create them there, or correct secretName and secretNamespace.",
        within=PLANNER,
    ),
    Remedy(
        "controller-error",
        "error getting inventory",
        "The apply is over, and only listing its resources failed: turn spec.enableInventory off, or "
        "upgrade the controller.",
        unless="code = unavailable | larger than max",
    ),
    Remedy(
        "controller-error",
        "client rate limiter wait returned",
        "The controller throttles its own calls to Kubernetes: raise --kube-api-qps and --kube-api-burst, "
        "or lower --concurrent.",
        within="infra.contrib.fluxcd.io",
        unless="^error:",
    ),
    Remedy(
        "runner-cannot-write",
        "failed to untar artifact*: permission denied | failed to untar artifact*: read-only file system",
        "The runner unpacks the source in /tmp: keep a writable volume there, and the Pod template's user "
        "the same as the image's (65532).",
    ),
    Remedy(
        "runner-image-wrong",
        """
        newterraform: *cannot unmarshal | exec: "terraform": executable file not found
        exec: "tofu": executable file not found
        """,
        "Use tf-runner at the controller's version, or rebuild the custom image on it. Newer images have "
        "tofu and no terraform, so an older controller cannot use them.",
        within="infra.contrib.fluxcd.io | [kind flux] | rpc error",
        unless="^error:",
    ),
    Remedy(
        "configuration-invalid",
        "template: main.tf.tpl",
        "main.tf.tpl is rendered with spec.values: correct the template, or the values that it uses.",
    ),
    Remedy(
        "outputs-not-written",
        "desc = unsupported type: | desc = map key must be string",
        "The controller cannot store an output of this type: jsonencode it, leave it out of "
        "writeOutputsToSecret.outputs, or upgrade the controller.",
    ),
    Tip(
        "kube-rbac-forbidden",
        "cannot set blockownerdeletion",
        "This cluster checks owner references: allow `update` on the owner's `finalizers` subresource, such "
        "as terraforms/finalizers.",
    ),
    Tip(
        "source-fetch-failed",
        "aws-primitive-modules | aws-package",
        "That is the chart's optional AWS package: set awsPackage.install: false if you do not use it.",
    ),
    Tip(
        "break-glass",
        "is not allowed",
        "To use it, start the controller with --allow-break-the-glass (the chart's allowBreakTheGlass).",
    ),
    Tip(
        "saved-plan-stale",
        """
        name in the secret are not matched | does not match secret | error getting plan secret
        no plan secret
        """,
        "The controller has lost track of its stored plan. If that comes back after a new plan, upgrade the "
        "controller, and see that no second one runs.",
    ),
    Remedy(
        "no-progress",
        "timed out waiting for the condition | context deadline exceeded",
        "tfctl gave up waiting for a new plan, which may only be slow, or have no changes: look at the "
        "object's status. If it never plans, upgrade tfctl and the controller.",
        within="tfctl replan",
    ),
    Remedy(
        "cloud-resource-missing",
        "resource * not found",
        "tfctl looks in flux-system: give the object's namespace with -n.",
        within="tfctl show | tfctl get | tfctl replan | tfctl approve",
    ),
    Remedy(
        "object-spec-invalid",
        "no readable plan available",
        "Set spec.storeReadablePlan to human or json, and plan again.",
    ),
    Remedy(
        "dependency-not-ready",
        "[terraform/{dependency} status:",
        "The Kustomization only waits for the Terraform object {dependency}, whose own status has the "
        "reason. | The Kustomization only waits for a Terraform object, whose own status has the reason.",
    ),
    Tip(
        "resource-already-exists",
        "already | duplicate",
        "By default the state is the Secret tfstate-WORKSPACE-NAME beside the object. A new name, "
        "namespace, workspace or cluster starts an empty one, and so can changed labels on an older "
        "controller.",
        within="[kind flux]",
    ),
    Tip(
        "cloud-resource-missing",
        'deployments.apps "tf-controller" not found',
        "An older tfctl looks for the controller under its old name: upgrade tfctl, and give the "
        "controller's namespace with -n.",
    ),
    Remedy(
        "object-spec-invalid",
        "url schemas are not allowed",
        "A tcp health check takes `address: host:port`, with no scheme.",
    ),
    Remedy(
        "helm-chart-unavailable",
        'failed to fetch *weaveworks.github.io | weaveworks.github.io/tf-controller" is not a valid chart',
        "That repository is gone. The chart is now tofu-controller, at "
        "https://flux-iac.github.io/tofu-controller.",
    ),
    Remedy(
        "backend-misconfigured",
        "secret_suffix must not end with",
        "The state's suffix is the object's name, and Terraform takes no suffix that ends in a dash and a "
        "number: set spec.backendConfig.secretSuffix. If it has a state already, copy that to the new name "
        "first.",
    ),
    Tip(
        "object-name-invalid",
        'secret "tfplan- | configmap "tfplan-',
        "The stored plan's labels hold the object's name and workspace: upgrade the controller, which "
        "shortens them from 0.16.2.",
    ),
    Tip(
        "object-name-invalid",
        "unable to parse requirement",
        "Before 0.16.5 the controller puts the object's own labels on the state: upgrade it, or correct "
        "that label. For tfstateSecretSuffix, set a shorter spec.backendConfig.secretSuffix.",
        within="[kind flux] | infra.contrib.fluxcd.io",
    ),
    Tip(
        "runner-tls-stale",
        "first record does not look like a tls handshake",
        "Something between them answers in plain text, as a mesh's sidecar or a proxy does: leave port "
        "30000 out of the mesh, and put the Pod addresses in NO_PROXY.",
    ),
    Tip(
        "runner-tls-stale",
        "certificate is valid for *, not",
        "The certificate is for another name than the one dialled: check the chart's clusterDomain and "
        "usePodSubdomainResolution, and that runner and controller are of one release.",
    ),
    Remedy(
        "state-too-large",
        "error writing outputs*too long",
        "The outputs do not fit in a Secret: list only those that are needed in "
        "spec.writeOutputsToSecret.outputs.",
    ),
    Tip(
        "pod-security-rejected",
        "security context constraint",
        "On OpenShift, let the ServiceAccount use the nonroot-v2 SCC: the image runs as a fixed user.",
    ),
    Tip(
        "backend-misconfigured",
        "invalid backend configuration argument",
        "spec.backendConfigsFrom gives only arguments. Unless spec.backendConfig.customConfiguration names "
        "your backend, the controller puts the Kubernetes backend in its place.",
        within="[kind flux]",
    ),
    Tip(
        "backend-misconfigured",
        "selected workspace * does not exist",
        "Name the workspace in spec.workspace, which creates it, and not in TF_WORKSPACE or a committed "
        ".terraform folder.",
        within="[kind flux]",
    ),
    Remedy(
        "credentials-missing",
        "azure-identity-token: no such file | eks.amazonaws.com/serviceaccount/token: no such file",
        "The workload identity token is not mounted. On Azure, give the Pod the label "
        'azure.workload.identity/use: "true"; on EKS, annotate its ServiceAccount with the role.',
    ),
    Tip(
        "credentials-missing",
        "identity not found | mic pod logs | managedidentityauthorizer",
        'For Azure workload identity, put the label azure.workload.identity/use: "true" in '
        "spec.runnerPodTemplate, and set ARM_USE_OIDC, ARM_CLIENT_ID and ARM_OIDC_TOKEN_FILE_PATH in place "
        "of ARM_USE_MSI.",
        within="[kind flux]",
    ),
    Tip(
        "reference-missing",
        "error generating var file",
        "It is named in spec.varsFrom or spec.readInputsFromSecrets, and must be in the object's namespace. "
        "If another object writes it, list that in spec.dependsOn.",
    ),
    Tip(
        "configuration-invalid",
        "backend_override.",
        "The controller writes that file from spec.backendConfig.customConfiguration, inside a terraform "
        "block of its own: give only the `backend` block there, with valid arguments.",
    ),
    Tip(
        "controller-install-failed",
        "field is immutable",
        "This chart gives the Deployment another selector. When no apply runs, recreate that Deployment "
        "alone. Do not uninstall the release: that can take the CRDs and every object, and destroy what "
        "they manage.",
    ),
)
