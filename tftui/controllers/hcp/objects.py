"""The few fields of the six kinds that tftui decides on, under one set of names."""

from datetime import datetime

import msgspec
from msgspec import Struct, field

from tftui.controllers.adapter import Kind
from tftui.controllers.common.metadata import Metadata
from tftui.controllers.hcp import kinds
from tftui.controllers.hcp.operator import version_of
from tftui.errors import TftuiError
from tftui.model.evidence import Install
from tftui.model.stack import Ref, Stack
from tftui.text.safe import one_line
from tftui.text.times import parse_time

_BEFORE_POLICIES = {
    kinds.WORKSPACE: ((2, 7), "force"),
    kinds.AGENT_POOL: ((2, 9), "destroy"),
    kinds.PROJECT: ((2, 9), "soft"),
    kinds.MODULE: ((2, 9), "retain"),
}
"""The first release with `spec.deletionPolicy`, and what the earlier ones do."""


class _Manager(Struct, frozen=True, gc=False):
    time: str | None = None
    subresource: str = ""


class _Metadata(Metadata, rename="camel", gc=False):
    managed_fields: tuple[_Manager, ...] = ()


class Named(Struct, frozen=True, gc=False):
    id: str = ""
    name: str = ""


class _Present(Struct, frozen=True, gc=False):
    """A mapping whose fields do not matter here."""


class Tracked(Struct, frozen=True, gc=False):
    """A run or a configuration version, as the operator last saw it."""

    id: str = ""
    status: str = ""


class SecretKey(Struct, frozen=True, gc=False):
    name: str = ""
    key: str = ""


class _Token(Struct, frozen=True, rename="camel", gc=False):
    secret_key_ref: SecretKey = SecretKey()


class _Autoscaling(Struct, frozen=True, rename="camel", gc=False):
    """Of the spec, or of the status."""

    min_replicas: int = 0
    desired_replicas: int = 0
    last_scaling_event: str | None = None


class Spec(Struct, frozen=True, rename="camel", gc=False):
    organization: str = ""
    name: str = ""
    token: _Token = _Token()
    apply_method: str = "manual"
    execution_mode: str = "remote"
    deletion_policy: str = ""
    destroy_on_deletion: bool = False
    agent_pool: Named = Named()
    project: Named = Named()
    workspace: Named = Named()
    agent_deployment: _Present | None = None
    autoscaling: _Autoscaling | None = None


class Status(Struct, frozen=True, rename="camel", gc=False):
    observed_generation: int = 0
    id: str = ""
    workspace_id: str = field(default="", name="workspaceID")
    update_at: int = 0
    agent_pool_id: str = field(default="", name="agentPoolID")
    destroy_run_id: str = field(default="", name="destroyRunID")
    agent_pool: Named = Named()
    run_status: Tracked = Tracked()
    run: Tracked = Tracked()
    plan: Tracked = Tracked()
    configuration_version: Tracked = Tracked()
    autoscaling: _Autoscaling | None = None


class _Document(Struct, gc=False):
    metadata: _Metadata
    spec: Spec = Spec()
    status: Status = Status()


_decoder = msgspec.json.Decoder(_Document)


class UnreadableObjectError(TftuiError):
    pass


