"""The console beside k9s."""

import random
import re
import time
from contextlib import ExitStack
from functools import partial
from statistics import median

from tests.benchmarks.objects import ONE_FAILING_IN, name_of
from tests.benchmarks.report import p95
from tests.benchmarks.terminal import DOWN

SMALL, LARGE = 100, 5000
RATIOS = {
    "Launch to first rows, s": {},
    "Launch to first rows, interactive, s": {SMALL: 1.15, LARGE: 0.25},
    "Launch to all rows, s": {SMALL: 1.15, LARGE: 0.75},
    "Resident memory, MB": {SMALL: 0.6, LARGE: 0.3},
    "Idle CPU, % of a core": {SMALL: 0.5, LARGE: 0.1},
    "CPU at 100 updates a second, %": {SMALL: 2, LARGE: 0.5},
    "Key to screen, median, ms": {},
    "Key to screen, p95, ms": {SMALL: 2, LARGE: 2},
    "Status change to screen, ms": {SMALL: 0.1, LARGE: 0.05},
}
MOST_STATUS_MILLISECONDS = 120
MOST_IDLE_BYTES = 2000


def launch(rig):
    # A shared host can slow one half-second start by half, so the median needs many.
    starts = 2 if rig.quick else 15
    for count, compare in _fleets(rig, "Launch"):
        programs = (rig.tftui, rig.k9s)
        # The first round only warms caches.
        rounds = [[_launch(program, count) for program in programs] for _ in range(starts + 1)][1:]
        for name in rounds[0][0]:
            compare(name, *(median(each[side][name] for each in rounds) for side in (0, 1)))


def idle(rig):
    """Both at once, as only their own CPU time, memory and output are counted."""
    seconds = 15 if rig.quick else 60
    for count, compare in _fleets(rig, "Idle"):
        with ExitStack() as stack:
            terminals = [stack.enter_context(rig.loaded(each, count)) for each in (rig.tftui, rig.k9s)]
            before = [(terminal.cpu_seconds, terminal.bytes_written) for terminal in terminals]
            time.sleep(seconds)
            pairs = list(zip(terminals, before, strict=True))
            compare(
                "Idle CPU, % of a core", *(100 * (t.cpu_seconds - cpu) / seconds for t, (cpu, _) in pairs)
            )
            compare("Resident memory, MB", *(terminal.megabytes() for terminal in terminals))
            ours, theirs = ((t.bytes_written - written) * 60 // seconds for t, (_, written) in pairs)
            rig.report.figure("Bytes written in an idle minute", ours, MOST_IDLE_BYTES, theirs)


def live(rig):
    for count, compare in _fleets(rig, "Live"):
        programs = (rig.tftui, rig.k9s)
        # In turns, as the speed of a shared machine drifts within a minute.
        rounds = [[_busy(rig, program, count) for program in programs] for _ in range(1 if rig.quick else 3)]
        compare("CPU at 100 updates a second, %", *map(median, zip(*rounds, strict=True)))
        ours, theirs = (_answers(rig, program, count) for program in programs)
        for name in filter(RATIOS.__contains__, ours):
            compare(name, ours[name], theirs[name])
        name = "Status change to screen, slowest, ms"
        rig.report.figure(name, ours[name], MOST_STATUS_MILLISECONDS, theirs[name])


def _fleets(rig, title):
    def compare(count, name, ours, theirs):
        rig.report.ratio(name, ours, theirs, RATIOS[name].get(count))

    for count in (SMALL, LARGE):
        for failing in (False, True):
            rig.cluster.populate(count, failing)
            health = f"{count // ONE_FAILING_IN} failing" if failing else "all healthy"
            rig.report.section(f"{title}: {count:,} objects, {health}", theirs="k9s")
            yield count, partial(compare, count)


def _launch(program, count):
    """A key is pressed as soon as rows are written. They are interactive once it has moved the cursor."""
    tests = {
        "Launch to first rows, s": program.cursor_line,
        "Launch to first rows, interactive, s": program.has_moved,
        "Launch to all rows, s": lambda screen: program.has_all(screen, count),
    }
    with program.open() as terminal:
        terminal.await_output(program.FIRST_ROWS)
        terminal.press(DOWN)
        time.sleep(0.5)
        delays = terminal.delays([(terminal.started, holds) for holds in tests.values()])
    return {name: delay / 1000 for name, delay in zip(tests, delays, strict=True)}


def _busy(rig, program, count):
    with rig.loaded(program, count) as terminal:
        return terminal.cpu_percent(lambda: rig.cluster.churn(4 if rig.quick else 10))


def _answers(rig, program, count):
    """Just after a spell of updates, so that any backlog from it counts."""
    with rig.loaded(program, count) as terminal:
        rig.cluster.churn(4 if rig.quick else 10)
        time.sleep(1)
        program.show_table(terminal)
        terminal.press("g")
        time.sleep(1)
        changes = _status_delays(rig, terminal, 3 if rig.quick else 7)
        keys = _key_delays(program, terminal, 20 if rig.quick else 60)
    return {
        "Key to screen, median, ms": median(keys),
        "Key to screen, p95, ms": p95(keys),
        "Status change to screen, ms": median(changes),
        "Status change to screen, slowest, ms": max(changes),
    }


def _status_delays(rig, terminal, count):
    """Each to another row in sight, at moments that are spread over k9s's two-second refresh."""
    stimuli = []
    for number in range(1, count + 1):
        message = f"Changed at {time.monotonic():.2f}"
        stimuli.append((rig.cluster.set_message(number, message), partial(_shows, message)))
        time.sleep(2 + 2 / count if number % 2 else 2 / count)
    time.sleep(0.5)
    return terminal.delays(stimuli)


def _shows(text, screen):
    return text in screen.text


def _key_delays(program, terminal, count):
    """Down the table, at uneven intervals, so that keys also meet what the last one set off."""

    def has_reached(number, screen):
        y = program.cursor_line(screen)
        found = y and re.search(r"stack-\d+", screen.text_lines[y])
        return found and found[0] >= name_of(number)

    rng, stimuli = random.Random(0), []
    for number in range(1, count + 1):
        stimuli.append((terminal.press(DOWN), partial(has_reached, number)))
        time.sleep(rng.uniform(0.03, 0.4))
    return terminal.delays(stimuli)
