"""The four steps of debugging the operator: its Pod, its address, the last error, and the token."""

from collections.abc import Awaitable, Callable, Sequence

from msgspec.structs import replace

from tftui.controllers.common.install import GO_FALSE, GO_TRUE, install_health, serving
from tftui.controllers.hcp.access import Access, MissingOperatorTokenError, OperatorAddress, address_of
from tftui.controllers.hcp.kinds import TITLE
from tftui.controllers.hcp.objects import HcpObject
from tftui.controllers.hcp.operator_log import DELETION_BLOCKED, UNAUTHORIZED, Pass
from tftui.controllers.hcp.operator_state import OperatorState
from tftui.controllers.hcp.summary import failed_pass
from tftui.controllers.hcp.token_checks import creation_request, reachability, try_token
from tftui.errors import TftuiError
from tftui.hcp.address import HOSTED
from tftui.hcp.client import Client
from tftui.kube.errors import KubeError
from tftui.model.evidence import Install
from tftui.model.stack import Observation
from tftui.text.safe import one_line
from tftui.text.times import Clock

_NOT_FOUND = "resource not found"
_LOCAL_CAUSES = ("hcp-spec-invalid", "hcp-token-missing", "reference-missing", "outputs-not-written")
"""Failures that have nothing to do with the API."""
_SELF_EXPLAINING = (*_LOCAL_CAUSES, "hcp-name-taken", "hcp-reference-missing", DELETION_BLOCKED)
_SET_ADDRESS = "If the token is Terraform Enterprise's, set the Helm value operator.tfeAddress to its URL."
_REMOTE_NAME = (
    "See that spec.workspace.name is the name in HCP Terraform, and not that of a Workspace object."
)
_VALID_SWITCHES = ("", *GO_TRUE, *GO_FALSE)
_TESTED_BY_DOCTOR = 10


