"""Gets consent to a write: from the flags with `--yes`, else from the person at the terminal."""

import asyncio
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress

from tftui.cli.call import Call
from tftui.cli.flags import Arguments
from tftui.cli.output import stdin_is_terminal
from tftui.errors import RefusedError
from tftui.model.proposal import Need
from tftui.text.safe import clean
from tftui.workbench import Workbench


def missing_flags(args: Arguments, needs: Iterable[Need]) -> list[str]:
    consents = dict.fromkeys(need.consent for need in needs)
    return [f"--{consent}" for consent in consents if not getattr(args, consent.replace("-", "_"))]


def will_ask(args: Arguments) -> bool:
    return not args.yes and stdin_is_terminal()


def require_flags(args: Arguments, missing: Sequence[str]) -> None:
    """Refuses unless the flags say all that a prompt would have asked."""
    if not args.yes:
        raise RefusedError(
            f"There is no terminal to ask on, so nothing was written. Pass {_listed(['--yes', *missing])}."
        )
    if missing:
        raise RefusedError(f"Nothing was written: --yes also needs {_listed(missing)}.")


async def confirm(call: Call, bench: Workbench, question: str, *names: str) -> None:
    """The default is no. With `names`, only one of those is a yes."""
    how = f"Type {names[0]} to confirm:" if names else "[y/N]"
    call.out.progress("")
    call.out.aside(clean(f"{question} in {bench.identity.context}? {how} "))
    answer = ""
    try:
        answer = await _typed_line()
    finally:
        if not answer.endswith("\n"):
            call.out.say("")
    if not (answer.strip() in names if names else answer.strip().lower() in ("y", "yes")):
        why = f"That is not {names[0]}" if names and answer.strip() else "Cancelled"
        raise RefusedError(f"{why}. Nothing was written.")


async def _typed_line() -> str:
    """Not `input`, which would stop the event loop and could not be cancelled."""
    loop, descriptor, typed = asyncio.get_running_loop(), sys.stdin.fileno(), asyncio.Event()
    loop.add_reader(descriptor, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(descriptor)
    with suppress(OSError):
        return os.read(descriptor, 4096).decode(errors="replace")
    return ""


def _listed(flags: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(flags[:-1]), flags[-1])))
