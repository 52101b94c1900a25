"""A cluster in memory that holds given objects and logs, as a bug report describes them."""

import copy
import re
from contextlib import asynccontextmanager

from tftui.controllers import registry
from tftui.controllers.adapter import Context
from tftui.kube.cluster import Identity
from tftui.kube.fake.cluster import MemoryCluster
from tftui.kube.resources import Resource
from tftui.settings import Settings
from tftui.sources import Options, Source
from tftui.text.times import parse_time
from tftui.workbench import Workbench

_TIME = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d)")
_KLOG_DAY = re.compile(r"^[IWEF](\d\d)(\d\d)")


def _time_of(line, now):
    found = _TIME.search(_KLOG_DAY.sub(rf"{now.year}-\1-\2", line[:80]))
    return found and parse_time("{}-{}-{}T{}Z".format(*found.groups()))


@asynccontextmanager
async def scene_bench(scene, now):
    """`runner_log` belongs to the Pod in the scene's namespace, and `controller_log` to the other."""
    cluster = MemoryCluster(Identity(context="scene", server="memory", user="me"), lambda: now)
    uids = {(item["kind"], item["metadata"]["name"]): f"uid-{n}" for n, item in enumerate(scene["objects"])}
    for item in copy.deepcopy(scene["objects"]):
        metadata = item["metadata"]
        metadata["uid"] = uids[item["kind"], metadata["name"]]
        for reference in (*metadata.get("ownerReferences", ()), item.get("involvedObject", {})):
            reference["uid"] = uids.get((reference.get("kind"), reference.get("name")), "")
        group, _, version = item["apiVersion"].rpartition("/")
        plural = re.sub("y$", "ie", item["kind"].lower()) + "s"
        cluster.load(Resource(group, version, plural, item["kind"], "namespace" in metadata), item)
        if item["kind"] == "Pod":
            log = scene.get(
                "runner_log" if metadata["namespace"] == scene["namespace"] else "controller_log", ""
            )
            at = now
            for line in log.splitlines():
                at = _time_of(line, now) or at
                cluster.write_log(
                    metadata["namespace"], metadata["name"], item["spec"]["containers"][0]["name"], line, at
                )
    controllers = registry.controllers(Context(cluster, lambda: now, Settings()))
    source = Source(mode="demo", cluster=cluster, controllers=controllers, clock=lambda: now)
    async with Workbench(source, Options(no_history=True), Settings()) as bench:
        await bench.fleet.load()
        yield bench


async def verdict(scene, now):
    """The object as `get` shows it, and the findings of `why NAME`."""
    async with scene_bench(scene, now) as bench:
        stack = next(stack for stack in bench.fleet.stacks.values() if stack.ref.name == scene["name"])
        return stack, (await bench.causes.explain(stack)).findings