class Checks:
    def __init__(
        self,
        access: Access,
        seen: OperatorState,
        installs: Callable[[], Awaitable[Sequence[Install]]],
        clock: Clock,
    ) -> None:
        self._access = access
        self._seen = seen
        self._installs = installs
        self._clock = clock

    async def of_object(self, subject: HcpObject, *, stalled: bool, silent: bool) -> list[Observation]:
        """`silent`: nothing shows that an operator has ever dealt with the object as it is now."""
        failure = self._seen.failure(subject, self._clock())
        operator = await self._access.operator_address(subject.ref.namespace)
        setup = [*await self._operator(subject.ref.namespace, absence_explains=silent), _address(operator)]
        tested = await self._token(subject, operator, failure)
        if failure:
            at_fault = self._access.as_operator or failure.cause not in _LOCAL_CAUSES
        else:
            at_fault = stalled and self._access.as_operator
        clear = _all_clear(tested)
        if not at_fault:
            # What is wrong with the user's own token or network does not make the object fail.
            tested = [replace(seen, ok=None, cause="") if seen.ok is False else seen for seen in tested]
        steps = [*setup, self._last_error(subject, operator, failure, tested), *tested]
        if (failure or stalled) and all(seen.ok is not False for seen in setup) and clear:
            steps += self._conclusion(subject, operator, failure)
        return steps

    async def of_fleet(self, subjects: Sequence[HcpObject]) -> list[Observation]:
        """The failing objects first, then one object for each other token and organization."""
        namespaces = sorted({subject.ref.namespace for subject in subjects})
        operators = {namespace: await self._access.operator_address(namespace) for namespace in namespaces}
        found = await self._operators(namespaces)
        found += [_address(operator) for operator in operators.values() if operator.address is None]
        now = self._clock()
        failures = {subject.ref: self._seen.failure(subject, now) for subject in subjects}
        samples: dict[object, HcpObject] = {}
        for subject in sorted(subjects, key=lambda subject: failures[subject.ref] is None):
            namespace = subject.ref.namespace
            token = (namespace, subject.spec.token) if self._access.as_operator else operators[namespace]
            samples.setdefault(
                subject.ref if failures[subject.ref] else (token, subject.spec.organization), subject
            )
        for subject in list(samples.values())[:_TESTED_BY_DOCTOR]:
            failure, operator = failures[subject.ref], operators[subject.ref.namespace]
            tested = await self._token(subject, operator, failure)
            if failure:
                error = self._last_error(subject, operator, failure, tested)
                found.append(replace(error, subject=f"{subject.noun} {subject.ref}"))
            found += tested
            if failure and _all_clear(tested):
                found += self._conclusion(subject, operator, failure)
        if (untested := len(samples) - _TESTED_BY_DOCTOR) > 0:
            why = self._access.commands.tftui("why", "NAME")
            found.append(Observation("token", None, f"{untested} more were not tested: `{why}` tests one"))
        if not subjects:
            found += await self._ping_without_token(None)
        return list(dict.fromkeys(found))

    async def _operator(self, namespace: str, *, absence_explains: bool) -> list[Observation]:
        try:
            installs = await self._installs()
        except KubeError as error:
            return [Observation("operator", None, f"The operator cannot be looked at: {error}")]
        if not (installs or absence_explains):
            # It may run under other labels, so not finding it must not outshout the object's own error.
            return [Observation("operator", None, "The operator was not found")]
        install = serving(installs, namespace)
        health = [install_health(TITLE, install, self._access.commands)] if install or not installs else []
        return [*health, *(_manager_trouble(install) if install else ()), *_ignored(installs, [namespace])]

    async def _operators(self, namespaces: Sequence[str]) -> list[Observation]:
        """Without their health, which `doctor` checks for every controller."""
        try:
            installs = await self._installs()
        except KubeError:
            return []
        found = _ignored(installs, namespaces)
        for install in installs:
            who = "The operator" if len(installs) == 1 else f"Operator {install}"
            found += [*_manager_trouble(install), _address(address_of(install), who)]
        return found

    def _last_error(
        self, subject: HcpObject, operator: OperatorAddress, failure: Pass | None, tested: list[Observation]
    ) -> Observation:
        if failure is None:
            if self._seen.verdict(subject.ref):
                return Observation("operator log", True, "The operator's last pass over it succeeded")
            why = self._seen.log_problem or "it has no finished pass over this object"
            return Observation("operator log", None, f"No error is known from the operator's log: {why}")
        seen = failed_pass(failure)
        if failure.cause == UNAUTHORIZED:
            api = operator.address.api if operator.address else "$TFE_ADDRESS/api/v2"
            secret = one_line(f"Secret {subject.ref.namespace}/{subject.spec.token.secret_key_ref.name}")
            first = (
                _SET_ADDRESS if operator.default else f"Check that {secret} holds a valid token for {api}."
            )
            return replace(seen, next=(first, *creation_request(subject, api)))
        if _NOT_FOUND in failure.error and not failure.cause:
            if explained := next((step for step in tested if step.ok is False), None):
                return replace(seen, text=explained.text, cause=explained.cause)
            meaning = "a missing permission or entitlement, a wrong organization, or something that is gone"
            steps = (_REMOTE_NAME,) if subject.spec.workspace.name else ()
            return replace(seen, text=f"{seen.text}: {meaning}", cause="hcp-permission-missing", next=steps)
        return seen

    async def _token(
        self, subject: HcpObject, operator: OperatorAddress, failure: Pass | None
    ) -> list[Observation]:
        try:
            client = await self._access.client(subject)
        except MissingOperatorTokenError as error:
            return [Observation("token", False, str(error), "hcp-token-missing")]
        except TftuiError as error:
            return [
                *await self._ping_without_token(subject.ref.namespace),
                Observation("token", None, f"The token was not tested. {error}"),
            ]
        reached = await reachability(client)
        if reached.ok is False:
            return [reached]
        tested = await try_token(client, subject)
        return [reached, *tested, *self._wrong_host(client, operator, failure, tested)]

    async def _ping_without_token(self, namespace: str | None) -> list[Observation]:
        try:
            client = await self._access.anonymous_client(namespace)
        except TftuiError:
            return []
        return [await reachability(client)] if client else []

    def _wrong_host(
        self, client: Client, operator: OperatorAddress, failure: Pass | None, tested: list[Observation]
    ) -> list[Observation]:
        rejected = any(seen.cause == UNAUTHORIZED for seen in tested)
        if not operator.default:
            return []
        if client.address == HOSTED:
            if not (rejected and self._access.as_operator):
                return []
            text = f"The operator uses the default {HOSTED.host}, which rejects its token: if that token is "
            text += "Terraform Enterprise's, it goes to the wrong host"
        elif tested[0].ok and failure and failure.cause == UNAUTHORIZED:
            whose = "its token" if self._access.as_operator else "your token"
            text = f"The operator uses the default {HOSTED.host}, but {whose} is for {client.address.host}"
        else:
            return []
        return [Observation("address", False, text, "hcp-address-default", next=(_SET_ADDRESS,))]

    def _conclusion(
        self, subject: HcpObject, operator: OperatorAddress, failure: Pass | None
    ) -> list[Observation]:
        """For a failing object whose every check has passed."""
        if failure and failure.cause in _SELF_EXPLAINING:
            return []
        about_token = failure and (failure.cause == UNAUTHORIZED or _NOT_FOUND in failure.error)
        if about_token and not self._access.as_operator:
            text = "Your token works, but the operator has its own: test that one with --use-operator-token"
            return [Observation("token", None, text)]
        text = "The API is fine and the token passes, so suspect the operator, its network or the spec"
        steps = creation_request(subject, operator.address.api) if operator.address else ()
        return [Observation("operator", False, text, "hcp-operator-suspect", next=steps)]


