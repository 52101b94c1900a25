"""The steps of a pass in Crossplane's providers, where they fail before or around Terraform."""

from tftui.diagnosis.match.cause import Remedy, Tip
from tftui.diagnosis.rules.controller_phrases import CROSSPLANE
from tftui.diagnosis.rules.process import KILLED
from tftui.terraform.packed_errors import SAID_NOTHING

_UNREACHABLE = "failed to connect to | could not resolve host | timed out | i/o timeout | no such host"
_LEFT_OVER = "is not an empty directory | fatal: not a git repository | .lock': file exists"
_NO_SUCH_REF = "pathspec * did not match | remote branch * not found | invalid ref"
_NO_SUCH_FOLDER = 'subdir "*" not found'
_NO_SSH = "no user exists | host key verification failed | permission denied (publickey) | cannot run ssh"
_NO_GIT = "git must be available"
_READ_AS_A_PATH = "source path error"

REMEDIES = (
    Remedy(
        "credentials-missing",
        "cannot get credentials: ",
        "Create the Secret and the key that spec.credentials of the provider configuration names.",
        unless="no extraction handler",
    ),
    Remedy(
        "reference-missing",
        "cannot resolve variables: | cannot get tfvars: ",
        "Create the Secret or ConfigMap, with the key, that env or varFiles in spec.forProvider names.",
    ),
    Remedy(
        "module-download-failed",
        _UNREACHABLE,
        "The provider's Pod cannot reach that host: check the name, and the network's policies, firewall "
        "and proxy.",
        within="cannot get remote",
    ),
    Remedy(
        "module-download-failed",
        "cannot get remote terraform module | cannot get remote tofu module | cannot get flux artefact",
        "Check spec.forProvider.module. A private repository needs credentials named .git-credentials "
        "in the provider configuration. Code that is written out there needs source: Inline.",
        unless=f"""
        is not ready | {_LEFT_OVER} | {_UNREACHABLE} | {_NO_SUCH_REF} | {_NO_SUCH_FOLDER} | {_NO_GIT}
        {_NO_SSH} | {_READ_AS_A_PATH}
        """,
    ),
    Remedy(
        "run-interrupted",
        KILLED,
        "This early provider kills Terraform when a pass reaches its --timeout: raise that. If the Pod shows "
        "OOMKilled, raise its memory limit instead.",
        within="tf.crossplane.io",
    ),
    Remedy(
        "module-download-failed",
        _LEFT_OVER,
        "The provider's copy of the module is left over from an earlier pass. Upgrade the provider, or "
        "restart it once the state is in a backend and no apply runs.",
        within="cannot get remote",
    ),
    Remedy(
        "run-interrupted",
        "shutdown while running * command: context deadline exceeded | "
        "terraform configuration: context deadline exceeded | tofu configuration: context deadline exceeded",
        "The pass hit the provider's --timeout, 20m by default: raise it in the DeploymentRuntimeConfig. "
        "An apply that was killed leaves its lock, and may have made resources that are not in the state.",
    ),
    Remedy(
        "out-of-memory",
        SAID_NOTHING,
        "Most likely Terraform was killed for using too much memory. Raise the provider's limit in its "
        "DeploymentRuntimeConfig, or lower --max-reconcile-rate.",
    ),
    Remedy(
        "object-spec-invalid",
        "invalid module format for flux source",
        "With source: Flux, write spec.forProvider.module as `GitRepository::namespace/name`.",
    ),
    Remedy(
        "object-spec-invalid",
        "cannot get tfvars from var map",
        "Make spec.forProvider.varmap a map of variable names to values.",
    ),
    Remedy(
        "object-spec-invalid",
        "cannot initialize * configuration: chdir",
        "Correct spec.forProvider.entrypoint: the module has no such folder.",
    ),
    Remedy(
        "object-spec-invalid",
        "cannot write * credentials: open",
        "Give a plain file name in spec.credentials of the provider configuration: its folder must exist.",
    ),
    Remedy(
        "source-fetch-failed",
        "artefact for '*' * is not ready",
        "The Flux source has no artifact: its own status says why.",
    ),
    Remedy(
        "configuration-invalid",
        "invalid terraform configuration: found | invalid tofu configuration: found",
        "Run `terraform validate` on the module together with the provider configuration's text, at the "
        "provider's Terraform version.",
    ),
    Remedy(
        "lockfile-mismatch",
        "failed to validate terraform lock file",
        "Run `terraform providers lock -platform=linux_amd64`, and commit the lock file with the module.",
    ),
    Remedy(
        "run-interrupted",
        "shutdown while running * command: context canceled",
        "The provider was stopped in mid-run: look for a restart, an upgrade or a node drain. An apply "
        "that was killed leaves its lock.",
    ),
    Remedy(
        "controller-error",
        "cannot track providerconfig usage | cannot track provider config usage",
        "The provider cannot record that its configuration is in use. Check spec.providerConfigRef, and "
        "that Crossplane's RBAC manager has given the provider its roles.",
        unless="being terminated",
    ),
    Remedy(
        "deletion-blocked",
        "cannot track providerconfig usage | cannot track provider config usage",
        "The namespace is being deleted, so the provider cannot record its usage there, and stops before it "
        "destroys anything. Try the latest provider. Removing the finalizer leaves the resources behind. "
        "Next time, let Workspaces go before their namespace.",
        within="being terminated",
    ),
    Remedy(
        "controller-error",
        "cannot calculate workspace checksum",
        "The provider cannot read its working folder: check the volume at /tf or /tofu, and that a custom "
        "image has find and md5sum.",
    ),
    Remedy(
        "object-spec-invalid",
        "spec.managementpolicies` is set to",
        "Set spec.managementPolicies to a combination that Crossplane supports, and run the provider with "
        "--enable-management-policies. A wider policy lets it apply or destroy.",
    ),
    Remedy(
        "outputs-not-written",
        "cannot create or update connection secret",
        "Check spec.writeConnectionSecretToRef: its namespace must exist, and no other resource may own a "
        "Secret of that name.",
    ),
    Remedy(
        "provider-config-missing",
        "providerconfig reference has no kind | does not reference a providerconfig",
        "Give spec.providerConfigRef a name and, in a namespaced Workspace, a kind.",
    ),
    Remedy(
        "controller-install-failed",
        "cannot unpack package | cannot fetch package | failed to fetch package | cannot resolve package",
        "Crossplane cannot pull the package: check its name and version in the Provider (the open builds "
        "are under crossplane-contrib), its packagePullSecrets, and Crossplane's own proxy and CA bundle.",
    ),
    Remedy(
        "controller-install-failed",
        "incompatible crossplane version | not compatible with crossplane version",
        "Upgrade Crossplane, or install a version of the provider that was made for this one.",
    ),
    Remedy(
        "controller-install-failed",
        "cannot establish control of object",
        "Another Provider or revision owns these CRDs: keep one package for them. Do not delete the CRDs: "
        "that deletes the Workspaces, which can destroy what they manage.",
    ),
    Remedy(
        "runner-cannot-write",
        """
        cannot make terraform configuration directory | cannot make tofu configuration directory
        cannot write terraform configuration | cannot write .git-credentials | cannot write tfvars file
        """,
        "The provider must be able to write to /tf (or /tofu) and /tmp. Mount volumes there in its "
        "DeploymentRuntimeConfig, with an fsGroup; XP_TF_DIR moves the first. In the image they belong to "
        "UID 2000, so a Pod that runs as another user, as on OpenShift, needs that.",
        unless="no space left",
    ),
    Remedy(
        "controller-error",
        "cannot parse terraform output | cannot parse tofu output",
        "The provider cannot read an output of this type: upgrade it. Until then, jsonencode that output.",
    ),
    Tip(
        "controller-error",
        "cannot delete terraform workspace | cannot delete tofu workspace",
        "The destroy is over, and only the empty Terraform workspace is left: the backend's identity must "
        "be allowed to delete its state and lock.",
    ),
    Tip(
        "out-of-memory",
        "signal: killed",
        "The provider also kills a run at its --timeout (20m by default). Raise that or its memory limit "
        "in the DeploymentRuntimeConfig, or lower --max-reconcile-rate.",
        within=CROSSPLANE,
    ),
    Tip(
        "terraform-version-unsupported",
        "version",
        "The version is the one in the provider's image, and provider-terraform stays at 1.5.7: upgrade the "
        "provider, move to provider-opentofu, or loosen required_version.",
        within=CROSSPLANE,
    ),
    Tip(
        "provider-download-failed",
        "failed to install provider | shared cache",
        "Workspaces that run at once share one plugin cache, and break each other's downloads: set "
        "pluginCache: false in the provider configuration, or --max-reconcile-rate=1.",
        within=CROSSPLANE,
        unless="does not have a | dial tcp | x509 | text file busy",
    ),
    Tip(
        "lockfile-mismatch",
        "lock | plugins are not installed",
        "The provider keeps each Workspace's lock file between passes: after a change of version, add "
        "-upgrade to spec.forProvider.initArgs. If versions did not change, set pluginCache: false in the "
        "provider configuration.",
        within=CROSSPLANE,
    ),
    Tip(
        "credentials-missing",
        "credential | authenticat | authorizer",
        "Each of spec.credentials in the provider configuration becomes a file beside the module: point the "
        "provider block, and the backend, at that file name. For workload identity, set the ServiceAccount "
        "in the provider's DeploymentRuntimeConfig.",
        within=CROSSPLANE,
        unless="cannot get credentials",
    ),
    Tip(
        "variable-missing",
        "variable",
        "Give it in spec.forProvider.vars, varmap or varFiles.",
        within=CROSSPLANE,
    ),
    Tip(
        "configuration-invalid",
        """
        argument or block definition required | missing newline after | invalid single-argument block
        unclosed configuration block | invalid block definition
        """,
        "Inline code must keep its line breaks: write `module:` and `configuration:` as YAML literal "
        "blocks, not folded ones (`>`). An address needs source: Remote, and JSON needs inlineFormat: JSON.",
        within=CROSSPLANE,
    ),
    Tip(
        "configuration-invalid",
        "duplicate provider conf | duplicate required providers",
        "The provider configuration's text is added to the module as a file: keep that block in only one of "
        "the two.",
        within=CROSSPLANE,
    ),
    Tip(
        "configuration-invalid",
        "no configuration files",
        "Point spec.forProvider.entrypoint, or `//folder` in the module's address, at the folder with the "
        "code.",
        within=CROSSPLANE,
    ),
    Tip(
        "configuration-invalid",
        "command-line flags | command line arguments",
        "Correct initArgs, planArgs, applyArgs or destroyArgs in spec.forProvider: one whole `-flag=value` "
        "each.",
        within=CROSSPLANE,
    ),
    Tip(
        "backend-misconfigured",
        "backend configuration changed",
        "If the state is already in the new backend, add -reconfigure to spec.forProvider.initArgs. If it "
        "is not, move it first, or the next apply makes everything anew.",
        within=CROSSPLANE,
    ),
    Tip(
        "backend-misconfigured",
        "cannot select terraform workspace | cannot select tofu workspace | workspaces not supported",
        "The provider makes a Terraform workspace named after crossplane.io/external-name. The backend must "
        "support workspaces and let it create one; else set that annotation to `default`, with a state of "
        "its own.",
        within=CROSSPLANE,
    ),
    Tip(
        "module-download-failed",
        "module not installed | module source has changed",
        "The provider skipped init, or its folder was cleared in mid-run: upgrade it, or restart it once "
        "the state is in a backend and no apply runs.",
        within=CROSSPLANE,
    ),
    Tip(
        "module-download-failed",
        """
        no source url was returned | bad response code | invalid source string
        download not supported for scheme
        """,
        "Write a repository as git::https://host/repository.git//folder?ref=tag. A registry address works "
        "only in a module block of Inline code.",
        within=CROSSPLANE,
    ),
    Tip(
        "module-download-failed",
        _NO_SSH,
        "The provider's Pod has no SSH identity: use an https address, with .git-credentials in the "
        "provider configuration.",
        within=CROSSPLANE,
    ),
    Tip(
        "state-locked",
        "lock",
        "A run that the provider killed, at its --timeout or in a restart, leaves its lock behind.",
        within=CROSSPLANE,
    ),
    Tip(
        "module-download-failed",
        "remote module registry | failed to download module",
        "Give the provider configuration credentials with the filename .git-credentials for a private "
        "repository, or .terraformrc for a private registry.",
        within=CROSSPLANE,
    ),
    Tip(
        "provider-crashed",
        "failed to load plugin schemas | failed to instantiate provider",
        "Another Workspace may have rewritten the shared plugin cache: set pluginCache: false in the "
        "provider configuration.",
        within=CROSSPLANE,
    ),
    Tip(
        "kube-rbac-forbidden",
        "system:serviceaccount:*:provider-",
        "That ServiceAccount's name changes with each revision: give it a fixed one in the "
        "DeploymentRuntimeConfig, and bind that.",
    ),
    Tip(
        "disk-full",
        "no space left | ephemeral",
        "Each Workspace has a folder in /tf (or /tofu): mount a larger volume there, in the "
        "DeploymentRuntimeConfig.",
        within=CROSSPLANE,
    ),
    Tip(
        "provisioner-failed",
        "local-exec | external program",
        "The provider's image has only git, curl and bash: build one with the tools that the command needs.",
        within=CROSSPLANE,
    ),
    Tip(
        "resource-already-exists",
        "already",
        "If the Workspace made it, its state was lost: without a backend in the provider configuration, "
        "every restart of the provider does that.",
        within=CROSSPLANE,
    ),
    Remedy(
        "module-download-failed",
        _NO_SUCH_REF,
        "End spec.forProvider.module with ?ref= and a branch, tag or commit that exists.",
        within="cannot get remote",
    ),
    Remedy(
        "module-download-failed",
        _NO_SUCH_FOLDER,
        "The repository has no such folder at this ref: correct what follows `//` in "
        "spec.forProvider.module.",
        within="cannot get remote",
    ),
    Remedy(
        "runner-tool-missing",
        _NO_GIT,
        "This release of the provider has no git on its PATH: upgrade the provider, or pin the last release "
        "that worked. A custom image must bring git.",
        within=CROSSPLANE,
    ),
    Remedy(
        "credentials-missing",
        "no extraction handler registered for source",
        "The provider does not take that source in spec.credentials. For workload identity, leave the entry "
        "out or use None, and set the ServiceAccount in its DeploymentRuntimeConfig.",
    ),
    Tip(
        "module-download-failed",
        "unreadable module directory",
        "`//folder` in the address fetches that folder alone. For modules beside it, give the whole "
        "repository, and the folder in spec.forProvider.entrypoint.",
        within=CROSSPLANE,
    ),
    Tip(
        "configuration-invalid",
        "variables not allowed | extra characters after expression",
        "Each of spec.forProvider.vars is passed as text: give lists and maps in varmap. In varFiles, set "
        "format: JSON for JSON.",
        within=CROSSPLANE,
    ),
    Tip(
        "configuration-invalid",
        """
        blocks of type "removed" | blocks of type "ephemeral" | named "use_lockfile"
        invalid reference in variable validation
        """,
        "That needs a newer Terraform than the 1.5.7 that provider-terraform stays at: use an older module, "
        "or move to provider-opentofu.",
        within="terraform configuration:",
    ),
    Remedy(
        "controller-error",
        "garbage collection failed",
        "The provider cannot tidy its own working folders, which no Workspace causes: upgrade the provider. "
        "If it stays, check that /tf and /tmp/tf exist in its Pod and are writable.",
        unless="forbidden | no space left",
    ),
    Remedy(
        "controller-error",
        "terraform outputs: json: cannot unmarshal | tofu outputs: json: cannot unmarshal",
        "The provider cannot read the type of an output: upgrade the provider. Until then, give lists and "
        "maps through jsonencode.",
    ),
    Remedy(
        "module-download-failed",
        _READ_AS_A_PATH,
        "spec.forProvider.module was read as a local path: a Remote source takes no registry address. Give a "
        "git:: or https:// URL, or call the registry's module from code with source: Inline.",
        within="cannot get remote",
    ),
)
