"""How the operator's last pass over an object went, which only its log and its events tell."""

import re
from datetime import datetime

from msgspec import Struct, structs

from tftui.controllers.common.controller_log import LOST_RACE
from tftui.controllers.common.zap import ZapEntry
from tftui.controllers.hcp import kinds
from tftui.controllers.hcp.objects import SecretKey, Tracked
from tftui.kube.documents import dig
from tftui.model.stack import Ref
from tftui.text.safe import clean, one_line

LOG = "operator log"
UNAUTHORIZED = "hcp-unauthorized"
DELETION_BLOCKED = "deletion-blocked"
SPEC_INVALID = "SpecValidation"

_HARMLESS = (LOST_RACE, "Failed to parse TFE version")
_VERDICT_TITLES = (" Controller", "Spec Validation")
_FRAMEWORK_TITLES = ("Reconciler error", "Observed a panic")
_GOOD_ENDINGS = (
    "successfully reconcilied",
    "successfully reconciled",
    "waiting for",
    "new config version",
    "the object is removed",
    "the instance was removed",
)
_DELETION_FAILURES = ("failed to delete Agent Pool", " is unsuccessful: ")
"""The operator logs these under a step's title, and then calls the pass a success."""
_FAILED_DESTROY = re.compile(r"destroy run (\S+) is unsuccessful: (\w+)")
_MISSING_SOURCE = re.compile(
    r'(?P<kind>Secret|ConfigMap) "(?P<name>[^"]*)" not found'
    r'|unable to find key="(?P<key>[^"]*)" in (?P<holder_kind>secret|configMap)="(?P<holder>[^"]*)"'
)

_CAUSES = {
    UNAUTHORIZED: ("unauthorized",),
    "hcp-token-missing": ("missing API token", "token key "),
    "hcp-address-unreachable": (
        *("x509:", "no such host", "i/o timeout", "unsupported protocol scheme"),
        *("connection refused", "network is unreachable", "TLS handshake timeout"),
    ),
    "hcp-name-taken": ("Name has already been taken",),
    "outputs-not-written": ("is in use by different object",),
    "hcp-reference-missing": (
        *("not found for ", "was not found", "workspace ID not found"),
        *("cannot find ID for Workspace", "does not exist "),
    ),
    "hcp-spec-invalid": ("not enough tokens available",),
}


class Pass(Struct, frozen=True, kw_only=True):
    time: datetime | None
    source: str
    error: str = ""
    """Empty for a good pass."""
    reason: str = ""
    quote: str = ""
    since: datetime | None = None
    """When the first of the failures in a row happened."""
    attempts: int = 0
    cause: str = ""
    """Empty where the words allow several readings, as `resource not found` does."""
    success_follows: bool = False
    """The line that will call this pass a success is still to come."""


def with_cause(failure: Pass, token: SecretKey) -> Pass:
    return structs.replace(failure, cause=failure.cause or _cause(failure, token))


def _cause(failure: Pass, token: SecretKey) -> str:
    if failure.reason == SPEC_INVALID:
        return "hcp-spec-invalid"
    # The same words tell of the token's Secret and of a variable's.
    if missing := _MISSING_SOURCE.search(failure.error):
        kind, name = (missing["kind"] or missing["holder_kind"]).lower(), missing["name"] or missing["holder"]
        is_token = (kind, name) == ("secret", token.name) and missing["key"] in (None, token.key)
        return "hcp-token-missing" if is_token else "reference-missing"
    return next((cause for cause, signs in _CAUSES.items() if any(s in failure.error for s in signs)), "")


def failed_destroy(verdict: Pass) -> Tracked | None:
    told = _FAILED_DESTROY.fullmatch(verdict.error) if verdict.cause == DELETION_BLOCKED else None
    return Tracked(*told.groups()) if told else None


def is_harmless(error: str) -> bool:
    return any(sign in error for sign in _HARMLESS)


def subject_of(entry: ZapEntry) -> Ref | None:
    fields = entry.fields
    kind = next((kind for kind in kinds.BY_ID if isinstance(fields.get(kind), dict)), None)
    named = fields[kind] if kind else fields
    kind = kind or str(fields.get("controllerKind")).lower()
    namespace, name = dig(named, "namespace"), dig(named, "name")
    if kind in kinds.BY_ID and isinstance(namespace, str) and isinstance(name, str):
        return Ref(namespace, name, kind)
    return None


def may_be_verdict(text: str) -> bool:
    """A quick test that spares parsing the dozens of other lines in a pass."""
    if "ERROR" in text or any(sign in text for sign in _DELETION_FAILURES):
        return True
    return " Controller" in text and any(ending in text for ending in _GOOD_ENDINGS)


def read_verdict(entry: ZapEntry, text: str, time: datetime | None, before: Pass | None) -> Pass | None:
    """The pass that this entry ends, if it ends one."""
    title = entry.title.strip()
    in_deletion = any(sign in entry.message for sign in _DELETION_FAILURES)
    if entry.level != "error" and not in_deletion:
        if not (title.endswith(" Controller") and entry.message.startswith(_GOOD_ENDINGS)):
            return None
        if before and before.success_follows:
            return structs.replace(before, success_follows=False)
        return Pass(time=time, source=LOG)
    error = clean(entry.error or str(entry.fields.get("panic") or "") or entry.message or title)
    ends_pass = title.endswith(_VERDICT_TITLES) or title.startswith(_FRAMEWORK_TITLES)
    if is_harmless(error) or not (ends_pass or in_deletion):
        return None
    again = before if before and before.error else None
    return Pass(
        time=time,
        source=LOG,
        error=error,
        reason=SPEC_INVALID if title.endswith("Spec Validation") else "ReconcileFailed",
        quote=one_line(text.partition("\n")[0], 2000),
        since=again.since if again else time,
        attempts=again.attempts + 1 if again else 1,
        cause=DELETION_BLOCKED if in_deletion else "",
        success_follows=in_deletion,
    )
