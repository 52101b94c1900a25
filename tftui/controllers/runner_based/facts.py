"""What an object's spec and surroundings add to its error: the real names, and what has changed since."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from tftui.controllers.common.fields import mapping_at, mappings_at, text_at
from tftui.controllers.common.lookups import Lookups
from tftui.controllers.common.pods import name_and_tag
from tftui.controllers.runner_based.fixes.memory import as_in_a_pod
from tftui.controllers.runner_based.progress import left_behind
from tftui.controllers.runner_based.sources import fetch_source, source_name
from tftui.controllers.runner_based.terraform_object import TerraformObject
from tftui.errors import TftuiError
from tftui.kube.documents import dig
from tftui.model.evidence import Install, Pod
from tftui.model.pods import pod_trouble
from tftui.model.stack import ANY_ERROR, Observation
from tftui.text.safe import one_line
from tftui.text.times import age

_BAD_CREDENTIALS = ("credentials-expired", "credentials-missing")
NO_IDENTITY = ("runner-service-account-missing", "runner-rolebinding-missing")
_LOST_STATE = ("resource-already-exists", "backend-misconfigured", "saved-plan-stale")
_MOST_SECRETS = 4


async def credentials(lookups: Lookups, obj: TerraformObject, now: datetime) -> list[Observation]:
    """Where the runner's credentials can come from."""
    namespace, failed_at = obj.ref.namespace, obj.ready.since if obj.ready.status == "False" else None
    found = []
    for field, name in _secrets(obj)[:_MOST_SECRETS]:
        text, changed = one_line(f"Secret {namespace}/{name}, in {field}"), None
        with suppress(TftuiError):
            changed = await lookups.secret_changed(namespace, name)
        rotated = bool(changed and failed_at and changed > failed_at)
        text += f", {'was' if rotated else 'last'} changed {age(changed, now)} ago" if changed else ""
        found.append(
            Observation(
                field,
                True,
                text,
                next=(f"The runner reads {text}: see that it holds current credentials.",),
                commands=(("kubectl", "-n", namespace, "describe", "secret", name),),
                bears_on=_BAD_CREDENTIALS,
                mends=rotated,
            )
        )
    account = f"The runner runs as ServiceAccount {namespace}/{obj.service_account}"
    account += "" if found else ", and the spec gives it no Secret"
    bears_on = (*(() if found else _BAD_CREDENTIALS), "cloud-permission-denied")
    return [*found, Observation("spec", True, one_line(account), bears_on=bears_on)]


def _secrets(obj: TerraformObject) -> list[tuple[str, str]]:
    """Those that the runner gets as its environment come first."""
    path = (*obj.dialect.runner_template_path, "spec")
    template, spec, prefix = dig(obj.document, *path), obj.document.get("spec"), ".".join(path)
    named = [
        *((f"{prefix}.envFrom", dig(item, "secretRef")) for item in mappings_at(template, "envFrom")),
        *((f"{prefix}.env", dig(item, "valueFrom", "secretKeyRef")) for item in mappings_at(template, "env")),
        *(("spec.fileMappings", dig(item, "secretRef")) for item in mappings_at(spec, "fileMappings")),
        *(
            (f"spec.{field}", item)
            for field in ("varsFrom", "backendConfigsFrom")
            for item in mappings_at(spec, field)
            if item.get("kind") == "Secret"
        ),
    ]
    return list(dict.fromkeys((field, name) for field, item in named if (name := text_at(item, "name"))))


def mended_identity(checks: Sequence[Observation]) -> list[Observation]:
    """`checks` are of the runner's ServiceAccount, as it is now."""
    return [
        Observation(item.subject, True, item.text, bears_on=NO_IDENTITY, mends=True)
        for item in checks
        if item.ok
    ]


def memory_limit(obj: TerraformObject) -> list[Observation]:
    path = (*obj.dialect.runner_template_path, "spec", "resources", "limits", "memory")
    field, limit = ".".join(path), obj.runner_memory_limit
    if not limit:
        step = f"Set {field}, and the request beside it: without them a LimitRange or the node decides."
        return [Observation("spec", True, f"{field} is not set", next=(step,), bears_on=("out-of-memory",))]
    text = f"{field} is {limit}"
    return [Observation("spec", True, text, bears_on=("out-of-memory",), memory_limit=as_in_a_pod(limit))]


