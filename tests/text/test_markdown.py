import random

import pytest
from markdown_it import MarkdownIt

from tftui.text.markdown import code_span, escape, fenced, table

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"\\`*_[]()|~#!&<>-+=$ \n",
    *(
        "```",
        "1. ",
        "a",
        "<img src=x>",
        "&amp;",
        "[a](b)",
        "![a](b)",
        "https://example.com",
        "@oncall",
        "#12",
    ),
]
RNG = random.Random(0)
SAMPLES = [text for _ in range(600) if (text := "".join(RNG.choices(PIECES, k=RNG.randrange(1, 9)))).strip()]


def shown(inline):
    assert {child.type for child in inline.children} <= {"text", "code_inline"}
    return "".join(child.content for child in inline.children)


def test_escaped_text_renders_as_itself():
    for text in SAMPLES:
        opening, inline, _ = PARSER.parse(escape(text))
        assert (opening.type, shown(inline)) == ("paragraph_open", " ".join(text.split()))


def test_no_cell_breaks_its_table():
    for text in SAMPLES:
        cells = [
            shown(token) for token in PARSER.parse(table(["a", "b"], [[text, "z"]])) if token.type == "inline"
        ]
        assert cells == ["a", "b", " ".join(text.split()), "z"]


def test_nothing_closes_a_code_span_or_a_fence():
    for text in SAMPLES:
        (span,) = PARSER.parse(code_span(text))[1].children
        (block,) = PARSER.parse(fenced(text, "hcl`\n"))
        assert (span.type, span.content) == ("code_inline", text.replace("\n", " ").strip())
        assert (block.info, block.content) == ("hcl", text.rstrip("\n") + "\n")


@pytest.mark.parametrize("word", ["@oncall", "https://example.com/a", "www.example.com", "#12"])
def test_what_a_forge_would_link_becomes_code(word):
    assert escape(f"see {word} now") == f"see `{word}` now"


def test_ordinary_text_stays_readable():
    assert (
        escape("aws_db_instance.main failed (exit 1): \x1b[31mretry")
        == "aws_db_instance.main failed (exit 1): retry"
    )
