"""An object as YAML, coloured a line at a time."""

from functools import lru_cache

from pygments.lexers.data import YamlLexer
from rich.text import Text

from tftui.text.plain_yaml import dump_yaml
from tftui.text.safe import clean

_STYLES = (("Token.Name.Tag", "cyan"), ("Token.Punctuation", "dim"), ("Token.Comment", "dim"))
_lexer = YamlLexer(stripnl=False, ensurenl=False)


def to_yaml(document: object) -> str:
    return dump_yaml(document, _as_block).decode()


def _as_block(text: str) -> str:
    """YAML gives up the readable block style for trailing spaces, tabs and control characters."""
    return "\n".join(line.rstrip() for line in clean(text).expandtabs(4).split("\n"))


def highlight_yaml(line: str) -> Text:
    text = Text(line)
    for start, end, style in _spans(line):
        text.stylize(style, start, end)
    return text


@lru_cache(maxsize=512)
def _spans(line: str) -> tuple[tuple[int, int, str], ...]:
    spans, start = [], 0
    for token, value in _lexer.get_tokens(line + "\n"):
        spans += [
            (start, start + len(value), style) for kind, style in _STYLES if str(token).startswith(kind)
        ]
        start += len(value)
    return tuple(spans)
