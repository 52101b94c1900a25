import json
import tarfile

import pytest

from tests.support.crds import FLUX_TERRAFORMS
from tests.support.hand_built import NAMESPACE, ago, event, failing, terraform, terraform_error
from tests.support.plans import TEXT
from tests.support.secrets import SECRET
from tests.support.workspaces import (
    CONFIGS,
    FINALIZER,
    PAUSED,
    PENDING,
    STUCK,
    config,
    lease,
    lock_error,
    packed,
    payload_of,
    provider,
    workspace,
)
from tftui.controllers.crossplane.backends import parse_backend
from tftui.kube.resources import EVENTS

EXPIRED = "reading S3 Bucket: api error ExpiredToken: The security token included in the request is expired"
FAILURE = packed(f"\nError: {EXPIRED}\n")
OOM = {"restartCount": 1, "lastState": {"terminated": {"reason": "OOMKilled", "exitCode": 137}}}


@pytest.mark.parametrize(
    ("document", "around", "phase"),
    [
        (workspace(), (), "ready"),
        (workspace(error=FAILURE), (), "failed"),
        (workspace(error=lock_error()), (), "locked"),
        (workspace(error=FAILURE, annotations=PAUSED), (), "suspended"),
        (workspace(annotations={"crossplane.io/paused": "True"}), (), "ready"),
        (workspace(spec={"managementPolicies": []}), (), "suspended"),
        (workspace(annotations=PAUSED, deletionTimestamp=ago(1), finalizers=[FINALIZER]), (), "deleting"),
        (workspace(generation=2), (), "running"),
        (workspace(synced={"status": "False", "reason": "ReconcilePaused"}), (), "running"),
        (workspace(annotations={PENDING: ago(1)}) | {"status": {}}, (), "running"),
        (workspace(error=STUCK, annotations={PENDING: ago(1)}), (), "failed"),
        (workspace(ready="False", spec={"managementPolicies": ["Observe"]}), (), "drifted"),
        (workspace() | {"status": {}}, (), "unknown"),
        (workspace() | {"status": {"conditions": "odd"}}, (), "unknown"),
        (workspace(), (lease(),), "running"),
        (workspace(), (lease("db-2"),), "ready"),
        (workspace(), (lease(), *provider(minutes=2)), "locked"),
        (workspace(), (lease(minutes=25),), "locked"),
        (workspace(), (lease(minutes=25), *provider(args=["--timeout=1h"])), "running"),
        (workspace(), (lease(who="laptop"),), "locked"),
    ],
)
def test_the_phase(site, document, around, phase):
    site.put(document, *around)
    assert site.item()["phase"] == phase


def test_all_four_kinds_are_listed(site):
    for tool in ("tf", "opentofu"):
        site.put(workspace(), tool=tool)
        site.put(workspace(namespace=""), tool=tool)
    items = site.run("get", "-A", "-o", "json").json["items"]
    assert sorted((item["controller"], item["kind"], item["namespace"]) for item in items) == [
        ("crossplane", f"crossplane-{tool}", namespace)
        for tool in ("opentofu", "terraform")
        for namespace in ("", NAMESPACE)
    ]


def test_a_packed_error_shares_its_cause_with_flux(site):
    site.put(workspace(error=FAILURE))
    site.add((FLUX_TERRAFORMS, terraform(failing(terraform_error(EXPIRED)), name="other")))
    [finding] = site.run("why", "-o", "json").json["findings"]
    assert (finding["cause"], len(finding["objects"])) == ("credentials-expired", 2)


