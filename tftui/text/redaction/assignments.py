"""Values that are secret because of their name, in HCL, JSON, YAML, env files, flags, headers and queries."""

import json
import re
from collections.abc import Iterator
from urllib.parse import unquote

from tftui.text.redaction.judgement import Secrecy, is_distinctive, is_path, secrecy
from tftui.text.redaction.shapes import decode_base64
from tftui.text.redaction.spans import PLACEHOLDER, Found, pattern

_KEYWORDS = (
    "pass",
    "pwd",
    "secret",
    "token",
    "key",
    "cred",
    "auth",
    "cookie",
    "sig",
    "salt",
    "dsn",
    "tf_var_",
)
_KEYWORDS_IN_PAIRS = ("connection_string", "connectionstring", "dockerconfigjson")

_GAP = r"(?:[ \t]|\x1b\[[\d;]{0,12}m){0,80}+"
_QUOTE = r"""(?:\\{0,15}+["'])"""
# What follows a keyword, in lower case: the rest of the name, then one of the ways to give it a value.
_ASSIGNED = (
    rf"[a-z0-9_-]{{0,60}}+(?P<name_end>)(?:"
    rf"(?P<pair>{_QUOTE}?+(?::? ?\{{)?+(?:[\s,+~│-]|\\+n){{1,100}}+{_QUOTE}?+(?:value|default){_QUOTE}?+{_GAP}[:=])"
    rf"|{_QUOTE}?+\]?+{_GAP}(?:(?P<equals>:=|=>|=(?!=))|(?P<colon>:(?!:|//)))"
    rf"|(?P<tag>>)"
    rf"|(?P<said>(?: is)? (?={_QUOTE}))"
    rf"|(?P<flag>{_QUOTE}, ?(?={_QUOTE})| (?=[^\s-]))"
    rf"){_GAP}"
)
_NAME_BACKWARDS = r"[\w.-]{0,100}"
_LINE_START = r"(?:^|\n|\\n)(?:[ \t│+~-]|export |\d+: |\x1b\[[\d;]*m)*\Z"
# Terraform's own masks, references and expressions, which diagnosis needs to see.
_NO_VALUE = (
    r"(?:\((?:sensitive|known after|write-only|ephemeral)[ a-z-]*\)|<(?:sensitive|nil|none|redacted|hidden)>"
    r"|\*{3,}+|\$\{\{?[^}\n]{1,200}\}\}?|\$[A-Z_][A-Z0-9_]*+|\$\(\w+\)|\{\{[^}\n]{1,200}\}\}"
    r"""|(?i:null|true|false|none|nil|\[?redacted\]?))(?![^\s"',;)}\]\\])"""
)
_EXPRESSION = (
    r"(?:var|local|module|data|each|self|ephemeral|[a-z0-9]++_[a-z0-9_]++)\.[a-z_]|[a-z0-9_]++\(|[\[{(]"
)
_SCHEME = r"(?i:(basic)|bearer|token|digest|negotiate|ntlm|apikey|sharedkey) ++"
_BARE = r"""(?:[^\s"'\\\x1b%s]|["'](?=\w)|\\(?![nrtu"\\])){1,%d}+"""
_LONGEST_GUESS = 300
_LONGEST_BLOCK = 400


def find_assignments(text: str) -> Iterator[Found]:
    # `str.lower` can change a text's length, and offsets must hold.
    lowered = text.encode("ascii", "replace").lower().decode()
    matches = {
        match.start("name_end"): match
        for keyword in _KEYWORDS + _KEYWORDS_IN_PAIRS
        if keyword in lowered
        for match in pattern(keyword + _ASSIGNED).finditer(lowered)
    }
    done = 0
    for name_end in sorted(matches):
        if name_end >= done:
            for found in _Assignment(text, matches[name_end]).secrets():
                done = max(done, found.end)
                yield found


