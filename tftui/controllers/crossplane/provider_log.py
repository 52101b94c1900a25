"""The provider's log. With CLI logging on, a command's output is one record, written when it ends."""

import asyncio
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from tftui.controllers.common import zap
from tftui.controllers.common.controller_log import TAIL, ControllerLog, RawEntry, in_order
from tftui.controllers.common.fields import text_at
from tftui.controllers.crossplane.kinds import FLAVOURS
from tftui.controllers.crossplane.workspace import Workspace
from tftui.errors import TftuiError
from tftui.model.evidence import LogLine
from tftui.model.plans import Standing, StoredPlan
from tftui.model.stack import Ref
from tftui.terraform.plan import read_plan
from tftui.text.safe import clean


class Command(NamedTuple):
    operation: str
    """`plan`, `apply` or `destroy`."""
    output: str
    time: datetime | None
    origin: str

    @property
    def failed(self) -> bool:
        """Then only its stderr is logged."""
        return not self.output.strip() or self.output.lstrip("\n╷│ ").startswith("Error: ")

    def lines(self) -> list[LogLine]:
        level = "error" if self.failed else "info"
        heading = f"{level.upper():5} {self.operation} {'failed' if self.failed else 'ended'}"
        output = (LogLine(line, self.time, "", self.origin) for line in self.output.strip("\n").split("\n"))
        return [LogLine(heading, self.time, level, self.origin), *output]


class ProviderLog(ControllerLog):
    """A command's record names neither a namespace nor a kind, so it goes to each Workspace of that name."""

    recent_lines = TAIL
    """Plans are read from it."""

    def about(self, ref: Ref, entries: Iterable[RawEntry]) -> list[LogLine]:
        lines: list[LogLine] = []
        for raw, entry in _entries_about(ref, entries):
            command = _command(raw, entry)
            lines += command.lines() if command else zap.readable_lines(entry, raw.time, raw.origin)
        return lines

    async def commands(self, ref: Ref) -> list[Command]:
        """Oldest first."""
        return [
            command for found in _entries_about(ref, await self.recent()) if (command := _command(*found))
        ]


def _subject(entry: zap.ZapEntry) -> tuple[str, str]:
    """The namespace, if it gives one, and the name. provider-opentofu writes a plain string."""
    request = entry.fields.get("request") or entry.fields.get("Workspace")
    if isinstance(request, str):
        namespace, _, name = request.rpartition("/")
        return namespace, name
    return text_at(request, "namespace"), text_at(request, "name")


def _entries_about(ref: Ref, entries: Iterable[RawEntry]) -> Iterator[tuple[RawEntry, zap.ZapEntry]]:
    others = [flavour.provider for flavour in FLAVOURS.values() if flavour.kind != ref.kind]
    for raw in in_order([raw for raw in _whole(entries) if f'{ref.name}"' in raw.text]):
        entry = zap.parse_entry(raw.text)
        if entry is None or (text_at(entry.fields, "logger") or entry.title).startswith(tuple(others)):
            continue
        if _subject(entry) in (("", ref.name), (ref.namespace, ref.name)):
            yield raw, entry


def _whole(entries: Iterable[RawEntry]) -> Iterator[RawEntry]:
    """In the console form, a command's output has many lines, which can arrive in several batches."""
    open_entries: dict[str, RawEntry] = {}
    for raw in entries:
        earlier = open_entries.pop(raw.origin, None)
        if raw.continues:
            raw = RawEntry(raw.time, raw.origin, f"{earlier.text if earlier else raw.continues}\n{raw.text}")
        elif earlier:
            yield earlier
        open_entries[raw.origin] = raw
    yield from open_entries.values()


def _command(raw: RawEntry, entry: zap.ZapEntry) -> Command | None:
    if not (operation := text_at(entry.fields, "operation")):
        return None
    # In the console form, the logger's name stands before the message.
    output = entry.message or entry.title.partition(" ")[2]
    return Command(clean(operation), clean(output), raw.time, raw.origin)


def how_to_turn_on(workspace: Workspace) -> str:
    return (
        "The provider saves no plans, and logs Terraform's output only with "
        f"spec.forProvider.{workspace.flavour.logging_field}: true. Setting that starts a pass, which may "
        "apply, and shows the plans to all who can read the provider's log"
    )


async def logged_plan(workspace: Workspace, commands: list[Command], caveat: str) -> StoredPlan | None:
    """The last plan with changes. An apply plans again, and its output shows what it really applied."""
    place = next((index for index in reversed(range(len(commands))) if not commands[index].failed), None)
    if place is None:
        return None
    command, later = commands[place], commands[place + 1 :]
    standing, note = Standing.APPLIED, ""
    if command.operation == "plan" and not workspace.applies:
        standing = Standing.DRIFT
        note = "Its policies keep this from being applied. A later plan without changes logs nothing."
    elif command.operation == "plan" and later and later[0].operation != "plan":
        note = "The apply failed, so only some of this may be done."
    elif command.operation == "plan":
        note = "Its apply began at once, and has not logged its end: it runs, or was cut short."
    try:
        plan, problem = await asyncio.to_thread(read_plan, command.output.encode()), ""
    except TftuiError as error:
        plan, problem = None, str(error)
    return StoredPlan(
        id="",
        standing=standing,
        planned_at=command.time,
        origin=f"{command.operation} in the log of {command.origin}",
        plan=plan,
        problem=problem,
        notes=tuple(filter(None, (caveat, note))),
    )
