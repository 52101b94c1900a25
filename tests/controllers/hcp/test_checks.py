import asyncio
from datetime import timedelta

import pytest

from tests.support.hcp_api import refusal
from tests.support.hcp_remote import failure_line
from tests.support.hcp_site import AS_OPERATOR, ago
from tftui.controllers.hcp import kinds
from tftui.controllers.hcp.kinds import AGENT_POOL, MODULE, PROJECT, WORKSPACE
from tftui.demo.hcp.fleet import ADDRESS
from tftui.demo.hcp.install import token_secret
from tftui.demo.hcp.outputs import killed
from tftui.demo.hcp.passes import tracked
from tftui.demo.hcp.seed import AGENTS, TOKEN
from tftui.diagnosis.rulebook import BUILT_IN
from tftui.hcp.errors import UnreachableError
from tftui.kube.cluster import Query
from tftui.kube.documents import list_documents
from tftui.kube.resources import DEPLOYMENTS, PODS

pytestmark = pytest.mark.usefixtures("unhurried")


async def causes(site, name):
    return [finding.cause for finding in await site.why(name)]


async def rerun(site, name):
    run = site.service.queue_run(site.workspace(name), "again")
    site.service.settle()
    await site.edit(name, {"status": {"runStatus": tracked(run)}}, "status")
    await site.open(**AS_OPERATOR)
    return (await site.why(name))[0]


async def test_the_four_steps_come_in_order_and_only_read(site):
    adapter = await site.open(**AS_OPERATOR)
    steps = await adapter.examine(await site.stack("agents"))
    assert [(seen.subject, seen.ok) for seen in steps] == [
        ("HCP Terraform Operator controller", True),
        ("address", True),
        ("operator log", False),
        ("API", True),
        ("token", False),
    ]
    top = (await site.why("agents"))[0]
    assert top.cause == "hcp-unauthorized"
    assert any(f"{ADDRESS}/api/v2/organizations/acme/agent-pools" in step.text for step in top.next)
    assert {request.method for request in site.requests} == {"GET"}


@pytest.mark.parametrize("options", [{}, {"use_operator_token": True}, {"environ": {"TFE_TOKEN": TOKEN}}])
async def test_an_address_from_the_cluster_alone_gets_no_request_at_all(site, options):
    adapter = await site.open(**options)
    assert await causes(site, "agents") == ["hcp-unauthorized"]
    found = await adapter.doctor([await site.stack("agents"), await site.stack("edge-cdn")], BUILT_IN)
    assert any(seen.ok is None and "--hcp-address" in seen.text for seen in found)
    assert site.requests == []


async def test_the_named_address_wins_over_the_clusters(site):
    site.reinstall("https://elsewhere.test")
    await site.open({"TFE_TOKEN": TOKEN}, address=ADDRESS)
    await site.why("edge-cdn")
    assert {request.url.split("/api")[0] for request in site.requests} == {ADDRESS}


async def test_an_unknown_address_is_not_guessed_for_the_operators_token(site):
    site.cluster.deny("list", DEPLOYMENTS)
    site.cluster.deny("list", PODS)
    await site.open(use_operator_token=True)
    await site.why("edge-cdn")
    assert site.requests == []
    await site.open(addresses=(ADDRESS,), use_operator_token=True)
    assert (await site.adapter.plan(await site.stack("edge-cdn"))).plan


async def test_an_enterprise_token_sent_to_the_hosted_service_is_told_apart(site):
    site.reinstall("")
    await site.open(use_operator_token=True)
    assert await causes(site, "agents") == ["hcp-unauthorized", "hcp-address-default"]
    assert all(request.url.startswith("https://app.terraform.io/") for request in site.requests)
    site.cluster.load(*token_secret("tfe", "tfc-agents", TOKEN))
    await site.open(**AS_OPERATOR)
    assert await causes(site, "agents") == ["hcp-unauthorized", "hcp-address-default"]
    assert "its token is for tfe.example.com" in (await site.why("agents"))[1].summary


