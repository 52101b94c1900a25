import platform
import subprocess
import sys

import pytest

LEAVE_HOLES = """
import gc, re
from tftui.cli.interpreter import keep_memory_flat

def resident_megabytes():
    return int(re.search(r"RssAnon:\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1000

keep_memory_flat()
before = resident_megabytes()
kept = [b"x" * size for size in [32_000] * 2000][99::100]
holed = resident_megabytes()
gc.collect()
print(holed - before, resident_megabytes() - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc keeps the holes in its heap")
def test_a_full_collection_gives_the_holes_in_the_heap_back():
    holed, collected = map(float, subprocess.check_output([sys.executable, "-c", LEAVE_HOLES]).split())
    assert holed > 50
    assert collected < 5