def test_neither_the_payload_nor_a_secret_in_it_gets_out(site, tmp_path):
    stderr = f"\nError: Login refused\n\nThe server rejected {SECRET} for this user.\n"
    secrets = {
        "vars": [{"key": "login", "value": SECRET}],
        "module": 'locals {\n  a = "inline-Hq72mZp1"\n}\n',
    }
    warning = event("CannotObserveExternalResource", packed(stderr), about="Workspace/db")
    warning["involvedObject"]["uid"] = f"uid-{NAMESPACE}-db"
    site.put(
        workspace(error=packed(stderr), for_provider=secrets, outputs={"a": "output-Vb81kQw3"}),
        (EVENTS, warning),
    )
    site.log(
        json.dumps(
            {"level": "debug", "msg": "Cannot observe", "request": {"name": "db"}, "error": packed(stderr)}
        )
    )
    said = {}
    for argv in ("get", "why db", "describe db", "timeline", "logs db --controller"):
        outcomes = (site.run(*argv.split(), *form) for form in ((), ("-o", "json")))
        said[argv] = "".join(outcome.out + outcome.err for outcome in outcomes)
    site.run("bundle", "db", "--file", str(tmp_path / "db.tar.gz"))
    with tarfile.open(tmp_path / "db.tar.gz") as bundle:
        said["bundle"] = "".join(
            bundle.extractfile(member).read().decode() for member in bundle if member.isfile()
        )
    said["reopened"] = site.run("--bundle", str(tmp_path / "db.tar.gz"), "why", "db").out
    for outlet, text in said.items():
        assert "Login refused" in text, outlet
        assert not any(word in text for word in (SECRET, "H4sI", "Hq72mZp1", "Vb81kQw3")), outlet


@pytest.mark.parametrize(
    ("payload", "words"),
    [
        ("H4sI" + "A" * 60, "corrupt"),
        ("not base64 at all!", "corrupt"),
        (payload_of("\nError: Boom\n" + "".join(f"{7**n}\n" for n in range(50, 99)))[:160], "truncated"),
        (payload_of("0" * 20_000_000), "over the limit of 128 KiB"),
    ],
    ids=["corrupt", "no base64", "truncated", "bomb"],
)
def test_a_bad_payload_gives_a_message_and_costs_no_other_object_anything(site, payload, words):
    site.put(workspace("bad", packed("Error: Boom\n", payload)))
    site.put(workspace(error=FAILURE))
    said = site.run("why").out
    assert words in said and "Boom" in said and "credentials-expired" in said and "H4sI" not in said


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (
            'connect failed: cannot get provider config: ProviderConfig.tf.upbound.io "aws" not found',
            "provider-config-missing",
        ),
        (
            'connect failed: cannot get credentials: cannot get credentials secret: Secret "a" not found',
            "credentials-missing",
        ),
        ('connect failed: cannot resolve variables: Secret "a" not found', "reference-missing"),
        (
            "connect failed: cannot get remote tofu module: error downloading 'a': exit status 128",
            "module-download-failed",
        ),
        (
            "update failed: shutdown while running terraform command: context deadline exceeded",
            "run-interrupted",
        ),
        ("observe failed: external resource does not exist", "nothing-to-observe"),
        (STUCK, "create-result-unknown"),
        (packed(""), "out-of-memory"),
        (packed(f"\nError: {EXPIRED}\n", tool="OpenTofu"), "credentials-expired"),
    ],
    ids=lambda value: value[-24:],
)
def test_the_providers_own_errors(site, error, cause):
    site.put(workspace(error=error))
    assert site.causes("db")[:1] == [cause]
    assert site.run("explain", "-", "-o", "json", stdin=error.encode()).json["findings"][0]["cause"] == cause


PASTED = {
    "json": lambda text: json.dumps({"status": {"conditions": [{"message": text}]}}, indent=2),
    "yaml": lambda text: "status:\n  conditions:\n  - message: '{}'\n    reason: ReconcileError\n".format(
        text.replace("Summary: ", "Summary:\n      ").replace(" | base64", "\n      | base64")
    ),
    "describe": lambda text: (
        f"Events:\n  Warning  CannotObserveExternalResource  2m  managed/workspace  {text}\n"
    ),
    "wrapped": lambda text: "\n".join(text[start : start + 80] for start in range(0, len(text), 80)),
    "command": lambda text: text[text.index("echo ") :],
    "payload": lambda text: text.split('"')[1] + "\n",
}