def _all_clear(tested: list[Observation]) -> bool:
    """A permission that the API does not state is no obstacle; a test that did not run is."""
    return all(
        seen.ok or (seen.ok is None and seen.subject in ("entitlement", "permission")) for seen in tested
    )


def _address(operator: OperatorAddress, who: str = "The operator") -> Observation:
    if operator.address:
        return Observation("address", True, f"{who} talks to {operator.address} ({operator.origin})")
    if operator.invalid:
        return Observation("address", False, operator.origin, "hcp-address-unreachable")
    return Observation("address", None, f"The operator's address is not known: {operator.origin}")


def _ignored(installs: Sequence[Install], namespaces: Sequence[str]) -> list[Observation]:
    watched = ", ".join(name for install in installs for name in install.watched)
    who = "The operator ignores" if len(installs) == 1 else "Every operator ignores"
    return [
        Observation(
            "operator",
            False,
            f"{who} namespace {namespace}: it watches only {watched}",
            "controller-ignores-namespace",
            next=(f"Add {namespace} to the Helm value operator.watchedNamespaces.",),
        )
        for namespace in namespaces
        if installs and not any(install.watches(namespace) for install in installs)
    ]


def _manager_trouble(install: Install) -> list[Observation]:
    found = []
    for pod in install.pods:
        for container in pod.containers:
            if container.name == install.container and "OOMKilled" in (
                container.reason,
                container.last_reason,
            ):
                text = (
                    f"The operator's Pod {pod.name} was OOMKilled (limit {container.memory_limit or 'none'})"
                )
                # Once it runs again, the kill is worth knowing but explains no failure.
                ok = None if container.state == "running" else False
                step = "Raise the Helm value operator.resources.limits.memory."
                found.append(Observation("operator", ok, text, "out-of-memory", next=(step,)))
    if (skip := install.environment.get("TFC_TLS_SKIP_VERIFY", "")) not in _VALID_SWITCHES:
        text = f"TFC_TLS_SKIP_VERIFY is {skip!r}, neither true nor false, which fails every pass"
        found.append(Observation("operator", False, text, "hcp-operator-suspect"))
    return found
