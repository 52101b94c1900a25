"""Errors that a cause's general advice does not suit, and pastes that lost their shape."""

import pytest

from tests.diagnosis.test_advice import error
from tests.support.diagnosis import explained
from tftui.diagnosis.reader import Reader
from tftui.diagnosis.rulebook import BUILT_IN
from tftui.model.stack import Observation

FLUX = "error running Init: rpc error: code = Internal desc = "
REMOTE = "connect failed: cannot get remote Terraform module: "
TIMED_OUT = "Error: timed out waiting for the condition"
IN_MODULE = "\n\n  on .terraform/modules/shop/main.tf line 3:"


@pytest.mark.parametrize(
    ("text", "cause", "words"),
    [
        (f"{FLUX}secret_suffix must not end with a number", "backend-misconfigured", "secretSuffix"),
        (f"{FLUX}unable to parse requirement: a valid label must be", "object-name-invalid", "0.16.5"),
        (
            f"{FLUX}authentication handshake failed: first record does not look like a TLS handshake",
            "runner-tls-stale",
            "sidecar",
        ),
        ('error writing outputs: Secret "a" is invalid: data: Too long', "state-too-large", "Secret.outputs"),
        ("failed to fetch https://weaveworks.github.io/a: 404", "helm-chart-unavailable", "flux-iac"),
        (
            'Helm upgrade failed: cannot patch "tf-controller" with kind Deployment: field is immutable',
            "controller-install-failed",
            "Deployment alone",
        ),
        (f"{REMOTE}pathspec 'a' did not match", "module-download-failed", "?ref="),
        (f'{REMOTE}subdir "a" not found', "module-download-failed", "no such folder"),
        (f"{REMOTE}cannot create 'index.lock': File exists", "module-download-failed", "left over"),
        (f"{REMOTE}git must be available", "runner-tool-missing", "upgrade the provider"),
        (
            "connect failed: cannot get credentials: no extraction handler registered for source: A",
            "credentials-missing",
            "None",
        ),
        (
            f"{FLUX}exit status 1\n\nError: Unsupported block type\n\n  on backend_override.tf line 3:",
            "configuration-invalid",
            "customConfiguration",
        ),
        (f"{FLUX}Invalid backend configuration argument", "backend-misconfigured", "backendConfigsFrom"),
        (
            "connect failed: cannot initialize Terraform configuration: Unsupported block type. "
            'Blocks of type "removed" are not expected here',
            "configuration-invalid",
            "provider-opentofu",
        ),
        ("a-tf-runner   0/1   CreateContainerConfigError   0   3m", "runner-crashed", "envFrom"),
        (
            "Error: Failed to install provider\n\nx509: certificate signed by unknown authority",
            "provider-download-failed",
            "SSL_CERT_FILE",
        ),
        (error("creating a: StaleDataException\n\tstatus code: 400"), "resource-in-use", "parallelism"),
        (error("400 Bad Request"), "cloud-value-rejected", "TF_LOG"),
        (error("ValidationException: \n\tstatus code: 400"), "cloud-value-rejected", "TF_LOG"),
        (error("InvalidParameter: minimum field size of 1"), "cloud-value-rejected", "regression"),
        (error("creating a: the range overlaps another"), "cloud-value-rejected", "Choose a range"),
        (error("GET /v1/projects//a: 404 Not Found"), "cloud-resource-missing", "is empty"),
        (error("invalid header field value for a"), "provider-misconfigured", "line break"),
        (error("GET https://shop.test/login?to=a: 406"), "provider-misconfigured", "address"),
        (error("multiple tills matched"), "configuration-invalid", "narrow"),
        (error("graphrbac.Client, StatusCode:400"), "provider-server-mismatch", "Microsoft Graph"),
        (
            error("listing provider registration status: StatusCode=0 -- Original Error: context canceled"),
            "network-unreachable",
            "DNS",
        ),
        (error("Invalid module source address"), "configuration-invalid", "./"),
        (error("getting credentials: exec: exit status 1"), "kube-unauthorized", "Run it where"),
        (
            error("getting credentials: exec plugin wants a, plugin returned version b"),
            "kube-unauthorized",
            "api_version",
        ),
        (f"Replan requested for infra/vpc\n{TIMED_OUT}", "no-progress", "tfctl"),
        (TIMED_OUT, "helm-release-timeout", "does not say what waited"),
        (f'{TIMED_OUT}\n\n  on a.tf line 1, in resource "a_b" "c":', "cloud-wait-timeout", "a_b.c"),
        ('Pod "a.b-tf-runner" is invalid: spec.hostname: Invalid value', "object-name-invalid", "no dots"),
        ("timeout waiting for: [Terraform/... status: 'InProgress']", "dependency-not-ready", "a Terraform"),
        (f"{REMOTE}source path error: stat /tf/1/a/b/c", "module-download-failed", "registry address"),
        (f"Error: Invalid version constraint{IN_MODULE}", "configuration-invalid", "~>"),
        (f"Error: Output refers to sensitive values{IN_MODULE}", "configuration-invalid", "sensitive = true"),
        (error('invalid ID "a;b"'), "state-provider-mismatch", "one major version"),
        (error('failed parsing key "a" with value b,c'), "cloud-value-rejected", "backslash"),
        (error('no matches for kind "Till" in version "shop.test/v1beta1"'), "kube-kind-unknown", "CRD"),
        (error('no matches for kind "CronJob" in version "batch/v1beta1"'), "kube-kind-unknown", "dropped"),
        (error('Secret "a" not found'), "cloud-resource-missing", "name"),
        (
            error("could not find executable file starting with a"),
            "provider-download-failed",
            "dev_overrides",
        ),
        (
            'Error: Incompatible provider version\n\nProvider "a" v2 is not compatible with Terraform 0.13.',
            "provider-version-conflict",
            "pin the release",
        ),
        (
            "Error: Error copying state from the previous backend: PutObject, api error InvalidArgument",
            "state-write-failed",
            "skip_s3_checksum",
        ),
    ],
)
def test_the_first_step_is_the_likeliest_fix(text, cause, words):
    top = explained(text)[0]
    assert (top.cause, words in top.next[0].text) == (cause, True)


