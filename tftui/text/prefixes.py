"""Removes what CI systems and log viewers put in front of every line."""

import re

from tftui.text.patterns import pattern

_DATE_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
_TIME = r"\d\d:\d\d:\d\d(?:\.\d{1,9})?"
_LEVEL = r"\[(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR)\]"
_GAP = r"(?: |(?=\n)|\Z)"
_COLOUR = r"(?:\x1b\[[\d;]{0,20}m){0,4}"
# Terraform's own log lines start with a time in milliseconds and a level; that time is part of the line.
_OWN_LOG_LINE = rf"\d{{4}}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{{3}}(?:Z|[+-]\d{{4}}) {_LEVEL}"

# Shapes that nothing but a wrapper writes. They are removed wherever they start a line.
_CERTAIN = (
    # GitHub Actions, Azure DevOps, CircleCI, kubectl --timestamps; GitLab and the kubelet add a stream tag
    rf"\ufeff?{_DATE_TIME}(?: [0-9a-f]{{2}}[OE](?:\+|{_GAP})| std(?:out|err) [FP]{_GAP}|{_GAP})",
    rf"\[{_DATE_TIME}\]{_GAP}",  # Jenkins, Buildkite
    r"##\[(?:error|warning|debug|group|endgroup|section|command)\]",  # GitHub Actions, Azure DevOps
    r"\x1b_bk;t=\d{1,16}\x07",  # Buildkite
    r"(?:\x1b\[0K)?section_(?:start|end):\d{1,12}:[\w.\[\]=,-]{1,200}\r?(?:\x1b\[0K)?",  # GitLab
    rf"\[pod/[\w.-]{{1,253}}/[\w.-]{{1,63}}\]{_GAP}",  # kubectl --prefix
    # Terragrunt
    rf"{_COLOUR}{_TIME}{_COLOUR} {_COLOUR}(?:STDOUT|STDERR|INFO|WARN|ERROR) {{0,3}}{_COLOUR} {_COLOUR}"
    rf"(?:\[[^\]\n]{{1,300}}\] ?{_COLOUR} ?)?"
    rf"{_COLOUR}(?:terraform|tofu)(?:\.exe)?:{_COLOUR}{_GAP}{_COLOUR}",
    rf'Step #\d{{1,4}}(?: - "[^"\n]{{1,200}}")?:{_GAP}',  # Cloud Build
    rf"#\d{{1,4}} \d{{1,6}}\.\d{{1,3}}{_GAP}",  # BuildKit
    rf"\[{_TIME}\](?:[ iWE]:\s{{1,8}}\[Step \d{{1,3}}/\d{{1,3}}\])?{_GAP}",  # TeamCity
    rf"(?:build|error|simple)\t\d\d-\w{{3}}-\d{{4}} {_TIME}\t",  # Bamboo
    rf"[A-Z][a-z]{{2}} [ \d]\d {_TIME} [\w.-]{{1,253}} [\w.@-]{{1,100}}\[\d{{1,8}}\]:{_GAP}",  # journald
)
# `gh run view --log` names the job and the step before the time.
_JOB_AND_STEP = rf"[^\t\n]{{1,300}}+\t[^\t\n]{{1,300}}+\t(?=\ufeff?{_DATE_TIME})"

_BARE_TIME = rf"{_TIME}{_GAP}"  # Jenkins freestyle jobs
_PADDED_TIME = rf"{_TIME}(?:  |{_GAP})"  # Jenkins pipelines

# Shapes that ordinary text can have too. They are removed only if most lines have them.
_LIKELY = (
    rf"{_COLOUR}\w[\w.-]{{0,100}}+ {{1,60}}+\|(?: \x1b\[0m|{_COLOUR}{_GAP})",  # docker compose
    _BARE_TIME,
    rf"(?!{_LEVEL})\[[\w./][\w./:@ -]{{0,300}}+\]{_GAP}",  # Terragrunt modules, parallel stages, Drone
    rf">{_GAP}",  # quoted in a mail or a ticket
)
_SAMPLE_LINES = 200
_MOST_LAYERS = 3


def strip_ci_prefixes(text: str) -> str:
    """The lines as the program wrote them, indentation included. Clean text comes back as it is."""
    # Patterns start with a newline rather than `^`, which lets the regex engine skip to the next line.
    text = "\n" + text
    for _ in range(_MOST_LAYERS):
        if "\t" in text:
            text = _at_line_start(_JOB_AND_STEP).sub("\n", text)
        text = _at_line_start(rf"(?:(?!{_OWN_LOG_LINE})(?:{'|'.join(_CERTAIN)})){{1,4}}").sub("\n", text)
        if not (prefix := _on_most_lines(text)):
            break
        text = prefix.sub("\n", text)
    return text[1:]


def _on_most_lines(text: str) -> re.Pattern[str] | None:
    lines = ["\n" + line for line in text[:65536].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES] if line.strip()]
    for prefix in _LIKELY:
        matching = list(filter(_at_line_start(prefix).match, lines))
        if len(matching) >= 2 and len(matching) > 0.7 * len(lines):
            return _at_line_start(_PADDED_TIME if prefix == _BARE_TIME and _is_padded(matching) else prefix)
    return None


def _is_padded(lines: list[str]) -> bool:
    """Whether two spaces follow the time. Terraform indents in steps of two, so odd gaps mean one."""
    gaps = [len(gap[1]) for line in lines if (gap := _at_line_start(rf"{_TIME}( ++).").match(line))]
    return 1 not in gaps and 2 * sum(gap % 2 for gap in gaps) <= len(gaps)


def _at_line_start(prefix: str) -> re.Pattern[str]:
    return pattern(rf"\n(?:{prefix})")