class HcpObject:
    __slots__ = ("fresher_run", "kind", "metadata", "operator", "ref", "spec", "status")

    def __init__(self, kind: Kind, raw: bytes) -> None:
        try:
            document = _decoder.decode(raw)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise UnreadableObjectError(
                f"The {kind.resource.kind} does not fit its schema: {error}"
            ) from None
        self.kind = kind
        self.operator: Install | None = None
        """The install that serves it, where that is known."""
        self.fresher_run: Tracked | None = None
        """The run as the API gave it, while the status lags behind."""
        self.metadata, self.spec, self.status = document.metadata, document.spec, document.status
        self.ref = Ref(self.metadata.namespace, self.metadata.name, kind.id)

    @classmethod
    def of(cls, stack: Stack) -> "HcpObject":
        return cls(kinds.BY_ID[stack.ref.kind], stack.raw)

    @property
    def noun(self) -> str:
        return self.kind.resource.kind

    @property
    def has_runs(self) -> bool:
        return self.kind in (kinds.WORKSPACE, kinds.MODULE)

    @property
    def has_workspace(self) -> bool:
        """Whether its remote workspace is known yet."""
        return self.has_runs and bool(self.remote_id)

    @property
    def remote_id(self) -> str:
        status = self.status
        return one_line(status.workspace_id or status.agent_pool_id or status.agent_pool.id or status.id)

    @property
    def run(self) -> Tracked:
        """The run that can be applied. `status.plan` never can."""
        run = self.fresher_run or (self.status.run if self.kind is kinds.MODULE else self.status.run_status)
        return Tracked(one_line(run.id), one_line(run.status))

    @property
    def is_queued(self) -> bool:
        """Whether its run stands behind another run or a lock."""
        return self.run.status == "pending"

    @property
    def deleting(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    @property
    def paused(self) -> bool:
        return self.metadata.annotations.get(kinds.PAUSED) == "true" and self.kind is not kinds.AGENT_TOKEN

    @property
    def requested_run(self) -> str:
        """The type of run that `run-new` asks for; empty once the operator has taken the request."""
        annotations = self.metadata.annotations
        if self.kind is not kinds.WORKSPACE or annotations.get(kinds.RUN_NEW) != "true":
            return ""
        return one_line(annotations.get(kinds.RUN_TYPE, ""), 40) or "plan"

    @property
    def auto_applies(self) -> bool:
        """A Module does not say: that is a setting of its remote workspace."""
        return self.kind is kinds.WORKSPACE and self.spec.apply_method == "auto"

    @property
    def unobserved(self) -> bool:
        """Whether the operator has yet to finish a pass over this spec."""
        # Only a finished pass writes a run into the status.
        observed = self.status.observed_generation or (self.metadata.generation if self.run.id else 0)
        return not self.remote_id or observed < self.metadata.generation

    @property
    def edited(self) -> datetime | None:
        """When anything but the status was last written, if the object tells."""
        return self._last_write("")

    @property
    def status_changed(self) -> datetime | None:
        """When the operator last wrote something new into the status, if the object tells."""
        return self._last_write("status")

    def _last_write(self, subresource: str) -> datetime | None:
        times = (entry.time for entry in self.metadata.managed_fields if entry.subresource == subresource)
        return max(filter(None, map(parse_time, times)), default=None)

    @property
    def deletion_policy(self) -> str:
        """What the operator will do, which an old one does whatever the field says."""
        if self.spec.destroy_on_deletion:
            return "destroy"
        stated = one_line(self.spec.deletion_policy)
        first, earlier = _BEFORE_POLICIES.get(self.kind, ((0, 0), "retain"))
        version = version_of(self.operator)
        # A CRD that has the field fills it in, so its absence marks an old release.
        return earlier if not stated or (version and version < first) else stated

    @property
    def deletion_caveat(self) -> str:
        """Why `deletion_policy` is not simply the field."""
        stated = self.spec.deletion_policy
        if self.spec.destroy_on_deletion or self.deletion_policy in (stated, "retain"):
            return ""
        old = "operators before {}.{}".format(*_BEFORE_POLICIES[self.kind][0])
        if self.has_outdated_crd:
            return f"under {old}; this one never finishes a deletion, as its CRD lacks spec.deletionPolicy"
        return f"{old} have no spec.deletionPolicy"

    @property
    def has_outdated_crd(self) -> bool:
        """Helm upgrades an operator, but not its CRDs."""
        first, earlier = _BEFORE_POLICIES.get(self.kind, ((0, 0), "retain"))
        version = version_of(self.operator)
        return (
            not self.spec.deletion_policy and earlier != "retain" and version is not None and version >= first
        )

    @property
    def destroy_run_status(self) -> str:
        return self.run.status if self.deleting and self.run.id == self.status.destroy_run_id else ""

    @property
    def operator_finalizers(self) -> list[str]:
        own = (kinds.finalizer_of(self.kind), kinds.V1_FINALIZER)
        return [name for name in self.metadata.finalizers if name in own]