class _Assignment:
    """A name that holds a keyword, and whatever follows it."""

    def __init__(self, text: str, match: re.Match[str]) -> None:
        self.text, self.form, self.start = text, match.lastgroup, match.end()
        name_end = match.start("name_end")
        backwards = pattern(_NAME_BACKWARDS).match(text[max(0, name_end - 100) : name_end][::-1])
        self.name_start = name_end - (backwards.end() if backwards else 0)
        if text[self.name_start - 1 : self.name_start] == "\\":
            self.name_start += 1
        self.name = text[self.name_start : name_end]
        self.before = text[self.name_start - 1 : self.name_start]
        self.secrecy = secrecy(self.name)

    def secrets(self) -> Iterator[Found]:
        if self.secrecy < Secrecy.POSSIBLE or (self.form == "flag" and not self.name.startswith("-")):
            return
        if self.form == "tag":
            yield from self._element()
        elif opening := pattern(rf"(?:(?:\[\]string)?[\[{{](?=\\*+\"[^\":]*+\"[\]}}]))?({_QUOTE})").match(
            self.text, self.start
        ):
            yield from self._quoted(opening)
        elif self.secrecy is Secrecy.CERTAIN and (block := self._heredoc() or self._block_scalar()):
            yield block
        else:
            yield from self._bare()

    def _element(self) -> Iterator[Found]:
        if self.before == "<" and (match := pattern(r"([^<\n]++)</").match(self.text, self.start)):
            yield from self._judged(*match.span(1), match[1])

    def _quoted(self, opening: re.Match[str]) -> Iterator[Found]:
        start, end = opening.end(), _closing_quote(self.text, opening)
        value = _unescape(self.text[start:end], len(opening[1]).bit_length())
        if self.form == "said":
            # `secret "db" not found` and `resource "random_password" "db"` name things.
            if self.secrecy is Secrecy.CERTAIN and (self.name.startswith("-") or is_distinctive(value)):
                yield from self._judged(start, end, value)
            return
        yield from self._judged(start, end, value)
        # A plan shows a change as `"old" -> "new"`.
        if new := pattern(rf"{_QUOTE}{_GAP}->{_GAP}({_QUOTE})").match(self.text, end):
            end = _closing_quote(self.text, new)
            yield from self._judged(new.end(), end, _unescape(self.text[new.end() : end], 1))

    def _bare(self) -> Iterator[Found]:
        text, start = self.text, self.start
        if self.name.lower().endswith(("authorization", "cookie")) and text.startswith("[", start):
            start += not text.startswith("[redacted:", start)  # Go prints headers as `Name:[value]`
        if (
            self.form == "equals"
            and text[start - 1] == " "
            and text[start - 2] == "="
            and text[start - 3] != " "
        ):
            return  # `TOKEN= NEXT=1` is empty
        if pattern(f"{_NO_VALUE}|{PLACEHOLDER}").match(text, start):
            return
        if text[start - 1] == " " and self.form != "flag" and pattern(_EXPRESSION).match(text, start):
            return
        if scheme := pattern(_SCHEME).match(text, start):
            start = scheme.end()
        stops = {"?": "&#", "&": "&#", ";": ";"}.get(self.before, "")
        longest = _LONGEST_GUESS if self.secrecy is Secrecy.POSSIBLE else 1 << 24
        if not (match := pattern(_BARE % (stops, longest)).match(text, start)):
            return
        value = pattern(r"&\w+=|;\w[\w ]*=|,\w+=").split(match[0], 1)[0]
        if value.endswith("]") and "[redacted:" in value:
            return
        value = value.rstrip(",;)]}")
        end = start + len(value)
        if self.form == "colon" or self.secrecy is Secrecy.CERTAIN:
            value, end = self._in_context(value, start, bool(scheme))
        if scheme and scheme[1] and (login := decode_base64(value)):
            value = login.partition(":")[2] or login
        if stops == "&#":
            value = unquote(value)
        yield from self._judged(start, end, value)

    def _in_context(self, word: str, start: int, has_scheme: bool) -> tuple[str, int]:
        """Tells `password: x` in YAML from `cannot fetch token: timeout` in an error. Empty for the latter."""
        text, end = self.text, start + len(word)
        rest = pattern(r"(?:[^\n\\\x1b]|\\(?!n)){0,300}+").match(text, start)
        line = pattern(r" +#.*|\s+\Z").sub("", rest[0]) if rest else word
        own_line = pattern(_LINE_START).search(text[max(0, self.name_start - 80) : self.name_start])
        if own_line and not has_scheme and ": " not in line and not pattern(r"[a-z]_\w+\.").search(self.name):
            if " " not in line:
                return (line, start + len(line)) if len(line) > len(word) and '"' not in line else (word, end)
            if "=" not in line and pattern(r"(?i)pass(?:word|phrase)\Z").search(self.name):
                return line, start + len(line)
        if self.name.lower().endswith("cookie") and "=" in word:
            line = line.partition('"')[0].rstrip("]\\")
            return line, start + len(line)
        if self.form != "colon":
            return word, end
        word = word.rstrip(".:")
        is_prose = word.isalpha() and len(word) < 16 if has_scheme else not _reads_as_secret(word, line)
        return ("", start) if is_prose else (word, start + len(word))

    def _heredoc(self) -> Found | None:
        opening = pattern(r"<<-?(\w{1,40})[^\n]{0,80}\n").match(self.text, self.start)
        if not opening:
            return None
        lines = _lines_from(self.text, opening.end())
        ends = (i for i, line in enumerate(lines) if opening[1] in line.split()[-5:])
        # An error quotes only a heredoc's first line, so one that never ends stops at a blank line.
        blanks = (i for i, line in enumerate(lines) if not line.strip(" │"))
        return self._block(opening.end(), lines[: next(ends, None) or next(blanks, len(lines))])

    def _block_scalar(self) -> Found | None:
        opening = pattern(r"[|>][+\d-]{0,2} *\n( ++)").match(self.text, self.start)
        if not opening or self.form == "equals":
            return None
        lines = _lines_from(self.text, opening.start(1))
        ends = (i for i, line in enumerate(lines) if line.strip() and not line.startswith(opening[1]))
        return self._block(opening.start(1), lines[: next(ends, len(lines))])

    def _block(self, start: int, lines: list[str]) -> Found:
        body = "\n".join(lines).rstrip()
        indent = len(body) - len(body.lstrip())
        return Found(start + indent, start + len(body), "\n".join(map(str.strip, lines)).strip(), self.name)

    def _judged(self, start: int, end: int, value: str) -> Iterator[Found]:
        if not value or pattern(_NO_VALUE).fullmatch(value) or (len(value) < 300 and is_path(value)):
            return
        if scheme := pattern(_SCHEME).match(self.text, start, end):
            start, value = scheme.end(), value[len(scheme[0]) :]
            value = (scheme[1] and (decode_base64(value) or "").partition(":")[2]) or value
        if self.secrecy is Secrecy.CERTAIN or self.before in ("?", "&") or self._could_be_secret(value):
            yield Found(start, end, value, self.name)

    def _could_be_secret(self, value: str) -> bool:
        # A bare `key` is mostly a map's, an object's or a graph node's.
        named = Secrecy.LABEL if self.name.lower() == "key" else Secrecy.POSSIBLE
        return "://" not in value and is_distinctive(value, named)


def _reads_as_secret(word: str, line: str) -> bool:
    """After `token:` in running text: not the next clause of an error, a status or the name of an exception."""
    if line[len(word) : len(word) + 1] == ":" or "://" in word or word.isalpha() or word.isdigit():
        return False
    return is_distinctive(word) or (len(word) > 6 and word == line and word.isalnum())


def _closing_quote(text: str, opening: re.Match[str]) -> int:
    """Where the string ends, at the depth of escaping at which it began; else the end of the line."""
    depth = len(opening[1]) - 1
    for match in pattern(rf"(?<!\\)(\\*+){opening[1][-1]}|\n").finditer(text, opening.end()):
        if match[1] is None:
            return match.start()
        if len(match[1]) % (2 * depth + 2) == depth or len(match[1]) < depth:
            return match.end() - 1 - min(depth, len(match[1]))
    return len(text)


def _unescape(value: str, times: int) -> str:
    try:
        for _ in range(times if "\\" in value else 0):
            value = json.loads(f'"{value}"')
    except ValueError:
        pass
    return value


def _lines_from(text: str, start: int) -> list[str]:
    return text[start : start + 80 * _LONGEST_BLOCK].split("\n", _LONGEST_BLOCK)[:_LONGEST_BLOCK]