def test_a_module_that_terraform_cannot_read_is_not_blamed_on_the_provider():
    steps = " ".join(step.text for step in explained(f"Error: Invalid expression{IN_MODULE}")[0].next)
    assert "this Terraform can read" in steps
    assert "provider version" not in steps


def test_a_clouds_own_download_is_not_the_source():
    text = "Error: Error waiting for function: failed to download archive gs://a/b.zip"
    assert explained(text)[0].cause != "source-fetch-failed"


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("module.m.a_b.c[0] (local-exec): /bin/sh: till: command not found", "till is not installed"),
        ("a_b.c (local-exec): /bin/sh: 1: till: not found", "till is not installed"),
        ("a_b.c (remote-exec): bash: till: command not found", "The remote host lacks"),
        ("a_b.other (local-exec): /bin/sh: till: command not found", "Read the output"),
        ("a_b.c (local-exec): sh: till: not found\na_b.c (local-exec): Executing: [b]", "Read the output"),
    ],
)
def test_a_provisioners_own_output_explains_its_error(output, words):
    failure = 'Error: Error running command \'a\'\n\n  on a.tf line 1, in resource "a_b" "c":'
    top = explained(f"{output}\n\n{failure}")[0]
    assert (top.cause, top.next[0].text.startswith(words)) == ("provisioner-failed", True)


@pytest.mark.parametrize(("place", "is_blamed"), [(IN_MODULE, True), ("\n\n  on main.tf line 3:", False)])
def test_a_provisioner_in_a_downloaded_module_points_to_that_module(place, is_blamed):
    top = explained(f"Error: local-exec provisioner error{place}")[0]
    assert any("downloaded module shop" in step.text for step in top.next) is is_blamed


def test_a_key_vault_names_the_right_to_add():
    said = "403 Forbidden: The user does not have secrets list permission on key vault 'till'"
    step = explained(error(said, "azurerm_key_vault_secret"))[0].next[0]
    assert step.text.startswith("Add list to the identity's permissions for secrets")


def test_an_agent_whose_token_is_lost_needs_a_new_entry():
    said = "couldn't find key first in Secret team/till-agent-pool"
    seen = Observation("Pod", False, "The agent cannot start", "runner-crashed", said)
    steps = [step.text for lead in Reader(BUILT_IN).checks([seen]) for step in lead.finding.next]
    assert "spec.agentTokens" in steps[0]


def test_an_error_that_names_its_value_is_not_sent_to_the_debug_log():
    top = explained(error("ValidationException: size is too large"))[0]
    assert "TF_LOG" not in " ".join(step.text for step in top.next)


@pytest.mark.parametrize(
    "text",
    [
        "╷\n│ Error: gears\n╵\n".encode().decode("cp1252"),
        "╷\n│ Error: gears\n╵\n".encode().decode("cp437"),
        "::error::%0AError: gears%0A%0A",
    ],
)
def test_an_error_is_read_through_its_encoding(text):
    assert [finding.summary for finding in explained(text)] == ["gears"]


@pytest.mark.parametrize(
    ("first", "severities"), [("gears", ["warning"]), ("Argument is deprecated", []), ("Warning: gears", [])]
)
def test_a_diagnostic_without_its_heading_stays_in_doubt(first, severities):
    text = f'{first}\n\n  on a.tf line 3, in resource "a_b" "c":\n   3: resource "a_b" "c" {{\n'
    assert [finding.severity for finding in explained(text)] == severities
