"""Runs the benchmarks, on Linux. The exit status is 1 if a target was missed."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import clusters, commands, console, floods, growth
from tests.benchmarks.cluster import running_cluster
from tests.benchmarks.programs import ROOT
from tests.benchmarks.report import Report
from tests.benchmarks.rig import Rig

ON_A_CLUSTER = {
    benchmark.__name__: benchmark
    for benchmark in (
        console.launch,
        console.idle,
        console.live,
        commands.get,
        commands.resources,
        commands.freeze,
        commands.reconcile,
        floods.log,
        floods.flood,
        floods.long_line,
        floods.open_plan,
        growth.requests,
        growth.scale,
        clusters.clusters,
    )
}
MODULES = ("plans", "plan_groups", "crossplane", "explain", "redaction", "bundles", "cluster_access")
"""Each has its own `main()`."""
LAST = {"soak": growth.soak}
"""It takes half an hour, and any other miss should show before that."""


def main():
    known = [*ON_A_CLUSTER, *MODULES, *LAST]
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}; default: all")
    parser.add_argument("--quick", action="store_true", help="fewer and shorter rounds")
    parser.add_argument("--save", action="store_true", help="write the figures into docs/performance.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    if arguments.save and arguments.quick:
        parser.error("the figures of a quick run are not for the manual")
    names, report = arguments.names or known, Report()

    def run(name, benchmark, *parameters):
        report.lines.clear()
        try:
            benchmark(*parameters)
        except (AssertionError, TimeoutError) as error:
            print(error, file=sys.stderr)
            report.missed.append(f"{name} did not finish")
        else:
            if arguments.save:
                report.save(name)

    def run_on_a_cluster(benchmarks):
        if not (chosen := list(filter(benchmarks.__contains__, names))):
            return
        with tempfile.TemporaryDirectory() as scratch, running_cluster(Path(scratch, "cluster")) as cluster:
            print(f"Each object is {cluster.object_size():,} bytes", flush=True)
            rig = Rig(cluster, Path(scratch), report, arguments.quick)
            for name in chosen:
                run(name, benchmarks[name], rig)

    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.2f}, Python {sys.version.split()[0]}")
    run_on_a_cluster(ON_A_CLUSTER)
    for name in filter(MODULES.__contains__, names):
        run(name, _in_own_process, name, report)
    run_on_a_cluster(LAST)
    report.exit()


def _in_own_process(name, report):
    command = [sys.executable, "-m", f"tests.benchmarks.{name}"]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    report.say(*done.stdout.splitlines())
    assert not done.returncode or "**missed**" in done.stdout, f"{name} ended with status {done.returncode}"
    if done.returncode:
        report.missed.append(name)


if __name__ == "__main__":
    main()
