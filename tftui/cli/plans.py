"""A plan as printed, without the secrets that Terraform did not know to mark."""

from collections.abc import Callable

from tftui.cli.output import Stream
from tftui.render.plan import plan_text
from tftui.terraform.plan import Plan


def printable_plan(plan: Plan, stream: Stream, redact: Callable[[str], str]) -> str:
    # Wrapping and colour would split the patterns that give a secret away.
    plain = plan_text(plan)
    redacted = redact(plain)
    if not stream.is_terminal:
        return redacted
    if redacted == plain:
        return plan_text(plan, stream.width, colour=stream.colour)
    forms = (text.split("\n") for text in (plain, redacted, plan_text(plan, colour=stream.colour)))
    return "\n".join(coloured if line == safe else safe for line, safe, coloured in zip(*forms, strict=True))
