import json
import random
from datetime import UTC, datetime

import pytest

from tftui.terraform.lockinfo import LockInfo, lock_info_from_error, lock_info_from_json

ERROR = """\
Error message: the state is locked, request ID: 99
Lock Info:
  ID:        7a1c
  Path:
  Operation: OperationTypeApply
  Who:       runner@vpc-tf-runner
  Version:   1.9.5
  Created:   2026-03-02 10:00:00.123456789 +0100 CET
  Info:
"""
LOCK = LockInfo(
    id="7a1c",
    operation="OperationTypeApply",
    who="runner@vpc-tf-runner",
    version="1.9.5",
    created=datetime(2026, 3, 2, 9, 0, 0, 123456, UTC),
)


@pytest.mark.parametrize("joint", ["\n", "\r\n", "\n│ ", " ", "\\n"])
def test_the_holder_is_read_however_the_lines_are_joined(joint):
    assert lock_info_from_error(ERROR.replace("\n", joint)) == LOCK


def test_a_stored_lock_names_the_same_holder_as_the_error():
    stored = {"ID": "7a1c", "Operation": LOCK.operation, "Who": LOCK.who, "Version": "1.9.5", "Path": None}
    assert lock_info_from_json(json.dumps({**stored, "Created": "2026-03-02T09:00:00.123456789Z"})) == LOCK


@pytest.mark.parametrize(
    "text", ["", "null", "[]", "{", '{"ID": 7}', "ID: 7a", "Lock Info:\n  ID:\n  Who: a"]
)
def test_no_lock_is_made_up(text):
    assert lock_info_from_error(text) is None
    assert lock_info_from_json(text) is None


def test_a_damaged_block_gives_a_clean_id_or_nothing():
    chance = random.Random(1)
    for _ in range(300):
        at = chance.randrange(len(ERROR))
        lock = lock_info_from_error(ERROR[:at] + chance.choice(["", "\x1b[2J", "\n", "9"]) + ERROR[at + 3 :])
        assert lock is None or (lock.id and (lock.id + lock.who).isprintable())
