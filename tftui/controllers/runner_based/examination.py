"""Chooses the checks that can explain one object's trouble."""

from collections.abc import Sequence
from contextlib import suppress

from tftui.controllers.common.checks import checked
from tftui.controllers.common.install import install_health
from tftui.controllers.common.load_balancers import pending_load_balancers
from tftui.controllers.common.lookups import Lookups
from tftui.controllers.runner_based import deletion, facts, runner_checks
from tftui.controllers.runner_based.dialects import Dialect
from tftui.controllers.runner_based.locks import FindInstall, failed_unlock, find_lock
from tftui.controllers.runner_based.progress import needless_wait
from tftui.controllers.runner_based.terraform_object import TerraformObject
from tftui.errors import TftuiError
from tftui.model.evidence import Install, Pod
from tftui.model.pods import pod_trouble
from tftui.model.stack import Observation, Phase, Stack
from tftui.text.times import EPOCH, Clock

RUNNER_REASONS = ("RunnerConnectionFailed", "RunnerQuotaExhausted", "RunnerCannotRun")
_INPUT_REASONS = (
    "VarsGenerationFailed",
    "BackendConfigurationFailed",
    "TFExecNewFailed",
    "SourceFetchFailed",
)


class Examiner:
    def __init__(self, lookups: Lookups, dialect: Dialect, install: FindInstall, clock: Clock) -> None:
        self._lookups = lookups
        self._cluster = lookups.cluster
        self._dialect = dialect
        self._install = install
        self._clock = clock

    async def examine(self, obj: TerraformObject, stack: Stack, pods: Sequence[Pod]) -> list[Observation]:
        """The set-up is checked only where it can be the cause, so that it never outshouts a real error."""
        found: list[Observation] = []
        if stack.has(Phase.DELETING):
            found += await self._deletion(obj)
        elif _is_silent(stack):
            found += await self._controller_at_work(obj)
            if not _any_failed(found):
                found += await self._silent_runner(obj, pods)
        if stack.reason in RUNNER_REASONS:
            found += await self._failed_runner(obj, pods)
        if stack.reason == "ArtifactFailed" and "rpc error" not in stack.message:
            found += await runner_checks.source(self._cluster, obj)
        if stack.reason in _INPUT_REASONS:
            found += await runner_checks.references(self._lookups, obj)
        if "/var/run/secrets/" in stack.message:
            found += runner_checks.token_readable(obj)
        if obj.unlock_requested:
            found += await self._stuck_unlock(obj, stack)
        if stack.has(Phase.FAILED):
            found += await self._facts(obj, stack, pods)
        elif stack.phase is Phase.BLOCKED:
            # Its status says what it waits for, so a dependency that may not be read is no gap.
            with suppress(TftuiError):
                found += await needless_wait(self._cluster, obj, self._clock())
        elif stack.has(Phase.AWAITING_APPROVAL):
            found += facts.waiting_destroy(obj)
        elif stack.phase is Phase.READY and not obj.spec.suspend:
            found += await facts.missed_revision(self._lookups, obj, self._clock())
        return found + await pending_load_balancers(self._lookups, stack.message)

    async def controller_may_work(self, obj: TerraformObject) -> bool:
        return not _any_failed(await self._controller_at_work(obj))

    async def _facts(self, obj: TerraformObject, stack: Stack, pods: Sequence[Pod]) -> list[Observation]:
        """Each counts only beside the causes that it bears on, and none is a gap if it cannot be read."""
        found = [
            *facts.changed_spec(obj),
            *await facts.moved_source(self._lookups, obj),
            *await facts.credentials(self._lookups, obj, self._clock()),
            *facts.memory_limit(obj),
            *facts.backend(obj),
            *facts.custom_image(obj),
        ]
        if stack.reason in RUNNER_REASONS or "forbidden" in stack.message:
            found += facts.mended_identity(await self._identity(obj))
        with suppress(TftuiError):
            found += facts.runner_image(pods, await self._install(obj.ref.namespace)) if pods else []
        return found

    @checked("deletion")
    async def _deletion(self, obj: TerraformObject) -> list[Observation]:
        if blockers := await deletion.blockers(self._cluster, obj):
            return blockers
        checks = await self._controller_at_work(obj)
        down = [deletion.abandoned(obj, check) for check in checks if check.ok is False]
        if down:
            return down
        identity = await self._identity(obj)
        missing = next((item for item in identity if item.ok is False), None)
        return [deletion.without_runner(obj, missing) if missing else deletion.unfinished(obj), *checks]

    @checked("controller")
    async def _controller_at_work(self, obj: TerraformObject) -> list[Observation]:
        install = await self._install(obj.ref.namespace)
        return [
            install_health(self._dialect.title, install, self._lookups.commands),
            *ignored_namespace(install, obj.ref.namespace),
        ]

    async def _silent_runner(self, obj: TerraformObject, pods: Sequence[Pod]) -> list[Observation]:
        if pods or obj.stage not in ("", "Reconciliation in progress"):
            return await runner_checks.tls_secret(self._lookups, obj, pods)
        return [*await self._identity(obj), *await runner_checks.quota(self._lookups, obj.ref.namespace)]

    async def _failed_runner(self, obj: TerraformObject, pods: Sequence[Pod]) -> list[Observation]:
        found = await runner_checks.tls_secret(self._lookups, obj, pods)
        # A runner without rights exits at once.
        if any(trouble and trouble.cause == "runner-crashed" for trouble in map(pod_trouble, pods)):
            return found + await self._identity(obj)
        if pods or "did not become ready" not in obj.ready.message:
            return found
        # The Pod was created, so its ServiceAccount existed.
        return await runner_checks.failed_start(self._cluster, obj) or [
            item for item in await self._identity(obj) if item.cause != "runner-service-account-missing"
        ]

    async def _identity(self, obj: TerraformObject) -> list[Observation]:
        return await runner_checks.identity(self._lookups, obj.ref.namespace, obj.service_account)

    @checked("unlock")
    async def _stuck_unlock(self, obj: TerraformObject, stack: Stack) -> list[Observation]:
        lock = await find_lock(self._cluster, obj, stack.message, self._install)
        if lock is None or (lock.held and lock.id == obj.lock_id and not obj.unlock_failed):
            return []
        text = f"Every run fails on breaking lock {obj.lock_id}"
        if lock.held is False or lock.id != obj.lock_id:
            text += ", which is released already"
            return [Observation("spec.tfstate.forceUnlock", False, text, "unlock-stuck")]
        # Only an event tells that the unlock failed: the state may have no Lease, or one that stays held.
        event = await failed_unlock(self._cluster, obj, obj.ready.since or EPOCH)
        if event is None:
            return []
        return [Observation(f"{event.reason} event", False, text, "unlock-stuck", event.message)]


def _is_silent(stack: Stack) -> bool:
    """Nothing happens, and the object does not say why."""
    explained = stack.has(Phase.FAILED) or stack.has(Phase.LOCKED)
    return stack.phase is Phase.UNKNOWN or (stack.doubtful and not explained) or stack.reason == "NoProgress"


def _any_failed(checks: Sequence[Observation]) -> bool:
    return any(item.ok is False for item in checks)


def ignored_namespace(install: Install | None, namespace: str) -> list[Observation]:
    """`install` is the one that serves the namespace, if any does."""
    if install is None or install.watches(namespace):
        return []
    text = f"The controller watches only {install.namespace} (--watch-all-namespaces=false), not {namespace}"
    return [Observation("controller", False, text, "controller-ignores-namespace")]
