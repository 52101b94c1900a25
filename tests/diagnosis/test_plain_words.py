"""Errors that no rule knows, and failures in the forms that kubectl prints."""

import pytest

from tests.support.diagnosis import causes, explained, stack, why
from tftui.diagnosis.match.phrases import parse
from tftui.diagnosis.rulebook import BUILT_IN
from tftui.diagnosis.rules.plain_words import OF_A_CONTROLLER, OF_A_PROVIDER

GUESS = "read from its wording"


def error(text, block='resource "shop_till" "main"'):
    return f"Error: {text}\n\n  on main.tf line 3, in {block}:\n   3: {block} {{\n"


def described(message, reason="ReconcileError"):
    return (
        "  Conditions:\n    Last Transition Time:  2026-03-02T09:00:00Z\n"
        f"    Message:               {message}\n    Reason:                {reason}\n"
        "    Status:                False\n    Type:                  Synced\n"
    )


def advice(finding):
    return " ".join(step.text for step in finding.next)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("the drawer can only grow", "cloud-value-rejected"),
        ("no such drawer", "cloud-resource-missing"),
        ("the drawer is not empty", "resource-in-use"),
        ("receipts are not enabled for this shop", "cloud-api-disabled"),
        ("tills are out of stock in this zone", "cloud-capacity-unavailable"),
        ('strconv.Atoi: parsing "": oops', "provider-bug"),
        ("the task failed", "cloud-resource-failed"),
        # A setting's name says nothing about the error.
        ("billing_mode should be another", "cloud-value-rejected"),
        ('permission "open" is unknown', "cloud-value-rejected"),
        ('expected "timeout" to be positive', "cloud-value-rejected"),
    ],
)
def test_plain_words_name_a_cause_and_say_that_they_did(text, cause):
    [finding] = explained(error(text))
    assert (finding.cause, GUESS in advice(finding), len(finding.links)) == (cause, True, 1)
    assert causes(
        explained(described(f"create failed: cannot apply tofu configuration:\n{error(text)}"))
    ) == [cause]


def test_every_guess_is_of_a_known_cause():
    guesses = (*OF_A_CONTROLLER, *OF_A_PROVIDER)
    assert all(cause in BUILT_IN and (parse(rule.phrases) or not rule.phrases) for cause, rule in guesses)


def test_any_error_in_a_provider_block_is_about_its_settings():
    assert causes(explained(error("the till sulks", 'provider "shop"'))) == ["provider-misconfigured"]


@pytest.mark.parametrize("text", ["check whether the shelf exists", "the action taken was undone"])
def test_nothing_is_said_to_exist_on_a_stray_word(text):
    assert causes(explained(error(f"creating till: {text}"))) == ["unrecognised"]


def test_an_error_without_words_gets_no_search_link():
    assert [finding.links for finding in explained("Error:\n")] == [()]


def test_plain_words_count_only_in_an_error():
    assert explained("The drawer is not empty, and must be counted.\n") == []


def test_an_objects_own_message_is_left_to_its_logs():
    assert causes(why(stack(message="the drawer is not empty"))) == ["unrecognised"]


@pytest.mark.parametrize(
    ("text", "cause", "step"),
    [
        (described("the till sulks", "TFExecApplyFailed"), "unrecognised", "Read the message"),
        (described("the till sulks", "OutputsWritingFailed"), "outputs-not-written", "writeOutputsToSecret"),
        ("connect failed: cannot select Terraform workspace: no", "backend-misconfigured", "external-name"),
        (
            described("observe failed: cannot diff (i.e. plan) tofu configuration: missing newline after it"),
            "configuration-invalid",
            "literal blocks",
        ),
        (
            error("open /run/tokens/azure-identity-token: no such file or directory"),
            "credentials-missing",
            "label",
        ),
        (error("No tokens were found: log-in with az login"), "credentials-missing", "credentials"),
        (error("409 - Conflict: Duplicate record"), "resource-already-exists", "whose"),
        (error('BadRequest: "Feature Microsoft.Till/Drawers is not enabled"'), "cloud-api-disabled", "pin"),
        (error("you must enable a service-linked role"), "cloud-resource-missing", "create it"),
        (
            error("failed to verify artifact: 'ab' doesn't match advertised ''"),
            "controller-crd-mismatch",
            "older",
        ),
        ("vpc   False   unable to count the till   3m", "unrecognised", "Read the message"),
        ("Warning  ReconcileModule  3s  ModuleController  Failed to get it", "unrecognised", "its log"),
        (
            'E0302 09:00:00.1 1 c.go:3] "Reconciler error" err="odd" controller="terraform"',
            "controller-error",
            "Upgrade",
        ),
        ("tofu-controller-7d   0/1   CrashLoopBackOff   7   13m", "controller-down", "last lines"),
        ('The Terraform "vpc" is invalid: spec.interval: Required value', "object-spec-invalid", "CRD"),
        ("Error: template: tofu-controller/templates/a.yaml:1: odd", "controller-install-failed", "chart"),
        (
            "Warning  UnpackPackage  3s  packages  cannot unpack package: odd",
            "controller-install-failed",
            "pull",
        ),
    ],
)
def test_a_pasted_status_is_a_failure(text, cause, step):
    top = explained(text)[0]
    assert (top.cause, top.severity, step in advice(top)) == (cause, "error", True)


@pytest.mark.parametrize(
    "text",
    [
        described("Plan no changes", "TerraformPlannedNoChanges"),
        'vpc   False   Plan generated: set approvePlan: "plan-fix-error-1" to approve this plan.   3m',
        "vpc-tf-runner   0/1   Completed   0   3m",
        "Warning  ReconcileModule  5m  ModuleController  Failed to get it\n"
        "Normal   ReconcileModule  3s  ModuleController  Successfully reconcilied module",
    ],
)
def test_a_healthy_status_is_none(text):
    assert explained(text) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("vpc   Unknown   Initializing   19m", "no-progress"),
        ("2026/03/02 09:00:00 Starting the runner... version 1", "no-progress"),
        ("could not count the till: odd", "unrecognised"),
    ],
)
def test_what_may_be_trouble_is_a_warning_rather_than_nothing(text, cause):
    assert [(finding.cause, finding.severity) for finding in explained(text)] == [(cause, "warning")]
    overcome = explained(f"{text}\nApply complete! Resources: 1 added.\n")
    assert all(finding.severity == "info" for finding in overcome)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        ("example.test/tofu-controller/controllers.(*R).event()", "controller-panicked"),
        ("example.test/provider-terraform/internal.Classify()", "controller-panicked"),
        ("example.test/terraform-provider-shop/internal.read()", "provider-crashed"),
        ("main.read()", "provider-crashed"),
    ],
)
def test_a_panic_belongs_to_whoever_is_in_its_trace(frame, cause):
    trace = f"panic: runtime error: index out of range [0]\n\ngoroutine 9 [running]:\n{frame}\n"
    assert causes(explained(trace)) == [cause]