async def test_an_unreachable_or_malformed_address_is_told_apart(site):
    def unreachable(_):
        raise UnreachableError("it timed out")

    site.intercept = unreachable
    site.log_pass(PROJECT, "platform-project", "EOF")
    await site.open(**AS_OPERATOR)
    assert "hcp-address-unreachable" in await causes(site, "platform-project")
    assert await causes(site, "edge-cdn") == ["awaiting-approval"]
    site.reinstall("tfe.example.com")
    await site.open()
    assert "hcp-address-unreachable" in await causes(site, "platform-project")


@pytest.mark.parametrize(
    ("kind", "spec", "spoil", "cause"),
    [
        (
            AGENT_POOL,
            {},
            lambda site: site.account.denied.add("can-update-agent-pools"),
            "hcp-permission-missing",
        ),
        (
            WORKSPACE,
            {},
            lambda site: site.account.denied.add("can-create-workspace"),
            "hcp-permission-missing",
        ),
        (PROJECT, {"organization": "typo"}, lambda site: None, "hcp-permission-missing"),
        (MODULE, {}, lambda site: setattr(site.account, "type", "organizations"), "hcp-permission-missing"),
        (
            AGENT_POOL,
            {},
            lambda site: site.service.entitlements.update(agents=False),
            "hcp-entitlement-missing",
        ),
        (AGENT_POOL, {"name": "build"}, lambda site: None, "hcp-name-taken"),
        (WORKSPACE, {"name": "mail"}, lambda site: None, "hcp-name-taken"),
        (PROJECT, {"name": "platform"}, lambda site: None, "hcp-name-taken"),
        (MODULE, {"workspace": {"name": "absent"}}, lambda site: None, "hcp-reference-missing"),
        (AGENT_POOL, {"name": "buil"}, lambda site: None, "hcp-operator-suspect"),
        (
            PROJECT,
            {"token": {"secretKeyRef": {"name": "gone", "key": "k"}}},
            lambda site: None,
            "hcp-token-missing",
        ),
    ],
)
async def test_the_token_test_names_the_one_thing_that_is_wrong(site, kind, spec, spoil, cause):
    site.add(kind, "new", spec, creationTimestamp=ago(minutes=5))
    spoil(site)
    adapter = await site.open(**AS_OPERATOR)
    failed = [seen.cause for seen in await adapter.examine(await site.stack("new")) if seen.ok is False]
    assert failed == ([cause, "no-progress"] if cause == "hcp-operator-suspect" else [cause])
    assert cause in await causes(site, "new")
    assert {request.method for request in site.requests} <= {"GET"}


async def test_a_404_in_the_log_is_explained_by_the_token_test(site):
    site.add(AGENT_POOL, "new")
    site.log_pass(AGENT_POOL, "new", "resource not found")
    site.service.entitlements["agents"] = False
    await site.open()
    assert await causes(site, "new") == ["hcp-permission-missing"]
    await site.open(**AS_OPERATOR)
    assert "hcp-entitlement-missing" in await causes(site, "new")


async def test_a_404_for_a_modules_workspace_says_which_name_is_meant(site):
    site.add(MODULE, "new", {"workspace": {"name": "till"}})
    site.log_pass(MODULE, "new", "resource not found")
    adapter = await site.open()
    steps = [step for seen in await adapter.examine(await site.stack("new")) for step in seen.next]
    assert any("spec.workspace.name is the name in HCP Terraform" in step for step in steps)


async def test_a_personal_token_that_works_does_not_clear_the_operators(site):
    adapter = await site.open({"TFE_TOKEN": TOKEN}, address=ADDRESS)
    assert await causes(site, "agents") == ["hcp-unauthorized"]
    assert "--use-operator-token" in (await adapter.examine(await site.stack("agents")))[-1].text


async def test_a_rejected_personal_token_fails_doctor_but_no_object(site):
    adapter = await site.open({"TFE_TOKEN": '"quoted"'}, address=ADDRESS)
    assert await causes(site, "edge-cdn") == ["awaiting-approval"]
    last = (await adapter.doctor([await site.stack("edge-cdn")], BUILT_IN))[-1]
    assert (last.ok, last.cause) == (False, "hcp-unauthorized")
    assert "quotes" in last.next[0]


