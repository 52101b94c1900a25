"""One run of one command."""

import shlex
from typing import TYPE_CHECKING, NamedTuple

from tftui.cli.flags import Arguments
from tftui.cli.output import Output
from tftui.cli.signals import Interrupts

if TYPE_CHECKING:
    from tftui.model.stack import Ref


class Call(NamedTuple):
    command: str
    args: Arguments
    out: Output
    interrupts: Interrupts
    program: str
    demo_pace: float | None = None

    def suggestion(self, *words: "str | Ref") -> str:
        """A command to paste. It repeats the flags that chose the cluster, so it cannot reach another."""
        args = self.args
        valued = (
            ("--bundle", args.bundle),
            ("--kubeconfig", args.kubeconfig),
            ("--context", args.context),
            ("--as", args.as_user),
            *(("--as-group", group) for group in args.as_groups),
            ("--kind", args.kind if any(not isinstance(word, str) for word in words) else ""),
            ("--hcp-address", args.hcp_address),
        )
        switches = (("--demo", args.demo), ("--use-operator-token", args.use_operator_token))
        carried = [word for flag, value in valued if value and flag not in words for word in (flag, value)]
        carried += [flag for flag, given in switches if given]
        return f"{self.program} {shlex.join(map(str, (*words, *carried)))}"
