import pytest

from tftui.terraform.diagnostics import meaningful_line

WRAPPER = "error running Plan: rpc error: code = Internal desc = "
DIFF = "Terraform will perform the following actions:\n\n  # a.b will be created\n  + note = Error: decoy\n"


@pytest.mark.parametrize(
    ("message", "line"),
    [
        (f"{WRAPPER}exit status 1\n\nError: Invalid index\n\n  on main.tf", "Error: Invalid index"),
        (f"{WRAPPER}exit status 1\n╷\n│ Error: Invalid index\n╵", "Error: Invalid index"),
        (
            f"{WRAPPER}exit status 1\n\x1b[31m│\x1b[0m \x1b[1mError: \x1b[0mInvalid index",
            "Error: Invalid index",
        ),
        (f"{WRAPPER}exit status 1\\n\\nError: Invalid index\\n\\nmore", "Error: Invalid index"),
        (f"{WRAPPER}exit status 1 Error: Invalid index", "Error: Invalid index"),
        (f"{WRAPPER}signal: killed", "signal: killed"),
        (f"{WRAPPER}exit status 1", "error running Plan: exit status 1"),
        ("sending: StatusCode=0 -- Original Error: late", "sending: StatusCode=0 -- Original Error: late"),
        (
            f"{DIFF}\nPlan: 1 to add, 0 to change, 0 to destroy.\n",
            "Plan: 1 to add, 0 to change, 0 to destroy.",
        ),
        (f"{DIFF}...", "Changes found; the diff is cut short before its summary"),
        ("No drift: main@sha1:0a1b", "No drift: main@sha1:0a1b"),
        (f"{WRAPPER}error acquiring the state lock: Lock Info:", "error acquiring the state lock"),
        (
            "error acquiring the state lock: Lock Info:\n  ID: 7a\n  Who: root@vm\n",
            "error acquiring the state lock: held by root@vm",
        ),
        ("", ""),
    ],
)
def test_the_table_shows_the_line_that_says_something(message, line):
    assert meaningful_line(message) == line
