"""Grouping a fleet's waiting plans, against `tofu show` on a tenth of them, and how the cost grows."""

import gzip
import io
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import closing
from pathlib import Path
from statistics import median

from tests.benchmarks import objects
from tests.benchmarks.cluster import Cluster, encoded
from tests.benchmarks.floods import MOST_KEY_MILLISECONDS, type_keys
from tests.benchmarks.objects import name_of, namespace_of
from tests.benchmarks.programs import Tftui
from tests.benchmarks.report import Report, p95
from tests.support.crds import FLUX_TERRAFORMS
from tests.support.tools import find_tool
from tftui.demo.standins.dialects import FLUX
from tftui.demo.standins.environment import reference
from tftui.kube.resources import SECRETS

PLANS, CHANGES, SHOWN, SCALE, MOST_GROWTH, ROUNDS = 200, 50, 20, 10, 12, 7
MODULE = f"""
variable "runtime" {{}}

resource "terraform_data" "function" {{
  count = {CHANGES}
  input = {{
    name    = "{name_of(0)}-${{count.index}}"
    runtime = var.runtime
    log     = "/${{var.runtime}}/{name_of(0)}"
  }}
}}
"""


def tofu(folder, *words):
    settings = folder / "tofurc"
    settings.write_text(
        f'provider_installation {{\n  filesystem_mirror {{\n    path = "{folder}"\n  }}\n}}\n'
    )
    environment = os.environ | {"TF_CLI_CONFIG_FILE": str(settings)}
    command = [find_tool("tofu") or sys.exit("tofu is not on PATH or in .tools/bin"), *words]
    return subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True).stdout


def real_plan(folder):
    (folder / "main.tf").write_text(MODULE)
    tofu(folder, "apply", "-auto-approve", "-var=runtime=python3.10")
    tofu(folder, "plan", "-out=tfplan", "-var=runtime=python3.12")
    with zipfile.ZipFile(folder / "tfplan") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def plan_of(number, entries):
    """Each has its own name in it, and the last of each hundred another runtime. Lengths stay as they are."""
    file, runtime = io.BytesIO(), b"python3.11" if number % 100 == 99 else b"python3.12"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            own = content.replace(name_of(0).encode(), name_of(number).encode())
            archive.writestr(name, own.replace(b"python3.12", runtime))
    return file.getvalue()


class WaitingCluster(Cluster):
    def let_wait(self, count, entries):
        self.populate(count)
        self._template["spec"] = {
            key: it for key, it in self._template["spec"].items() if key != "approvePlan"
        }
        waiting = objects.status(
            "Unknown", "TerraformPlannedWithChanges", "Plan generated", plan={"pending": objects.PLAN_ID}
        )
        self._commit_and_await([self._put(number, waiting) for number in range(count)], waiting)
        for number in range(count):
            name, namespace = name_of(number), namespace_of(number)
            metadata = {
                "namespace": namespace,
                "name": f"tfplan-default-{name}",
                "ownerReferences": [reference(self._server.read(FLUX_TERRAFORMS, namespace, name))],
                "labels": {FLUX.label("plan-name"): name, FLUX.label("plan-workspace"): "default"},
                "annotations": {"savedPlan": objects.PLAN_ID, "encoding": "gzip"},
            }
            data = {"tfplan": encoded(gzip.compress(plan_of(number, entries)))}
            self._server.seed(SECRETS, {"metadata": metadata, "data": data})


def timed(*works, rounds=ROUNDS):
    """For each, the median wall and CPU seconds of its programs. They take turns, as the machine drifts."""
    taken = [[_once(work) for work in works] for _ in range(rounds)]
    return [list(map(median, zip(*each, strict=True))) for each in zip(*taken, strict=True)]


def _once(work):
    started, before = time.monotonic(), os.times()
    work()
    return time.monotonic() - started, sum(os.times()[2:4]) - sum(before[2:4])


def group(tftui, count):
    found = json.loads(tftui.run("plans", "-A", "-o", "json")[1])
    assert [len(each["objects"]) for each in found["groups"]] == [count // 100, count - count // 100], found


def _keys_while_grouping(tftui):
    with tftui.open() as terminal:
        terminal.when(lambda screen: tftui.has_all(screen, SCALE * PLANS), "all objects")
        terminal.press(":")
        terminal.when_shown("tab completes")
        delays = terminal.delays(type_keys(terminal, 3))
        assert "the same" not in terminal.screen.text, "the plans were grouped before the last key"
    return delays


def main():
    report = Report()
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(WaitingCluster(Path(scratch, "cluster"))) as cluster,
    ):
        folder = Path(scratch)
        entries, tftui = real_plan(folder), Tftui(folder, cluster.kubeconfig())
        for number in range(SHOWN):
            (folder / f"{number}.tfplan").write_bytes(plan_of(number, entries))
        (folder / "large").mkdir()
        cluster.let_wait(PLANS, entries)
        theirs, small = timed(
            lambda: [tofu(folder, "show", f"{number}.tfplan") for number in range(SHOWN)],
            lambda: group(tftui, PLANS),
        )
        with closing(WaitingCluster(folder / "large" / "cluster")) as larger:
            larger.let_wait(SCALE * PLANS, entries)
            on_larger = Tftui(folder / "large", larger.kubeconfig())
            few, many = timed(lambda: group(tftui, PLANS), lambda: group(on_larger, SCALE * PLANS), rounds=3)
            delays = _keys_while_grouping(on_larger)
    report.section(
        f"plans on {PLANS} binary plans of {CHANGES} changes, against {SHOWN} tofu show calls", theirs="tofu"
    )
    report.ratio("Wall, s", small[0], theirs[0], 1)
    report.ratio("CPU, s", small[1], theirs[1])
    report.section("Ten times as many", f"{SCALE * PLANS:,}", str(PLANS))
    report.ratio("Wall, s", many[0], few[0], MOST_GROWTH)
    report.ratio("CPU, s", many[1], few[1], MOST_GROWTH)
    report.section(f"The console, while it groups {SCALE * PLANS:,}")
    report.figure("Key, median, ms", median(delays), MOST_KEY_MILLISECONDS)
    report.figure("Key, 95th percentile, ms", p95(delays))
    report.exit()


if __name__ == "__main__":
    main()
