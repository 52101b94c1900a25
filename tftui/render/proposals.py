"""A write as it is put to the user, and the controller's answer."""

import json
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from rich.text import Text

from tftui.actions.writer import Step
from tftui.model.evidence import Holder, Lock
from tftui.model.proposal import Action, Patch, Proposal, RemoteCall, Result, Verdict
from tftui.text.plurals import plural
from tftui.text.safe import clean
from tftui.text.times import age, format_time

_HOLDER_STYLES = {Holder.ALIVE: "bold red", Holder.UNKNOWN: "bold yellow", Holder.GONE: "bold green"}
_RESULTS = {
    Result.WAITING: ("WAIT", "blue"),
    Result.DONE: ("DONE", "green"),
    Result.FAILED: ("FAILED", "bold red"),
    Result.UNPROVEN: ("UNPROVEN", "bold yellow"),
    Result.DIFFERED: ("ALARM", "bold red reverse"),
}


def lock_lines(lock: Lock, now: datetime) -> list[Text]:
    purpose = f" for {lock.operation}" if lock.operation else ""
    since = f" since {format_time(lock.since)} ({age(lock.since, now)})" if lock.since else ""
    state = "released" if lock.held is False else f"holder {lock.holder}"
    return [
        Text.assemble(f"Lock {lock.id}, ", (state, _HOLDER_STYLES[lock.holder])),
        Text(f"Taken by {lock.who or 'someone unknown'}{purpose}{since}"),
        *(Text(sentence, "dim") for sentence in lock.proof),
    ]


def request_line(request: Patch | RemoteCall) -> Text:
    if isinstance(request, RemoteCall):
        target = f"POST {request.url}"
    else:
        target = f"PATCH {request.target}" + (f"/{request.subresource}" if request.subresource else "")
    return Text(clean(f"{target} {json.dumps(request.body) if request.body else ''}").rstrip(), "dim")


def consent_lines(proposal: Proposal, now: datetime) -> list[Text]:
    """What matters most comes first, since a small screen cuts off the end."""
    return [
        *(Text.assemble(("RISK ", "bold red"), clean(need.why)) for need in proposal.needs),
        *(lock_lines(proposal.lock, now) if proposal.lock else ()),
        *(Text(line) for text in proposal.consequences for line in clean(text).split("\n")),
        *(Text.assemble(("WARNING ", "bold yellow"), clean(text)) for text in proposal.warnings),
    ]


def proposal_lines(proposal: Proposal, now: datetime) -> list[Text]:
    return [*consent_lines(proposal, now), *map(request_line, proposal.requests)]


def verdict_lines(verdict: Verdict) -> list[Text]:
    word, style = _RESULTS[Result.DIFFERED if verdict.differences else verdict.result]
    text = verdict.text
    if verdict.differences and verdict.result is not Result.DIFFERED:
        text = f"The plan that the controller made again differs from the reviewed one. {text}"
    return [
        Text.assemble((word, style), " ", text),
        *(Text(f"  {line}", "red") for line in verdict.differences),
    ]


def step_line(step: Step, done: str = "") -> Text:
    """One object of a write to many: what will happen, or with `done` what did."""
    ref, proposal = step.stack.ref, step.proposal
    if step.error or proposal is None:
        return Text.assemble(("FAILED ", "bold red"), f"{ref}: {step.error}")
    if not proposal.requests:
        return Text(f"{ref}: {' '.join((*proposal.warnings, *proposal.consequences))}", "dim")
    line = Text(f"{ref}: {done}. " if done else f"{ref}: ")
    line.append(" ".join(proposal.consequences))
    for need in proposal.needs:
        line.append(f" {need.why}", "red")
    for warning in proposal.warnings:
        line.append(f" {warning}", "yellow")
    return line


def steps_summary(steps: Sequence[Step], verb: str) -> str:
    """Such as `12 objects frozen, 1 unchanged, 2 failed`."""
    counts = Counter("failed" if step.error else verb if step.writes else "unchanged" for step in steps)
    others = [f"{counts[word]} {word}" for word in ("unchanged", "failed") if counts[word]]
    return ", ".join((f"{plural(counts[verb], 'object')} {verb}", *others))


PAST_TENSE = {Action.FREEZE: "frozen", Action.THAW: "thawed"}
FREEZE_LIMITS = (
    "A freeze cannot stop an apply in flight, runs started outside the cluster, objects created later, "
    "or a GitOps sync that sets suspend back."
)