async def test_a_mistyped_address_flag_costs_only_the_token_test(site):
    adapter = await site.open(address="https://tfe example")
    found = await adapter.examine(await site.stack("agents"))
    assert [seen.ok for seen in found] == [True, True, False, None]
    assert "is not of the form" in found[-1].text


async def test_a_host_that_rejects_even_the_ping_is_reachable(site):
    site.intercept = lambda _: refusal(401, "unauthorized")
    await site.open(**AS_OPERATOR)
    assert await causes(site, "agents") == ["hcp-unauthorized"]


async def test_an_unwatched_namespace_is_named(site):
    site.reinstall(ADDRESS, "--namespace=infra", "--namespace", "payments")
    site.add(PROJECT, "new", finalizers=[], creationTimestamp=ago(minutes=5))
    await site.open(**AS_OPERATOR)
    top = (await site.why("new"))[0]
    assert (top.cause, top.summary[-15:]) == ("controller-ignores-namespace", "infra, payments")


async def test_a_killed_plan_is_linked_to_its_agents_oom_kill(site):
    adapter = await site.open(**AS_OPERATOR)
    finding = (await site.why("data-lake"))[0]
    assert finding.cause == "out-of-memory"
    assert f"{AGENTS[0]} was OOMKilled, with its limit of 512Mi" in finding.summary
    assert "TRACE" not in finding.evidence[0].text
    assert [step.text for step in finding.next if "Raise" in step.text] == [finding.next[0].text]
    assert [pod.name for pod in await adapter.runners(await site.stack("data-lake"))] == AGENTS[:1]
    await site.open()
    assert await causes(site, "data-lake") == ["hcp-run-errored"]


async def test_a_killed_remote_plan_gets_the_memory_setting_and_a_bundle(site):
    site.workspace("data-lake").pool = None
    site.workspace("data-lake").crash = killed("2026-03-02T11:42:00Z")
    finding = await rerun(site, "data-lake")
    advice = " ".join(step.text for step in finding.next)
    assert finding.cause == "out-of-memory"
    assert "TFE_CAPACITY_MEMORY" in advice
    assert "tftui bundle tfe/data-lake" in advice


async def test_an_errored_plan_leads_with_terraforms_own_error(site):
    site.workspace("data-lake").crash = failure_line(
        "No value for required variable", 'The variable "x" is not set.'
    )
    assert (await rerun(site, "data-lake")).cause == "variable-missing"


@pytest.mark.parametrize(
    ("gate", "words"),
    [
        ({"policy": "soft_failed"}, "1 soft-failed"),
        ({"policy": "hard_failed"}, "1 hard-failed"),
        ({"task": "failed"}, "2 findings"),
    ],
)
async def test_the_gate_that_stops_a_run_is_named(site, gate, words):
    vars(site.workspace("data-lake")).update(gate, crash="")
    finding = await rerun(site, "data-lake")
    assert finding.cause == "hcp-policy-blocked"
    assert words in finding.summary + "".join(quote.text for quote in finding.evidence)


@pytest.mark.parametrize(
    ("agents", "hours", "found"),
    [("idle idle busy", 3, ["hcp-agents-idle"]), ("idle busy busy", 3, []), ("idle idle idle", 0.1, [])],
)
async def test_a_pool_that_stays_scaled_up_with_idle_agents_says_so(site, agents, hours, found):
    pool = site.workspace("data-lake").pool
    pool.agents = dict(zip("abc", agents.split(), strict=True))
    scaled = {"desiredReplicas": 3, "lastScalingEvent": ago(hours=hours)}
    status = {"agentPoolID": pool.id, "observedGeneration": 1, "autoscaling": scaled}
    site.add(AGENT_POOL, "scaled", {"autoscaling": {"minReplicas": 1, "maxReplicas": 3}}, status)
    await site.open(**AS_OPERATOR)
    assert await causes(site, "scaled") == found
    assert (await site.stack("scaled")).doubtful == (hours > 1)


