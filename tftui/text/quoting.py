"""Quotes outside text for snippets that a person will paste."""

import json
import shlex

from tftui.text.safe import one_line


def shell_word(text: str) -> str:
    return shlex.quote(one_line(text))


def hcl_string(text: str) -> str:
    return json.dumps(one_line(text)).replace("${", "$${").replace("%{", "%%{")
