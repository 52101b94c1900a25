import random
import unicodedata

import pytest

from tftui.text.plurals import plural
from tftui.text.safe import clean, one_line


@pytest.mark.parametrize(
    "sequence",
    [
        "\x1b[1;31m",
        "\x9b2J",
        "\x1b]52;c;eA==\x07",
        "\x1b]0;title\x1b\\",
        "\x1bPq\x1b\\",
        "\x1bc",
        "\r\x08",
        "\u202e",
    ],
)
def test_nothing_can_steer_the_terminal(sequence):
    assert clean(f"a{sequence}b") == "ab"


def test_layout_and_other_scripts_survive():
    assert clean("│ café\t日本語\n[b]") == "│ café\t日本語\n[b]"


def test_no_control_character_survives_any_mixture():
    rng = random.Random(0)
    for _ in range(2000):
        cleaned = clean("".join(rng.choices("\x1b\x1b[]P\\\x07\x9b\x9d\x00m1;a\ud800", k=12)))
        assert not {"Cc", "Cs"} & set(map(unicodedata.category, cleaned))


def test_one_line_folds_and_cuts():
    assert one_line(" a\n\tb ") == "a b"
    assert one_line("x" * 50, 10) == "xxxxxxx..."


def test_one_line_keeps_words_that_come_after_much_padding():
    assert one_line("a" + " " * 500 + "b", 10) == "a b"


def test_only_one_takes_the_singular():
    assert [plural(count, "run") for count in (0, 1, 2)] == ["0 runs", "1 run", "2 runs"]
