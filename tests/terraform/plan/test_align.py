import random

from tftui.terraform.plan.align import align


def test_a_diff_loses_no_line_and_calls_only_equal_lines_unchanged():
    rng = random.Random(1)
    for _ in range(2000):
        old, new = (rng.choices("abcd", k=rng.randint(0, 9)) for _ in range(2))
        runs = list(align(old, new))
        assert [i for _, left, _ in runs for i in left] == list(range(len(old)))
        assert [j for _, _, right in runs for j in right] == list(range(len(new)))
        assert all(old[a.start : a.stop] == new[b.start : b.stop] for same, a, b in runs if same)


def test_scattered_edits_in_a_long_file_leave_the_rest_unchanged():
    old = [line for number in range(5000) for line in (f"block {number} {{", "}")]
    new = [*old[:100], "new {", "}", *old[100:9000], *old[9002:]]
    assert sum(len(left) + len(right) for same, left, right in align(old, new) if not same) == 4
