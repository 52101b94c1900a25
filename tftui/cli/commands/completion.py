"""`tftui completion SHELL`."""

import argcomplete

from tftui.cli.call import Call


def run(call: Call) -> int:
    script = argcomplete.shellcode(["tftui", "kubectl-tftui"], use_defaults=False, shell=call.args.shell)
    call.out.data.write(script)
    return 0
