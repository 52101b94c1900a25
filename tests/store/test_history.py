import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.secrets import pem, tokens
from tftui.model.evidence import Container, LogLine, Pod, Run, RunInputs
from tftui.model.stack import Ref
from tftui.model.timeline import Entry, Origin
from tftui.store import database
from tftui.store.history import HEAD_LINES, TAIL_LINES, History
from tftui.text.redaction import Redactor

NOW = datetime(2026, 1, 5, 10, tzinfo=UTC)
VPC, DNS = Ref("platform", "vpc", "flux"), Ref("platform", "dns", "flux")
RUN = Run(id="run-1", ref=VPC, started=NOW)


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    return tmp_path / "tftui" / "history.sqlite3"


@pytest.fixture
def console(file):
    opened = []

    def open_history(server="https://api.example.com", user="oncall", now=NOW, **options):
        opened.append(History.open(server, user, **{"clock": lambda: now, **options}))
        return opened[-1]

    yield open_history
    for history in opened:
        history.close()


def entry(id, minutes=0, ref=VPC, text=""):
    return Entry(
        id=id, time=NOW + timedelta(minutes=minutes), ref=ref, origin=Origin.ACTION, what="a", text=text
    )


def numbered(start, stop):
    return [LogLine(f"line {number}") for number in range(start, stop)]


def execute(file, script):
    file.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(script)


def test_a_version_1_file_is_read(console, file):
    execute(file, Path(__file__).with_name("history-v1.sql").read_text())
    history = console()
    (run,) = history.runs(VPC)
    assert (run.outcome, run.started, run.pod.containers[0].reason) == ("failed", NOW, "OOMKilled")
    assert history.log(run.id) == [LogLine("Error: denied", NOW, "error", "vpc-tf-runner")]
    assert history.last_good(VPC, "uid-1").providers == {"hashicorp/aws": "5.1.0"}
    assert [(entry.what, entry.who) for entry in history.entries(VPC)] == [("suspend", "oncall")]
    assert history.review(VPC, "digest-1") == "+ aws_vpc.main"
    assert (history.problem, file.stat().st_mode & 0o777) == ("", 0o600)


def test_nothing_is_created_before_first_use_and_then_only_privately(console, file):
    history = console()
    assert not file.parent.exists()
    history.save_run(RUN)
    assert [path.stat().st_mode & 0o777 for path in (file.parent, file)] == [0o700, 0o600]


def test_a_history_in_memory_leaves_no_file(file):
    history = History.in_memory()
    history.save_run(RUN)
    assert history.runs(VPC) == [RUN]
    assert not file.parent.exists()


def test_runs_are_updated_in_place_and_come_newest_first(console):
    later, ended = (
        Run(id="run-2", ref=VPC, started=NOW + timedelta(1)),
        Run(id="run-1", ref=VPC, outcome="failed"),
    )
    for run in (later, RUN, Run(id="other", ref=DNS), ended):
        console().save_run(run)
    assert console().runs(VPC) == [later, ended]


def test_entries_are_listed_once_and_oldest_first(console):
    console().save_entries(iter([entry("b", 2), entry("a", 1), entry("c", 0, DNS)]))
    console().save_entries([entry("b", 2, text="again")])
    assert console().entries(VPC) == [entry("a", 1), entry("b", 2, text="again")]
    assert [entry.id for entry in console().entries()] == ["c", "a", "b"]


def test_a_re_created_object_has_no_last_good_run_and_another_plan_no_review(console):
    history = console()
    history.save_last_good(VPC, "old", RunInputs(revision="a", spec={"token": "9f8e7d6c"}))
    history.save_review(VPC, "one", "text")
    assert history.last_good(VPC, "old") == RunInputs(revision="a", spec={"token": "9f8e7d6c"})
    assert (history.last_good(VPC, "new"), history.review(VPC, "two")) == (None, None)


@pytest.mark.parametrize("other", [{"server": "https://other.example.com"}, {"user": "viewer"}])
def test_another_server_or_user_sees_nothing(console, other):
    console().save_run(RUN)
    console().append_log("run-1", numbered(0, 1), 0)
    assert (console(**other).runs(VPC), console(**other).log("run-1")) == ([], [])


def test_two_consoles_recording_one_run_do_not_double_it(console):
    def record(history):
        for start in range(0, 200, 10):
            history.append_log("run-1", numbered(start, start + 15), start)
        return history.problem

    shared = console()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(record, [shared, shared, console(), console()])) == {""}
    assert console().log("run-1") == numbered(0, 205)


def test_a_flood_keeps_its_head_and_tail_and_says_what_was_dropped(console):
    history, total = console(), HEAD_LINES + TAIL_LINES + 500
    history.append_log("run-1", numbered(0, total), 0)
    history.append_log("run-1", numbered(HEAD_LINES, HEAD_LINES + 10), HEAD_LINES)
    log = history.log("run-1")
    assert "500 lines dropped" in log.pop(HEAD_LINES).text
    assert log == numbered(0, HEAD_LINES) + numbered(total - TAIL_LINES, total)


