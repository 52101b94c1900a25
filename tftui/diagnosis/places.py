"""Advice from where an error is: in a file that a controller writes, or in someone else's module."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from tftui.diagnosis.logs.passage import Passage
from tftui.model.finding import Finding, Step
from tftui.text.patterns import pattern

_GENERATED_FROM = {
    "generated.auto.tfvars.json": "spec.vars, spec.varsFrom or spec.values",
    "backend_override.tf": "spec.backendConfig or spec.cloud",
    "crossplane-provider-config.tf": "the ProviderConfig's spec.configuration",
}
_DOWNLOADED = r"\.terraform[/\\]modules[/\\]([\w.-]++)[/\\]"
_MODULE_PATH = r"(?<![\w.])((?:module\.[\w-]++(?:\[[^\]]{0,200}+\])?\.)++)\w"
_MODULE_MAY_CAUSE = (
    "cloud-value-rejected",
    "provisioner-failed",
    "provider-bug",
    "provider-server-mismatch",
    "unrecognised",
)
_UNEXPECTED = "Unsupported argument"
_MANY_ARGUMENTS = 3


def place_details(place: str) -> dict[str, str]:
    """Neither a generated file nor a downloaded module is the user's to edit."""
    if origin := _GENERATED_FROM.get(place.partition(" line ")[0]):
        return {"generated_from": origin}
    if place.startswith("<empty>"):
        return {}
    downloaded = pattern(_DOWNLOADED).search(place)
    return {"faulty_line": place, "downloaded_module": downloaded[1] if downloaded else ""}


def with_module_step(finding: Finding, passage: Passage, tips: int) -> Finding:
    """`tips` is how many of the first steps are for this very error, and so stay first."""
    if finding.cause not in _MODULE_MAY_CAUSE:
        return finding
    if downloaded := pattern(_DOWNLOADED).search(passage.place):
        at = tips
        text = (
            f"This is in the downloaded module {downloaded[1]}. Check what you pass to it; if that is right, "
            "upgrade that module, or pin its last version that worked."
        )
    elif path := pattern(_MODULE_PATH).search(passage.address or "".join(passage.prose)):
        if passage.place:
            # The place is outside .terraform, so the module is the user's own.
            return finding
        at = max(tips, 1)
        name = path[1].rpartition("module.")[2].rstrip(".").partition("[")[0]
        text = f"If the module {name} is someone else's, upgrade it, or pin its last version that worked."
    else:
        return finding
    return replace(finding, next=(*finding.next[:at], Step(text), *finding.next[at:]))


def hollow_modules(passages: Iterable[Passage]) -> set[str]:
    """The module blocks that have so many unexpected arguments that the module itself is in doubt."""
    blocks = Counter(each.address for each in passages if _refuses_an_argument(each))
    return {block for block, count in blocks.items() if count >= _MANY_ARGUMENTS}


def with_hollow_step(finding: Finding, passage: Passage, hollow: set[str]) -> Finding:
    if passage.address not in hollow or not _refuses_an_argument(passage):
        return finding
    step = Step(
        f"Many arguments of {passage.address} are refused, so what was installed is empty or another "
        "version: check its source, //folder and version. If they are right, run init afresh, and then with "
        "another Terraform version."
    )
    return replace(finding, next=(step, *finding.next))


def _refuses_an_argument(passage: Passage) -> bool:
    return passage.address.startswith('module "') and _UNEXPECTED in "".join(passage.prose)
