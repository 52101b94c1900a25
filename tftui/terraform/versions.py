"""Which Terraform and which providers a run used."""

import re
from collections.abc import Iterator

from msgspec import Struct

_VERSION = r"(\d{1,9}\.\d{1,9}\.\d{1,9}(?:-[\w.]{0,40}\w)?)"
_SOURCE = r"([\w./:-]{1,200}+)"
# Each pattern starts with a literal, which keeps a search through megabytes of log fast.
_TOOL = tuple(
    rf'{name} (?:v|version: )?{_VERSION}(?= *+(?:["\r\n]|$|[0-9a-f]{{40}}))'
    for name in ("Terraform", "OpenTofu")
)
_PROVIDER = (
    rf"- (?:Installing|Installed|Using previously-installed|Using) {_SOURCE} v{_VERSION}",
    rf"\+ provider[ .]{_SOURCE} v{_VERSION}",
    rf"Installed provider version: {_SOURCE} v{_VERSION}",
    rf'- Downloading plugin for provider "([\w-]{{1,100}})" (?:\([\w./-]{{1,200}}\) |\()?{_VERSION}',
)
_LOCKED_PROVIDER = r'provider\s+"([^"\n]{1,200})"\s*\{[^{}]{0,4000}?\bversion\s*=\s*"([^"\n]{1,60})"'
_PUBLIC_REGISTRY = r"^registry\.(?:terraform\.io|opentofu\.org)/"


class Versions(Struct, frozen=True):
    terraform: str = ""
    """Empty if the text does not say."""
    providers: dict[str, str] = {}
    """Version by source address, such as `hashicorp/kubernetes`."""


def versions_from_log(text: str) -> Versions:
    """Versions named by `init`, `version` or `-json` output. The last mention wins."""
    tools = [match[1] for match in _in_order(_TOOL, text)]
    providers = {_source_address(match[1]): match[2] for match in _in_order(_PROVIDER, text)}
    return Versions(tools[-1] if tools else "", providers)


def providers_from_lock_file(text: str) -> dict[str, str]:
    """Version by source address, from a `.terraform.lock.hcl`."""
    code = "\n".join(line for line in text.splitlines() if not line.lstrip().startswith(("#", "//")))
    return {_source_address(match[1]): match[2] for match in re.finditer(_LOCKED_PROVIDER, code)}


def _in_order(patterns: tuple[str, ...], text: str) -> Iterator[re.Match[str]]:
    matches = (match for pattern in patterns for match in re.finditer(pattern, text))
    return iter(sorted(matches, key=re.Match.start))


def _source_address(name: str) -> str:
    """Terraform and OpenTofu each leave out their own registry, and before 0.13 the namespace too."""
    name = re.sub(_PUBLIC_REGISTRY, "", name.lower())
    return name if "/" in name else f"hashicorp/{name}"
