"""An object in the middle of a run on a real API server, with no controller: the test writes the log."""

import re

from tests.support.hand_built import HEALTHY, RESOURCES, failing, progressing, runner, terraform_error
from tests.support.kubelet import NODE
from tftui.kube.resources import PODS

FLUX = RESOURCES["flux"]
_SPEC = {"interval": "1h", "sourceRef": {"kind": "GitRepository", "name": "infra"}}


def seed_object(apiserver, namespace, name, ready=HEALTHY):
    metadata = {"name": name, "namespace": namespace}
    return apiserver.seed(FLUX, {"metadata": metadata, "spec": _SPEC, "status": {"conditions": [ready]}})


def numbered_lines(text):
    """The numbers of the lines from `RunningObject.say` in a text, in order."""
    return [int(number) for number in re.findall(r"step-(\d+)-done", text)]


class RunningObject:
    """It is called `app`, so that it is the first row."""

    def __init__(self, apiserver, namespace):
        self.said = []
        self._apiserver, self._namespace = apiserver, namespace
        uid = seed_object(apiserver, namespace, "app", progressing("Terraform Planning"))["metadata"]["uid"]
        pod = runner("app-tf-runner", namespace=namespace)
        owner = {"apiVersion": FLUX.api_version, "kind": FLUX.kind, "name": "app", "uid": uid}
        pod["metadata"]["ownerReferences"] = [owner]
        pod["spec"]["nodeName"] = NODE
        self.run_id = apiserver.seed(PODS, pod)["metadata"]["uid"]

    def say(self, count=1):
        """Log some numbered lines. Returns the last."""
        for _ in range(count):
            self.said.append(len(self.said))
            line = f"step-{self.said[-1]}-done"
            self._apiserver.write_log(self._namespace, "app-tf-runner", "tf-runner", line)
        return line

    def fail(self, error):
        """As a controller ends a run: the Pod goes first."""
        self._apiserver.delete(PODS, self._namespace, "app-tf-runner")
        status = {"conditions": [failing(terraform_error(error))]}
        self._apiserver.patch(FLUX, self._namespace, "app", {"status": status}, "status")
