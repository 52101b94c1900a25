"""Pasted excerpts begin and end anywhere, and come from many tools' logs.

Each file in `excerpts/` is named after a cause, or `none`, and holds model-labelled texts divided by `--`.
"""

import json
import textwrap
from pathlib import Path

import pytest

from tests.support.diagnosis import explained

TIMED_OUT = {"level": "error", "controller": "terraform", "error": "context deadline exceeded"}
SPREAD = json.dumps(TIMED_OUT, indent=2)
QUESTION = "var.region\n  Where the shop runs.\n\n  Enter a value: "

FAILURES = [
    ("runner-unreachable", SPREAD),
    ("runner-unreachable", SPREAD[2:-2]),
    ("runner-unreachable", "error Terraform/vpc.infra - Reconciler error context deadline exceeded"),
    ("runner-unreachable", "failed to wait for the stale pod termination: gave up"),
    ("runner-tls-stale", json.dumps(TIMED_OUT | {"error": "x509: certificate has expired"})),
    ("tls-untrusted", json.dumps(TIMED_OUT | {"error": "Get https://vault.test/: x509: expired"})),
    ("runner-tls-stale", json.dumps({"level": "error", "msg": "could not refresh cert"})),
    ("runner-service-account-missing", 'pods "vpc-tf-runner" is forbidden: error looking up service'),
    ("runner-unschedulable", "Node didn't have enough resource: memory"),
    ("image-pull-failed", "CannotPullContainerError: gave up on runner:9"),
    ("source-too-large", "vpc  False  grpc: received message larger th"),
    ("source-fetch-failed", "GitRepository reconciliation failed: authentication required"),
    ("source-fetch-failed", "ComparisonError: live/vpc: app path does not exist"),
    ("kube-rbac-forbidden", "Error: Forbidden\n\n  with kubernetes_manifest.shop,"),
    ("kube-rbac-forbidden", 'W0101 10:00:00.1 1 r.go:3] failed to list *v1.Pod: pods is forbidden: User "a"'),
    ("kube-unauthorized", "Error: cannot create discovery client: Unauthorized"),
    (
        "state-locked",
        "Error: loading state: invalid character '<': LeaseAlreadyPresent: failed to lock state",
    ),
    ("state-corrupt", "Error: error loading state: EOF"),
    ("state-write-failed", "To retry writing this state, push it."),
    ("prevent-destroy", "Module is protected by the prevent_destroy flag in live/db."),
    ("provider-crashed", '[DEBUG] plugin: plugin process exited: pid=7 error="exit status 2"'),
    ("provider-crashed", "goroutine 9 [running]:\nmain.read()"),
    ("tls-untrusted", "Error: no valid credential sources: calling STS: x509: unknown authority"),
    (
        "credentials-expired",
        "Error: No valid credential sources\n\nError: failed to refresh cached credentials: ExpiredToken",
    ),
    ("provider-crashed", "[DEBUG] plugin.terraform-provider-shop: fatal error: fault"),
    ("helm-release-timeout", "Error: timed out waiting for the condition\\n'"),
    ("hcp-permission-missing", "Error: organization a: Team not found, or you are not authorized to use"),
    ("variable-missing", QUESTION),
    ("variable-missing", "var.region\n  Enter a value:\n"),
    (
        "configuration-invalid",
        'DEBUG provider Cannot observe external resource {"error": "cannot diff: unsupported argument"}',
    ),
]
HEALTHY = [
    f"{QUESTION}eu-west-1\n",
    f"{QUESTION}\naws_vpc.shop: Refreshing state... [id=vpc-1]\n",
    "Do you want to perform these actions?\n  Only 'yes' will be accepted.\n\n  Enter a value: ",
    json.dumps({"level": "info", "msg": "waiting out context deadline exceeded"}, indent=2),
    "            Error: Unauthorized\n            means OOMKilled\n        EOT\n    }\n",
    '  "Sid": "AlertOnAccessDenied",\n  "Condition": {"errorCode": "AccessDenied"}\n',
    '    "OOMKilled": false,\n',
    "$ terraform state push errored.tfstate\n",
    "Remote state S3 bucket does not exist. Would you like Terragrunt to create it? (y/n)\n",
    json.dumps({"level": "error", "msg": "after stop sequence was engaged", "error": "leader election lost"}),
]


@pytest.mark.parametrize(("cause", "text"), FAILURES)
def test_an_excerpt_gets_its_cause(cause, text):
    top = explained(text)[0]
    assert (top.cause, top.severity) == (cause, "error")


@pytest.mark.parametrize("text", HEALTHY)
def test_an_excerpt_of_a_healthy_run_raises_no_error(text):
    assert [finding.cause for finding in explained(text) if finding.severity == "error"] == []


@pytest.mark.parametrize("margin", ["", "> ", "13:16:46  ", "web_1  | "])
@pytest.mark.parametrize("file", sorted(Path(__file__).parent.glob("excerpts/*.txt")), ids=lambda f: f.stem)
def test_each_excerpt_in_a_file_gets_the_cause_that_names_it(file, margin):
    def top(text):
        findings = explained(textwrap.indent(text, margin))
        return next((finding.cause for finding in findings if finding.severity == "error"), "none")

    found = {text: top(text) for text in file.read_text(encoding="utf-8").split("\n--\n")}
    assert {text: cause for text, cause in found.items() if cause != file.stem} == {}


def test_a_plan_raises_no_error_wherever_its_start_is_cut():
    plan = '      + pattern = "Error: ExpiredToken or OOMKilled"\n      + id      = (known after apply)\n'
    assert [start for start in range(len(plan) - 2) if explained(plan[start:])] == []


def test_a_phrase_that_is_cut_short_is_known_and_quoted_as_it_is():
    [finding] = explained("Error: Saved plan is sta")
    assert (finding.cause, finding.evidence[0].text) == ("saved-plan-stale", "Error: Saved plan is sta")


def test_a_failed_format_check_is_a_warning():
    [finding] = explained(
        "Error: Terraform exited with code 3.\nError: Process completed with exit code 1.\n"
    )
    assert (finding.cause, finding.severity) == ("formatting-differs", "warning")


def test_an_unanswered_prompt_names_its_variable():
    assert explained(QUESTION)[0].brief == "variable region not set"


def test_an_error_before_a_cut_off_value_is_kept():
    text = "Error: Saved plan is stale\n\nPlanning again\n            Killed\n        EOT\n"
    assert [finding.cause for finding in explained(text)] == ["saved-plan-stale"]