def test_no_secret_reaches_the_disk(console, file):
    token, block, known = tokens()["github"], pem(random.Random(0)).split("\n"), "Zq7" + "xW2pLm9"
    redactor = Redactor()
    redactor.learn(known)
    history = console(f"https://user:{token}@api.example.com", redactor=redactor)
    pod = Pod(namespace="a", name="b", containers=(Container(name="c", message=token),))
    history.save_run(Run(id="run-1", ref=VPC, summary=known, pod=pod))
    history.save_last_good(VPC, "uid", RunInputs(revision=token))
    history.save_entries([entry("a", text=f"{token[:9]}\x1b[0m{token[9:]}")])
    history.save_review(VPC, "digest", "\n".join(block))
    history.append_log("run-1", [LogLine("x" * 8180 + f" {token} " + "x" * 20_000)], 0)
    stored = file.read_bytes()
    assert b"[redacted:" in stored
    assert not [secret for secret in (token[:10], token[9:], known, *block) if secret.encode() in stored]


@pytest.mark.parametrize(
    "block", [pem(random.Random(1)).split("\n"), ["password = <<EOT", "first part", "second part", "EOT"]]
)
def test_a_secret_that_arrives_line_by_line_is_still_removed(console, block):
    history = console()
    for number, text in enumerate([*block, "Error: denied"]):
        history.append_log("run-1", [LogLine(text)], number)
    texts = [line.text for line in history.log("run-1")]
    assert not set(texts) & set(block[1:-1])
    assert texts[-1] == "Error: denied"


def test_old_records_expire_also_in_a_console_that_stays_open(console):
    times = [NOW]
    history = console(clock=lambda: times[-1], max_age_days=2)
    history.save_run(RUN)
    history.append_log("run-1", numbered(0, 1), 0)
    times.append(NOW + timedelta(days=1))
    history.save_entries([entry("a")])
    times.append(NOW + timedelta(days=2.5))
    assert (history.runs(VPC), history.log("run-1"), history.entries()) == ([], [], [entry("a")])


def test_the_file_stays_under_its_size_by_losing_old_logs_before_the_journal(console, file):
    history = console(max_bytes=300_000)
    history.save_entries([entry("a")])
    for run in range(20):
        history.append_log(f"run-{run}", numbered(0, 1000), 0)
    assert file.stat().st_size <= 300_000
    assert (history.log("run-0"), history.log("run-19")) == ([], numbered(0, 1000))
    assert history.entries() == [entry("a")]


@pytest.mark.parametrize(
    "damage", [lambda data: b"garbage" * 100, lambda data: data[:4096] + b"\xff" * len(data)]
)
def test_a_corrupt_file_is_set_aside_and_a_new_one_started(console, file, damage):
    console().save_run(Run(id="lost", ref=VPC))
    file.write_bytes(damaged := damage(file.read_bytes()))
    history = console()
    history.save_run(RUN)
    (aside,) = file.parent.glob("*.corrupt-*")
    assert aside.read_bytes() == damaged
    assert str(aside) in history.problem
    assert console().runs(VPC) == [RUN]


def test_a_console_that_loses_the_race_to_set_a_file_aside_uses_the_new_one(console, file, monkeypatch):
    def too_late(path, aside):
        path.replace(aside)
        raise FileNotFoundError

    file.parent.mkdir()
    file.write_bytes(b"garbage" * 100)
    monkeypatch.setattr(Path, "rename", too_late)
    console().save_run(RUN)
    assert console().runs(VPC) == [RUN]


def test_one_damaged_record_does_not_hide_the_others(console, file):
    console().save_entries([entry("a"), entry("b")])
    execute(file, "UPDATE records SET body = '{' WHERE key = 'a'")
    assert console().entries() == [entry("b")]


def test_a_file_that_is_deleted_while_in_use_is_made_again(console, file):
    history = console()
    history.save_entries([entry("a")])
    file.unlink()
    history.save_run(RUN)
    assert (console().runs(VPC), history.problem) == ([RUN], "")


def test_a_newer_file_is_left_untouched(console, file):
    execute(file, "CREATE TABLE future (a); PRAGMA user_version = 2")
    before, history = file.read_bytes(), console()
    history.save_run(RUN)
    assert "newer tftui" in history.problem
    assert (history.runs(VPC), file.read_bytes()) == ([RUN], before)


def test_an_unwritable_home_falls_back_to_memory(console, file):
    file.parent.write_text("a file where the folder should be")
    history = console()
    history.save_run(RUN)
    assert history.runs(VPC) == [RUN]
    assert "kept in memory" in history.problem


def test_a_full_disk_falls_back_to_memory_and_keeps_the_file_readable(console):
    console(clock=lambda: datetime.now(UTC)).save_run(RUN)
    script = """
import resource
from tftui.model.evidence import LogLine
from tftui.store.history import History
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
history = History.open("https://api.example.com", "oncall")
history.append_log("run-1", [LogLine("a line " * 20)] * 2000, 0)
print(len(history.log("run-1")), history.problem)
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.startswith("2000 Cannot use the history")
    assert console().runs(VPC) == [RUN]


def test_a_locked_file_is_reported_and_used_again_once_free(console, file, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.01)
    history = console()
    history.save_entries([entry("a")])
    with closing(sqlite3.connect(file, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        history.save_run(RUN)
        assert "locked" in history.problem
    history.save_run(RUN)
    assert (console().runs(VPC), history.problem) == ([RUN], "")


def test_text_that_is_not_valid_unicode_costs_only_its_own_record(console):
    history = console()
    history.save_run(Run(id="\ud800", ref=VPC))
    history.append_log("\ud800", numbered(0, 1), 0)
    history.save_run(RUN)
    assert (history.log("\ud800"), console().runs(VPC)) == ([], [RUN])