@pytest.mark.parametrize("form", PASTED)
def test_explain_unpacks_an_error_however_it_is_pasted(site, form):
    error = packed(f"\nError: Request failed\n\n{EXPIRED}\n")
    said = site.run("explain", "-", stdin=PASTED[form](error).encode()).out
    assert "credentials-expired" in said and "H4sI" not in said


def test_explain_finds_an_error_that_has_no_heading(site):
    error = packed("No state file was found!\n").replace("diff (i.e. plan)", "list")
    assert "state-file-missing" in site.run("explain", "-", stdin=error.encode()).out


def test_a_provider_that_is_down_absent_or_was_killed(site):
    site.put(workspace("tofu"), tool="opentofu")
    assert site.causes("tofu") == ["controller-down"]
    site.put(workspace(error=STUCK, annotations={PENDING: ago(12)}), *provider(minutes=11, **OOM))
    assert site.causes("db") == ["create-result-unknown", "out-of-memory"]
    site.put(workspace(), *provider(ready=0, state={"waiting": {"reason": "CrashLoopBackOff"}}, **OOM))
    assert "OOMKilled" in site.run("why", "db").out


@pytest.mark.parametrize(
    ("minutes", "timeout", "told"), [(45, "20m", True), (15, "5m", False), (45, "1h", False)]
)
def test_a_first_apply_that_outlasts_the_timeout_is_told_of(site, minutes, timeout, told):
    site.put(workspace(annotations={PENDING: ago(minutes)}), *provider(args=[f"--timeout={timeout}"]))
    assert site.causes("db") == ["no-progress"] * told
    assert ("no-progress" in site.run("why").out) == told


def test_a_deletion_that_hangs_without_an_error_is_told_of(site):
    site.put(workspace(deletionTimestamp=ago(45), finalizers=[FINALIZER]), *provider())
    assert site.causes("db") == ["deletion-blocked"]


@pytest.mark.parametrize(("synced", "found"), [(60, ["no-progress"]), (1, [])])
def test_a_workspace_that_every_pass_creates_anew(site, synced, found):
    annotations = {PENDING: ago(2), "crossplane.io/external-create-succeeded": ago(1)}
    item = workspace(ready="False", synced={"lastTransitionTime": ago(synced)}, annotations=annotations)
    item["status"]["conditions"][0]["reason"] = "Creating"
    site.put(item, *provider())
    assert site.causes("db") == found


@pytest.mark.parametrize(("timeout", "told"), [("1s", True), ("20m", False)])
def test_a_kill_is_set_against_a_very_short_timeout(site, timeout, told):
    error = "connect failed: cannot initialize Terraform configuration: signal: killed"
    site.put(workspace(error=error), *provider(args=[f"--timeout={timeout}"]))
    assert ("hardly" in site.run("why", "db").out) == told


def test_the_reason_leads_and_not_the_step_that_failed(site):
    denied = "\nError: Failed to get configured named states: Error 403: Permission denied, forbidden\n"
    error = packed(denied).replace("diff (i.e. plan) Terraform configuration", "select Terraform workspace")
    site.put(workspace(error=error), *provider())
    assert site.causes("db")[0] == "cloud-permission-denied"


def test_no_backend_is_said_only_where_all_the_code_can_be_seen(site):
    site.load(CONFIGS["tf.m.upbound.io"], config(backend=None))
    site.put(workspace())
    site.put(workspace("remote", for_provider={"source": "Remote", "module": "git::https://git.example/a"}))
    site.put(workspace("own", for_provider={"module": 'terraform {\n  backend "s3" {}\n}\n'}))
    [finding] = site.run("why", "-o", "json").json["findings"]
    assert (finding["cause"], [ref["name"] for ref in finding["objects"]]) == ("state-not-kept", ["db"])


