"""The controller itself, and the sources and specs that it reads."""

from tftui.diagnosis.match.cause import Cause, Rule, Weight
from tftui.diagnosis.rules.controller_phrases import (
    CONTROLLER_FRAMES,
    OPERATOR_SUCCEEDED,
    PRODUCTS,
    TERRAFORM_FRAMES,
)
from tftui.diagnosis.rules.process import PANIC
from tftui.model.finding import Severity, Step

CAUSES = (
    Cause(
        "source-fetch-failed",
        "Source cannot be fetched",
        "The Git or OCI source is wrong, unreachable or refuses the credentials.",
        (
            Step("Check the source's URL, ref and path, and the Secret with its credentials.", "details"),
            Step("Then reconcile, or wait for the next retry.", "reconcile"),
        ),
        (
            Rule(
                """
                could not resolve source | unable to fetch source | unable to clone
                failed to configure auth strategy | auth secret error | ssh" auth option
                unable to fetch-connect | error testing repository connectivity | to a commit sha
                failed to get git client | failed to fetch artifact | unable to checkout | failed to checkout
                unable to resolve commit object | failed to untar | unable to list remote
                <source is not ready | could not get source object | failed to verify artifact
                failed to extract archive | artifact path not found | failed to list tags
                git repository * not found | terraform path * not found | terraform path not found
                <source '*' not found | .source.toolkit.fluxcd.io "*" not found | failed to pull artifact
                failed to determine artifact digest | no tag matches semver | remote has no head
                credentials secret * not found | failed to configure authentication options
                gitoperationfailed | failed to get secret '* | failed to list refs
                failed to download archive | artifact not found | to download artifact
                gitrepository reconciliation failed | ocirepository reconciliation failed
                unable to resolve git revision | app path does not exist | `git fetch * failed
                failed to initialize repository resources | failed to confirm existence of * bucket
                repository not accessible | unable to ls-remote | get *source-controller*.tar.gz
                no match found for semver | unable to verify git commit | signature verification of commit
                bucketoperationfailed | ociartifactpullfailed | type: fetchfailed | failed to get source
                failed to get credential from | error creating ssh agent | failed to fetch source
                unable to get source | failed to login to registry | failed to get archive
                unable to resolve '*' to a | failed to download source | expected artifact size
                """,
                Weight.STAGE,
                # Clouds fetch archives and list tags too.
                unless="""
                does not support source kind | failed to untar artifact*: mkdir | error waiting for
                resource "aws_ | resource "azurerm_ | resource "google_ | data "aws_ | data "azurerm_
                data "google_ | doesn't match advertised ''
                """,
            ),
            Rule("""
                couldn't find remote ref | knownhosts: | fatal: unable to access
                fatal: authentication failed | remote branch * not found | ssh: handshake failed
                repository not found | git repo not ready | failed to clone | git clone * fatal:
                branch "*" not found | <tag "*" not found | reference not found | reference "*" not found
                could not read from remote repository | permission denied (publickey)
                could not read username | host key verification failed | rsa key with sha-1 | git-upload-pack
                remote: invalid username | basic: access denied | does not appear to be a git repository
            """),
            Rule("sourcefetchfailed | artifactfailed | unable to upload source", Weight.HINT),
            Rule(
                """
                gitrepository/* false | ocirepository/* false | ^gitrepository/* reconciler error
                ^ocirepository/* reconciler error
                """,
                Weight.SPECIFIC,
                unless=" true | reconciliation in progress | building artifact",
            ),
            Rule(
                "failed | unable to | error",
                Weight.WRAPPER,
                within='''kind":"gitrepository" | kind":"ocirepository"''',
                unless="infra.contrib | the object has been modified",
            ),
            Rule(
                "authentication required | authorization failed",
                Weight.STAGE,
                within="comparisonerror | rpc error: code = unknown desc = auth | gitrepository | .git",
            ),
        ),
        Weight.SYMPTOM,
        details="://{repository} | <source '{repository}'",
        same=("repository",),
        resolved_by="normal newartifact | normal gitoperationsucceeded | normal artifactuptodate",
        reasons=("SourceFetchFailed", "ArtifactFailed"),
        needs_evidence=True,
    ),
    Cause(
        "cross-namespace-denied",
        "Reference to another namespace",
        "The controller does not follow references across namespaces.",
        (
            Step("Keep the reference inside {namespace}."),
            Step(
                "Or let the controller allow it: --allow-cross-namespace-refs, the chart's "
                "allowCrossNamespaceRefs."
            ),
        ),
        (Rule("cross-namespace references have been disabled | <source '*' access denied", Weight.EXACT),),
        same=("namespace",),
    ),
    Cause(
        "object-spec-invalid",
        "Object's spec is wrong",
        "The controller cannot use a field of the object, or make a runner Pod from it. The code is not at "
        "fault.",
        (Step("Correct the field that the message names in {object}.", "details"),),
        same=("wording",),
        looks_like=("runner-unreachable", "no-progress"),
    ),
    Cause(
        "controller-down",
        "Controller down",
        "No controller is running, so nothing is planned, applied or deleted, and statuses are stale.",
        (
            Step("Check the controller's Deployment and Pods.", "doctor"),
            Step("Read its last lines.", "controller-log"),
        ),
        (
            Rule("failed to renew lease", Weight.SPECIFIC, within="leaderelection | leader-election"),
            Rule(
                "leader election lost",
                Weight.WRAPPER,
                unless="after stop sequence was engaged",
            ),
            Rule(
                """
                problem running manager | unable to start manager | cannot start controller manager
                cannot create controller manager | unable to create controller
                unable to create event recorder | unable to set up cert rotation | caches to sync:
                safestart precheck failed | cannot get api server rest config
                """,
                Weight.SPECIFIC,
                unless="leader election lost | after stop sequence was engaged",
            ),
            Rule(
                """
                -controller-* crashloopbackoff | -operator-* crashloopbackoff
                provider-terraform-* crashloopbackoff | provider-opentofu-* crashloopbackoff
                """,
                Weight.SPECIFIC,
                within=PRODUCTS,
                unless="[kind | -tf-runner",
            ),
            Rule(
                "liveness probe failed: *:9440/ | liveness probe failed: *:8081/",
                Weight.SPECIFIC,
            ),
            Rule(
                "true false xpkg. | true unknown xpkg.",
                Weight.SPECIFIC,
                within=PRODUCTS,
            ),
        ),
        Weight.ROOT,
        same=("wording",),
        looks_like=("runner-crashed", "runner-unreachable"),
    ),
    Cause(
        "controller-install-failed",
        "Controller cannot be installed",
        "The controller's chart or package is refused, or does not render.",
        (
            Step(
                "Use the chart's latest version, or the last one that worked: a release can have a broken "
                "template. `helm template` with your values shows whether the fault is in those."
            ),
            Step("Keep the chart, its CRDs and its image at one release."),
        ),
        (
            Rule(
                """
                template: */templates/ | parse error at ( | yaml parse error on | post render
                error converting yaml to json | yaml: unmarshal errors | error validating data:
                execution error at (
                values don't meet the specifications | duplicate entries for key | could not find template
                failed to create typed patch object*apps/v1 | with kind deployment*field is immutable
                with chart *: namespaces "*" not found
                """,
                within=PRODUCTS,
                unless='resource "',
            ),
            Rule(
                "helm install failed | helm upgrade failed | installation failed | upgrade failed",
                Weight.WRAPPER,
                within=PRODUCTS,
                unless='resource "',
            ),
            Rule("install retries exhausted | upgrade retries exhausted", Weight.WRAPPER, within=PRODUCTS),
        ),
        Weight.EXACT,
        same=("wording",),
    ),
    Cause(
        "controller-crd-mismatch",
        "Controller and CRDs do not match",
        "The controller cannot list or decode its objects, or a kind that it watches, so it reconciles "
        "nothing.",
        (
            Step(
                "Run the controller's image and its CRDs from one release: upgrade whichever is the older "
                "version. Helm does not upgrade CRDs, so apply them yourself. Never delete a CRD: that "
                "deletes its objects, which can destroy what they manage."
            ),
            Step("If a source kind is missing, match the controller's version to Flux's."),
            Step(
                "If the versions match, correct the one object whose field the message names.",
                "controller-log",
            ),
        ),
        (
            Rule("""
                failed to list *v1*: json: cannot unmarshal | if kind is a crd, it should be installed
                failed to list *v1*: the server could not find the requested resource
                failed to list *v1*: time:
                must appear in spec.versions | request to convert cr from an invalid group/version
            """),
            Rule(
                "no matches for kind | unable to retrieve the complete list of server apis",
                within="unable to create controller | problem running manager | unable to start manager",
            ),
            Rule(
                """
                field not declared in schema | strict decoding error: unknown field
                validationerror(* unknown
                """,
                within="infra.contrib.fluxcd.io | app.terraform.io | infra.argocd.io | io.fluxcd.contrib",
            ),
            Rule(
                "strict decoding error: unknown field | field not declared in schema",
                within="""
                terraform in version | workspace in version | module in version | agentpool in version
                providerconfig in version | upbound.io
                """,
            ),
        ),
        Weight.EXACT,
        same=(),
        brief="controller and CRDs do not match",
        looks_like=("no-progress",),
    ),
    Cause(
        "controller-panicked",
        "Controller panicked",
        "The controller itself, not Terraform, ran into a bug.",
        (
            Step("Upgrade the controller: a later version may have the fix."),
            Step(
                "Until then, look in the trace for the field that it tripped over, often an optional one "
                "that is unset or empty, and set it.",
                "controller-log",
            ),
        ),
        (
            Rule("observed a panic | panic: * [recovered]", unless=TERRAFORM_FRAMES),
            Rule(PANIC, within=CONTROLLER_FRAMES, unless=TERRAFORM_FRAMES),
            Rule(
                "goroutine * [running]",
                within=CONTROLLER_FRAMES,
                unless=f"{TERRAFORM_FRAMES} log.setlogger | debug.stack",
            ),
        ),
        Weight.ROOT,
        looks_like=("provider-crashed", "no-progress"),
    ),
    Cause(
        "controller-error",
        "The controller's own error",
        "A step of the controller fails, outside Terraform and the code.",
        (
            Step(
                "Upgrade the controller: a later version may have the fix. If an upgrade began it, go back."
            ),
            Step("Read the controller's lines around the error.", "controller-log"),
            Step(
                "If the object is being deleted and all is destroyed, only its finalizer is left to remove.",
                "unstick",
            ),
        ),
        (
            Rule("""
                no new finalizers can be added | cannot delete terraform workspace | cannot remove finalizer
                cannot determine creation result | failed to remove finalizer | unable to update status after
            """),
        ),
        Weight.SYMPTOM,
        resolved_by=OPERATOR_SUCCEEDED,
    ),
    Cause(
        "no-progress",
        "No progress",
        "Nothing has failed, yet nothing has happened for far longer than it should take.",
        (Step("Read the controller's last lines about {object}.", "controller-log"),),
        weight=Weight.WRAPPER,
        same=(),
        needs_evidence=True,
        explained_by_log=True,
        looks_like=("unrecognised",),
        reasons=("NoProgress",),
    ),
    Cause(
        "condition-left-over",
        "Condition left over",
        "The last run went well, but the controller did not clear a condition that says otherwise.",
        (
            Step("Upgrade the controller: Flux's clears these from 0.16.4 on."),
            Step("Until then, a full run may clear it: re-plan.", "replan"),
        ),
        severity=Severity.INFO,
        same=("wording",),
    ),
    Cause(
        "controller-ignores-namespace",
        "Namespace not watched",
        "The controller runs, but is set to watch other namespaces.",
        (Step("Add {namespace} to the namespaces that the controller watches, or move the object."),),
        same=("namespace",),
    ),
)