def backend(obj: TerraformObject) -> list[Observation]:
    """A state that is not kept makes every run the first."""
    config, source = mapping_at(obj.document, "spec", "backendConfig"), "spec.backendConfig"
    if config.get("disable"):
        step = (
            f"{source}.disable is set, so only a backend block in the code keeps the state. Without one, the "
            "state goes with each runner, and every run starts from nothing: set a backend before any import."
        )
    elif 'backend "local"' in text_at(config, "customConfiguration"):
        step = (
            f"{source} keeps the state in the runner, which goes after each run: set a remote backend first."
        )
    elif not config and not dig(obj.document, "spec", "cloud"):
        text = "Not set, so the state is in a Secret, whatever backend the code declares"
        return [Observation(source, True, text, bears_on=_LOST_STATE[:2])]
    else:
        return []
    return [Observation(source, True, step, next=(step,), bears_on=_LOST_STATE)]


def waiting_destroy(obj: TerraformObject) -> list[Observation]:
    step = "spec.destroy is set, so approving this plan DESTROYS all that the object manages."
    fact = Observation("spec.destroy", True, step, next=(step,), bears_on=("awaiting-approval",))
    return [fact] if obj.spec.destroy and not obj.skips_destroys else []


def changed_spec(obj: TerraformObject) -> list[Observation]:
    tried = obj.ready.generation or obj.status.observed_generation
    if obj.ready.status != "False" or obj.spec.suspend or not 0 < tried < obj.metadata.generation:
        return []
    text = f"The spec has changed since that run (generation {tried}, now {obj.metadata.generation})"
    step = f"{text}: reconcile first, as the error may be gone."
    return [Observation("spec", True, text, next=(step,), bears_on=(ANY_ERROR,))]


async def moved_source(lookups: Lookups, obj: TerraformObject) -> list[Observation]:
    name, revision = source_name(obj), ""
    # This only adds to an error, so a source that may not be read is no gap.
    with suppress(TftuiError):
        source = await lookups.once(("source", name), lambda: fetch_source(lookups.cluster, obj))
        revision = text_at(source, "status", "artifact", "revision")
    if not revision or obj.revision in ("", revision):
        return []
    text = one_line(f"{name} has changed since that run, to {revision}")
    step = f"{text}: reconcile first, as the error may be gone."
    return [Observation(name, True, text, next=(step,), bears_on=(ANY_ERROR,))]


async def missed_revision(lookups: Lookups, obj: TerraformObject, now: datetime) -> list[Observation]:
    if name := source_name(obj):
        # The object claims no trouble, so a source that may not be read is no gap.
        with suppress(TftuiError):
            source = await lookups.once(("source", name), lambda: fetch_source(lookups.cluster, obj))
            return list(left_behind(name, source, [obj], now))
    return []


def custom_image(obj: TerraformObject) -> list[Observation]:
    path = (*obj.dialect.runner_template_path, "spec", "image")
    image = one_line(text_at(obj.document, *path))
    bears_on = (
        "runner-image-wrong",
        "runner-crashed",
        "terraform-version-unsupported",
        "runner-tool-missing",
    )
    return [Observation(".".join(path), True, image, bears_on=bears_on)] if image else []


def runner_image(pods: Sequence[Pod], install: Install | None) -> list[Observation]:
    """A custom image is fine, so only the controller's own image, or another release's runner, is noted."""
    images = [c.image for pod in pods for c in pod.containers if c.name == pod.log_container]
    if not images or install is None:
        return []
    (name, tag), (own_name, own_tag) = name_and_tag(images[0]), name_and_tag(install.image)
    subject = f"Pod {pods[0].name}"
    if name == own_name and pod_trouble(pods[0]):
        text = one_line(f"{subject} runs {images[0]}, which is the controller's image and no runner")
        return [Observation(subject, False, text, "runner-image-wrong")]
    if tag.startswith(own_tag) or not (tag and own_tag):
        return []
    text = one_line(f"The runner's image is {images[0]}, and the controller is at {own_tag}")
    step = f"{text}: use a runner image that is built on that version."
    bears_on = ("runner-crashed", "runner-unreachable", "runner-image-wrong", "no-progress")
    return [Observation(subject, True, text, next=(step,), bears_on=bears_on)]
