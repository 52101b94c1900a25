"""An object as YAML, coloured a line at a time."""

from functools import lru_cache

import yaml
from pygments.lexers.data import YamlLexer
from rich.text import Text

from tftui.text.safe import clean

_STYLES = (("Token.Name.Tag", "cyan"), ("Token.Punctuation", "dim"), ("Token.Comment", "dim"))
_lexer = YamlLexer(stripnl=False, ensurenl=False)


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # PyYAML gives up the readable block style for trailing spaces and tabs.
        block = "\n".join(line.rstrip() for line in clean(data).expandtabs(4).split("\n"))
        multi_line = "\n" in data
        return self.represent_scalar(
            "tag:yaml.org,2002:str", block if multi_line else data, "|" if multi_line else None
        )


_Dumper.add_representer(str, _Dumper.represent_str)


def to_yaml(document: object) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**9)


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
