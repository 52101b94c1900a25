"""The jobs that an operator comes for, each within its budget of keys."""

import tarfile
from pathlib import Path

from tests.support.console import demo


async def test_what_is_broken_and_what_shares_a_cause_takes_no_key_and_a_dead_runners_error_one():
    async with demo() as seat:
        await seat.sees(
            "platform/vpc", "Unsupported argument", "1 +8 blocked", "6 in 3 ns", "enable_classiclink"
        )
        await seat.sees("DEMO", "oncall", "read-write", "all namespaces", "live")
        await seat.sees("From Ready condition, ReconciliationFailed event")
        assert seat.text.count("Error: Unsupported argument") == 1
        await seat.press("l")
        await seat.sees("has no runner now", "Error: Unsupported argument")


async def test_a_plans_destroys_take_one_key():
    async with demo() as seat:
        await seat.choose("orders-db")
        await seat.press("p")
        await seat.sees("Replace (1)", "aws_db_instance.main", "holds data", "storage_encrypted")


async def test_a_lock_is_judged_and_broken_in_two_keys_and_the_name():
    async with demo(pace=0.01) as seat:
        await seat.choose("indexer")
        await seat.press("u")
        await seat.sees("holder gone", "No Pod indexer-tf-runner exists", "Type indexer to confirm")
        await seat.type("indexer")
        await seat.press("enter")
        await seat.sees("is broken. The unlock fields are reset")


async def test_a_namespace_is_frozen_and_thawed_in_eight_keys_and_the_names():
    async with demo(pace=0.01, view="objects") as seat:
        await seat.press("F")
        await seat.sees("Freeze namespace analytics (5 objects)")
        await seat.press("enter")
        await seat.sees("An ID")
        await seat.type("inc-7")
        await seat.press("enter")
        await seat.sees("Why?")
        await seat.type("database failover")
        await seat.press("enter")
        await seat.sees("5 objects frozen", "cannot stop an apply in flight")
        await seat.press("y")
        await seat.sees("Freeze inc-7: 5 objects frozen", "[frozen]")
        await seat.press("F")
        await seat.sees("Thaw inc-7 (5 objects, by oncall) database failover")
        await seat.press("enter")
        await seat.sees("analytics/legacy-etl: It stays suspended")
        await seat.press("y")
        await seat.sees("Thaw inc-7: 5 objects thawed. ! lists each")
        await seat.loses("[frozen]")
        assert seat.keys_pressed == 8
        await seat.press("!")
        await seat.sees("analytics/lake: thawed", "analytics/lake: frozen")


async def test_a_bundle_of_a_whole_cause_takes_two_keys():
    async with demo() as seat:
        await seat.type("j")
        await seat.press("b")
        await seat.sees("support bundle", "6 objects")
        await seat.press("enter")
        await seat.sees("Wrote")
    (written,) = Path.cwd().glob("*.tar.gz")
    with tarfile.open(written) as archive:
        assert any("ledger" in name for name in archive.getnames())


async def test_why_an_agent_pool_is_not_created_shows_with_no_key_and_is_tested_with_one():
    async with demo() as seat:
        await seat.choose("agents")
        await seat.sees("unauthorized")
        await seat.press("D", "f")
        await seat.sees("tfe.example.com", "rejected the token")


async def test_a_handover_note_takes_two_keys():
    async with demo() as seat:
        seat.bench.fleet.warn("kinds", "Workspaces are forbidden")
        await seat.press("H")
        await seat.sees("handover note")
        await seat.press("enter")
        await seat.sees("Saved")
    note = next(Path.cwd().glob("*.md")).read_text()
    assert "## Open" in note and "## Timeline" in note and "platform/vpc" in note
    assert "Workspaces are forbidden" in note.partition("## Not read")[2]


async def test_an_hcp_run_is_reviewed_and_approved_with_the_same_keys():
    async with demo(pace=0.01) as seat:
        await seat.choose("edge-cdn")
        await seat.press("a")
        await seat.sees("aws_acm_certificate.site", "y approve")
        await seat.press("y")
        await seat.sees("Type edge-cdn to confirm")
        await seat.type([*"edge-cdn", "enter"])
        await seat.sees("tfe/edge-cdn DONE")
        await seat.press("l")
        await seat.sees("Apply complete")
        await seat.press("d", "f")
        await seat.sees("Remote ID")
        assert seat.text.count(" Kind ") == 1
