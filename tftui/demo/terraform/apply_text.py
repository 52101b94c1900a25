"""What `terraform apply` prints."""

from collections.abc import Iterator

from tftui.demo.terraform.script import Change, Plan

_CREATE = ("Creating", "Creation")
_DESTROY = ("Destroying", "Destruction")
_OPERATIONS = {
    "create": (_CREATE,),
    "update": (("Modifying", "Modifications"),),
    "delete": (_DESTROY,),
    "replace": (_DESTROY, _CREATE),
}
_REPORT_EVERY = 10


def progress(change: Change) -> Iterator[tuple[float, str]]:
    """Each line about one resource, after the number of steps that pass before it."""
    for operation in _OPERATIONS[change.action]:
        doing, done = operation
        known = "" if operation is _CREATE else f"id={change.id}"
        yield 0, f"{change.address}: {doing}..." + (known and f" [{known}]")
        for elapsed in range(_REPORT_EVERY, change.seconds, _REPORT_EVERY):
            details = ", ".join(filter(None, (known, f"{go_duration(elapsed)} elapsed")))
            yield 2, f"{change.address}: Still {doing.lower()}... [{details}]"
        result = "" if operation is _DESTROY else f" [id={change.id}]"
        yield 0.25, f"{change.address}: {done} complete after {go_duration(change.seconds)}{result}"


def summary(plan: Plan, outputs: dict[str, str]) -> list[str]:
    lines = ["", "Apply complete! Resources: {} added, {} changed, {} destroyed.".format(*plan.totals)]
    if outputs:
        lines += ["", "Outputs:", "", *(f'{name} = "{value}"' for name, value in sorted(outputs.items()))]
    return lines


def go_duration(seconds: int) -> str:
    minutes, rest = divmod(seconds, 60)
    return f"{minutes}m{rest}s" if minutes else f"{rest}s"
