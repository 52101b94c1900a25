"""Regular expressions that are compiled on first use, so that launch pays for none that it does not need."""

import re
from functools import cache


@cache
def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)
