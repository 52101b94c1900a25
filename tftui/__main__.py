"""`python -m tftui`."""

import sys

from tftui.cli.main import main

sys.exit(main())
