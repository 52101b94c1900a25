"""A Workspace, decoded as far as its phase needs, and what its policies let a pass do."""

from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import msgspec
from msgspec import Struct

from tftui.controllers.common.fields import mapping_at, text_at, texts_at
from tftui.controllers.common.metadata import Metadata, read_metadata
from tftui.controllers.crossplane.kinds import FLAVOURS
from tftui.kube.cluster import Document
from tftui.kube.documents import decode
from tftui.kube.resources import Resource
from tftui.model.stack import Condition, Ref
from tftui.terraform.packed_errors import unpack_errors
from tftui.text.safe import clean, one_line
from tftui.text.times import EPOCH, parse_time

PAUSED = "crossplane.io/paused"
PAUSED_FIELD = ("metadata", "annotations", PAUSED)
REQUESTED = "crossplane.io/reconcile-requested-at"
CREATE_PENDING = "crossplane.io/external-create-pending"
FINALIZER = "finalizer.managedresource.crossplane.io"
STUCK_CREATE = "cannot determine creation result"

_ONE_CREATE = timedelta(minutes=5)
_CREATE_ENDS = ("crossplane.io/external-create-succeeded", "crossplane.io/external-create-failed")
_NO_CONDITION = Condition("", "")


class ConfigRef(NamedTuple):
    resource: Resource
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.resource.kind} {'/'.join(filter(None, (self.namespace, self.name)))}"


class _Condition(Struct, rename="camel", gc=False):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: str | None = None
    observed_generation: int = 0


class _Status(Struct, gc=False):
    conditions: tuple[_Condition, ...] = ()


class _Reference(Struct, frozen=True, gc=False):
    name: str = "default"
    kind: str = ""


class _ForProvider(Struct, gc=False, frozen=True):
    source: str = ""


class _Spec(Struct, rename="camel", gc=False):
    for_provider: _ForProvider = _ForProvider()
    provider_config_ref: _Reference = _Reference()
    management_policies: tuple[str, ...] = ("*",)
    deletion_policy: str = "Delete"


class _Object(Struct, gc=False):
    metadata: Metadata
    spec: _Spec = msgspec.field(default_factory=_Spec)
    status: _Status = msgspec.field(default_factory=_Status)


_DECODER = msgspec.json.Decoder(_Object)


class Workspace:
    def __init__(self, kind: str, raw: bytes) -> None:
        self.raw = raw
        self.flavour = FLAVOURS[kind]
        self.unreadable = ""
        try:
            decoded = _DECODER.decode(raw)
        except msgspec.ValidationError as error:
            decoded, self.unreadable = _Object(read_metadata(raw)), one_line(str(error))
        self.metadata, self.spec = decoded.metadata, decoded.spec
        self.ref = Ref(self.metadata.namespace, self.metadata.name, kind)
        self.conditions = tuple(map(_condition, decoded.status.conditions))
        self.synced = self.ready = _NO_CONDITION
        for condition in self.conditions:
            if condition.type == "Synced":
                self.synced = condition
            elif condition.type == "Ready":
                self.ready = condition

    @cached_property
    def document(self) -> Document:
        return decode(self.raw)

    @property
    def for_provider(self) -> Document:
        return mapping_at(self.document, "spec", "forProvider")

    @property
    def state_name(self) -> str:
        """That of its Terraform workspace."""
        return self.metadata.annotations.get("crossplane.io/external-name") or self.ref.name

    @property
    def config(self) -> ConfigRef:
        reference, namespace = self.spec.provider_config_ref, self.ref.namespace
        is_shared = bool(namespace) and reference.kind != "ProviderConfig"
        kind = "ClusterProviderConfig" if is_shared else "ProviderConfig"
        resource = self.flavour.resource(kind, namespaced_group=bool(namespace))
        return ConfigRef(resource, "" if is_shared else namespace, clean(reference.name))

    @property
    def is_inline(self) -> bool:
        return self.spec.for_provider.source == "Inline"

    @property
    def own_backend_text(self) -> str:
        """Its inline module, if that may have a backend block."""
        may_have = self.is_inline and (b"backend" in self.raw or b"cloud" in self.raw)
        return text_at(self.for_provider, "module") if may_have else ""

    @property
    def backend_flags(self) -> list[str]:
        return texts_at(self.for_provider, "initArgs") if b"backend-config" in self.raw else []

    @property
    def logs_commands(self) -> bool:
        return self.for_provider.get(self.flavour.logging_field) is True

    @property
    def known_as(self) -> tuple[str, str]:
        """Its claim and its composite. Either may be empty."""
        labels = self.metadata.labels
        claim = (labels.get("crossplane.io/claim-namespace"), labels.get("crossplane.io/claim-name"))
        return one_line("/".join(filter(None, claim))), one_line(labels.get("crossplane.io/composite", ""))

    @property
    def error(self) -> str:
        return self.synced.message if self.synced.reason == "ReconcileError" else ""

    @property
    def is_deleting(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    @property
    def is_paused(self) -> bool:
        return self.metadata.annotations.get(PAUSED) == "true" or not self.spec.management_policies

    @property
    def creating_since(self) -> datetime | None:
        """When a first apply began whose end the provider has not noted."""
        annotations = self.metadata.annotations
        if not (began := parse_time(annotations.get(CREATE_PENDING))):
            return None
        ended = max(parse_time(annotations.get(key)) or EPOCH for key in _CREATE_ENDS)
        return began if began > ended else None

    @property
    def is_created_again(self) -> bool:
        """Another first apply began long after one went well, and it is still not Available."""
        created = parse_time(self.metadata.annotations.get(CREATE_PENDING))
        is_creating = (
            self.ready.reason == "Creating" and self.synced.status == "True" and not self.is_deleting
        )
        began = max(self.ready.since or EPOCH, self.synced.since or EPOCH)
        return is_creating and began > EPOCH and (created or EPOCH) - began > _ONE_CREATE

    @property
    def is_stuck_creating(self) -> bool:
        return STUCK_CREATE in self.error and self.creating_since is not None

    @property
    def applies(self) -> bool:
        return not {"*", "Create", "Update"}.isdisjoint(self.spec.management_policies)

    @property
    def destroys_on_deletion(self) -> bool:
        """A policy that names Delete overrules `deletionPolicy: Orphan`."""
        policies = self.spec.management_policies
        return "Delete" in policies or ("*" in policies and self.spec.deletion_policy != "Orphan")


def _condition(stored: _Condition) -> Condition:
    return Condition(
        clean(stored.type),
        clean(stored.status),
        clean(stored.reason),
        stored.message and unpack_errors(clean(stored.message)),
        parse_time(stored.last_transition_time),
        stored.observed_generation,
    )
