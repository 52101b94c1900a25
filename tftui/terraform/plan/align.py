"""Lines up two sequences in linear time, where `difflib` can take minutes on a long file."""

from collections import Counter
from collections.abc import Iterator, Sequence


def align(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[bool, range, range]]:
    """Runs that cover both in order: whether the run is the same in both, and its indexes in each."""
    old_end, new_end = len(old), len(new)
    while old_end and new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    # How many more of each item are still to come in `new` than in `old`.
    surplus = Counter(new[:new_end])
    surplus.subtract(old[:old_end])
    i = j = 0
    while i < old_end or j < new_end:
        old_start, new_start = i, j
        while i < old_end and j < new_end and old[i] == new[j]:
            i, j = i + 1, j + 1
        if same := i > old_start:
            yield same, range(old_start, i), range(new_start, j)
            continue
        while i < old_end and j < new_end and old[i] != new[j]:
            inserted = surplus[new[j]] > 0 or (j + 1 < new_end and new[j + 1] == old[i])
            if inserted and surplus[old[i]] >= 0:
                surplus[new[j]] -= 1
                j += 1
            else:
                surplus[old[i]] += 1
                i += 1
        if i == old_end or j == new_end:
            i, j = old_end, new_end
        yield same, range(old_start, i), range(new_start, j)
    if old_end < len(old):
        yield True, range(old_end, len(old)), range(new_end, len(new))
