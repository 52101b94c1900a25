"""A plan as printed, without the secrets that Terraform did not know to mark."""

from collections.abc import Callable

from tftui.cli.output import Stream
from tftui.render.plan import plan_text
from tftui.terraform.plan import Plan, scrub_plan


def printable_plan(plan: Plan, stream: Stream, redact: Callable[[str], str]) -> str:
    safe = scrub_plan(plan, redact)
    return plan_text(safe, stream.width, colour=stream.colour) if stream.is_terminal else plan_text(safe)
