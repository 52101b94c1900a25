"""`tftui` with no command."""

import gc
import sys
import threading

from tftui.cli.call import Call
from tftui.cli.output import stdin_is_terminal
from tftui.cli.session import options_of
from tftui.errors import UsageError
from tftui.settings import load_settings
from tftui.workbench import Workbench

_START_UP_SECONDS = 2


def run(call: Call) -> int:
    options, settings = options_of(call.args, call.demo_pace), load_settings()
    if not (stdin_is_terminal() and call.out.data.is_terminal):
        # A missing or broken kubeconfig is the more useful thing to hear of.
        Workbench.open(options, settings)
        raise UsageError(f"The console needs a terminal. Without one, try `{call.suggestion('get')}`.")
    _favour_keys()
    from tftui.ui.launch import run_console

    return run_console(
        options, settings, view=call.args.view, mouse=settings.mouse and not call.args.no_mouse
    )


def _favour_keys() -> None:
    """Keeps the interpreter's own pauses out of the start-up, and short afterwards."""

    def collect_from_now_on() -> None:
        gc.freeze()
        # A cancelled worker is an old cycle, which by default would lie for over ten minutes.
        gc.set_threshold(5000, 2, 1)
        gc.enable()

    gc.disable()
    timer = threading.Timer(_START_UP_SECONDS, collect_from_now_on)
    timer.daemon = True
    timer.start()
    # A key takes dozens of turns of the event loop, and each waits this long for a thread that is computing.
    sys.setswitchinterval(0.0002)
