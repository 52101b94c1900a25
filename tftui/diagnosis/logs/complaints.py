"""The last resort against silence: a complaint that is logged below error level, or pasted by itself."""

from collections.abc import Iterator

from tftui.diagnosis.logs import shapes
from tftui.diagnosis.logs.passage import Passage, Tone
from tftui.diagnosis.logs.records import read_record
from tftui.text.patterns import pattern

LONGEST_LINE = 1500
"""How much of a line is searched when a text has no error."""
_SHORT_PASTE = 6
_ERROR_FIELD = r'(?:"err(?:or)?": ?"|\berr(?:or)?="?)(?!"|<?nil\b|null\b|none\b|false\b|0\b|EOF\b)\S'
_FAILED = (
    r"(?i)(?<![\w./\"=-])(?<!\bno )(?<!\b0 )(?<!\bif )"
    r"(?:failed|cannot|can't|unable to|could not|couldn't)(?![\w/=\"-]|: 0\b)"
)
_FAULT = (
    r"(?i)\b(?:not (?:supported|found|permitted)|no such file|invalid character|unexpected (?:end|eof))\b"
    r"|exit(?:ed with)? (?:status|code):? (?![02]\b)\d|\*\*\* .{0,200}? Error \d|^[\w.]+(?:Error|Exception): "
)
_PASSING = r"(?i)\bretrying\b|will retry|will be retried|next attempt|probe failed|\bignor|\bskipp|, creating"
# Healthy runs have every kind of complaint in Terraform's debug log.
_TF_LOG = r"\[(?:TRACE|DEBUG|INFO)\]|\"@level\""


def complaints(lines: list[str], passages: list[Passage]) -> Iterator[Passage]:
    """Those that no success follows, the last first. `passages` are what the scanner made of the text."""
    lines = [line[:LONGEST_LINE] for line in lines if line.strip()]
    short = len(lines) <= _SHORT_PASTE
    debug = any(pattern(_TF_LOG).search(line) for line in lines)
    # The scanner has left out values and warnings, which may say anything.
    prose = {line.strip() for each in passages if each.tone is Tone.PLAIN for line in each.quoted}
    for line in reversed(lines):
        record = read_record(line)
        said = (record.text if record else line).strip()
        if pattern(shapes.SUCCESS).match(said) or pattern(shapes.INITIALISED).match(said):
            return
        if record:
            grave = short and record.level == "error" and "[ERROR]" not in line
            fits = not debug and (grave or _has_error_field(line) or pattern(_FAILED).search(said))
        else:
            fits = short and said in prose and _is_complaint(said)
        if fits and not pattern(_PASSING).search(said):
            yield Passage(Tone.FAILURE, 0, surroundings=line, prose=[said], quoted=[line])


def _has_error_field(line: str) -> bool:
    return pattern(_ERROR_FIELD).search(line) is not None


def _is_complaint(line: str) -> bool:
    return any(pattern(each).search(line) for each in (_ERROR_FIELD, _FAILED, _FAULT))
