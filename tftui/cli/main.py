"""The entry point."""

import argparse
import sys

from tftui.errors import TftuiError
from tftui.text.safe import clean


def main() -> int:
    from tftui.settings import load_settings
    from tftui.ui.launch import run_console
    from tftui.workbench import Options

    parser = argparse.ArgumentParser()
    parser.add_argument("--kubeconfig")
    parser.add_argument("--context", default="")
    parser.add_argument("--view", choices=("objects", "causes"))
    for flag in ("--demo", "--read-only", "--no-mouse"):
        parser.add_argument(flag, action="store_true")
    args = parser.parse_args()
    options = Options(
        kubeconfig=args.kubeconfig, context=args.context, demo=args.demo, read_only=args.read_only
    )
    try:
        return run_console(options, load_settings(), view=args.view, mouse=not args.no_mouse)
    except TftuiError as error:
        print(f"error: {clean(str(error))}", file=sys.stderr)
        return error.exit_status
