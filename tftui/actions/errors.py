"""Refusals that carry more than a sentence."""

from collections.abc import Sequence

from tftui.errors import RefusedError


class PlanChangedError(RefusedError):
    """The plan is no longer the one that was read."""

    def __init__(self, differences: Sequence[str]) -> None:
        lead = "The plan has changed since it was read, so nothing was approved. Review it again."
        super().__init__("\n  ".join((lead, *differences)))