async def test_a_queued_run_with_no_living_agent_says_so(site):
    lake = site.workspace("data-lake")
    lake.pool.agents = {"a": "exited", "b": "unknown"}
    site.service.queue_run(lake, "again").status = "plan_queued"
    await site.edit("data-lake", {"status": {"runStatus": tracked(lake.current_run)}}, "status")
    await site.open(**AS_OPERATOR)
    assert await causes(site, "data-lake") == ["hcp-no-agents"]


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"metadata": {"annotations": {kinds.PAUSED: "true"}}}, "", "it is paused"),
        ({}, 'Secret "tfc-owner" not found', "its token is gone"),
        ({"spec": {"deletionPolicy": "soft"}}, "", "manages 12 resources"),
        ({"metadata": {"finalizers": ["other.test/hold"]}}, "", "other.test/hold remains"),
    ],
)
async def test_a_stuck_deletion_is_explained(site, change, error, words):
    await site.edit("edge-cdn", change)
    await site.cluster.delete(WORKSPACE.resource, "tfe", "edge-cdn")
    site.log_pass(WORKSPACE, "edge-cdn", error)
    site.now += timedelta(minutes=5)
    await site.open(**AS_OPERATOR)
    assert words in next(
        found.summary for found in await site.why("edge-cdn") if found.cause == "deletion-blocked"
    )


@pytest.mark.parametrize(
    ("name", "words"), [("edge-cdn", "waits for approval"), ("data-lake", "never retried")]
)
async def test_a_destroy_run_is_read_from_the_api(site, name, words):
    await site.edit(
        name, {"status": {"destroyRunID": site.workspace(name).current_run.id, "runStatus": None}}, "status"
    )
    await site.cluster.delete(WORKSPACE.resource, "tfe", name)
    site.now += timedelta(minutes=5)
    adapter = await site.open(**AS_OPERATOR)
    assert words in (await adapter.examine(await site.stack(name)))[-1].text


async def test_a_deletion_is_still_explained_when_its_workspace_is_out_of_sight(site):
    await site.edit("edge-cdn", {"spec": {"deletionPolicy": "soft"}})
    await site.cluster.delete(WORKSPACE.resource, "tfe", "edge-cdn")
    site.now += timedelta(minutes=5)
    site.intercept = lambda request: refusal(404) if "/workspaces/" in request.url else None
    adapter = await site.open(**AS_OPERATOR)
    assert "waits until it is empty" in (await adapter.examine(await site.stack("edge-cdn")))[-1].text


async def test_examining_many_objects_tests_their_one_token_once(site):
    for number in range(30):
        site.add(PROJECT, f"p{number}", status={"id": next(iter(site.service.projects))})
    adapter = await site.open(**AS_OPERATOR)
    await asyncio.gather(*[adapter.examine(await site.stack(f"p{number}")) for number in range(30)])
    assert len(site.requests) == 4


async def test_a_failing_api_leaves_checks_unknown_and_raises_nothing(site):
    await site.edit("edge-cdn", {"status": {"destroyRunID": "run-gone"}}, "status")
    await site.cluster.delete(WORKSPACE.resource, "tfe", "edge-cdn")
    site.now += timedelta(minutes=5)
    site.intercept = lambda request: None if request.url.endswith("ping") else refusal(503)
    adapter = await site.open(**AS_OPERATOR)
    found = await adapter.examine(await site.stack("edge-cdn"))
    assert [seen.subject for seen in found if seen.ok is None] == ["token", "run"]
    assert found[-1].cause == "deletion-blocked"


async def test_an_operator_that_is_not_found_does_not_outshout_a_failed_run(site):
    for resource in (DEPLOYMENTS, PODS):
        for document in await list_documents(site.cluster, Query(resource)):
            await site.cluster.delete(
                resource, document["metadata"]["namespace"], document["metadata"]["name"]
            )
    site.add(
        WORKSPACE,
        "errored",
        status={"workspaceID": "ws-1", "runStatus": {"status": "errored"}, "observedGeneration": 1},
    )
    site.add(WORKSPACE, "untouched")
    await site.open()
    assert await causes(site, "errored") == ["hcp-run-errored"]
    assert await causes(site, "untouched") == ["controller-down"]