@pytest.mark.parametrize(
    ("hcl", "file", "flags", "backend"),
    [
        ('# backend "s3" {}\n/* backend "gcs" {} */ a = "http://b"', "", (), ("", "", "")),
        ("terraform {\n  cloud {\n  }\n}", "", (), ("cloud", "", "")),
        (
            'backend "kubernetes" {\n secret_suffix = "a"\n}\nb { namespace = "c" }',
            "",
            (),
            ("kubernetes", "default", "a"),
        ),
        (
            'backend "kubernetes" {}',
            'namespace = "n"',
            ("-backend-config=secret_suffix=b",),
            ("kubernetes", "n", "b"),
        ),
        (
            '{"terraform": {"backend": {"kubernetes": {"secret_suffix": "j"}}}}',
            "",
            (),
            ("kubernetes", "default", "j"),
        ),
    ],
)
def test_the_backend_is_read_from_hcl(hcl, file, flags, backend):
    assert parse_backend(hcl, file, flags) == backend


def test_doctor_finds_shared_states_and_missing_credentials(site):
    credentials = [{"source": "Secret", "secretRef": {"name": "cloud", "key": "a"}}]
    site.load(CONFIGS["tf.m.upbound.io"], config("other", credentials=credentials))
    site.put(workspace())
    site.put(workspace(namespace="other"))
    said = site.run("doctor", "-A", status=1).out
    assert "other/db, team/db share the state db" in said and "Secret other/cloud" in said


def test_details_name_the_claim_and_hide_the_modules_login(site):
    labels = {
        f"crossplane.io/{key}": value
        for key, value in (("claim-namespace", "shop"), ("claim-name", "orders"))
    }
    module = {"source": "Remote", "module": f"git::https://bot:{SECRET}@git.example/modules//db"}
    site.put(workspace(namespace="", labels=labels, for_provider=module, outputs={"port": 5432}))
    said = site.run("describe", "db").out
    assert all(
        words in said
        for words in ("shop/orders", "ProviderConfig default", "git.example/modules//db", "port")
    )
    assert SECRET not in said
    assert site.run("outputs", "db", "-o", "json").json["outputs"] == [
        {"name": "port", "sensitive": False, "value": 5432}
    ]


def as_json(name, operation, text):
    return json.dumps(
        {
            "level": "info",
            "logger": "provider-terraform",
            "msg": text,
            "request": name,
            "operation": operation,
        }
    )


def as_console(name, operation, text):
    fields = json.dumps({"request": name, "operation": operation})
    return f"2026-03-02T11:00:00.000Z\tINFO\tprovider-terraform\t{text}\t{fields}"


@pytest.mark.parametrize("record", [as_json, as_console])
@pytest.mark.parametrize("request_of", [lambda name: {"name": name}, str], ids=["mapping", "string"])
def test_the_logged_plan_opens_as_applied(site, record, request_of):
    site.put(workspace(for_provider={"enableTerraformCLILogging": True}))
    for name, operation, text in (
        ("db", "plan", TEXT),
        ("db", "apply", f"{TEXT}\nApply complete!\n"),
        ("other-db", "plan", "no"),
    ):
        site.log(record(request_of(name), operation, text))
    plan = site.run("plan", "db", "-o", "json").json
    assert (plan["standing"], plan["pending"], plan["counts"]["destroy"], plan["notes"]) == (
        "applied",
        False,
        1,
        [],
    )
    site.put(workspace(namespace="other"))
    for argv in (("plan",), ("logs",), ("logs", "--controller")):
        said = site.run(*argv, "team/db")
        assert "other/db has the same name" in said.out + said.err


def test_without_cli_logging_it_says_how_to_turn_that_on(site):
    site.put(workspace(), tool="opentofu")
    assert "spec.forProvider.enableTofuCLILogging: true" in site.run("plan", "db", status=1).err
