"""Label and field selectors, as the API server reads them."""

import re
from collections.abc import Callable, Mapping

from tftui.errors import UsageError
from tftui.kube.cluster import Document
from tftui.kube.documents import dig
from tftui.text.safe import one_line

LabelTest = Callable[[Mapping[str, str]], bool]

_NAME = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_KEY = rf"(?:[a-z0-9](?:[-a-z0-9.]*[a-z0-9])?/)?{_NAME}"
_VALUE = rf"\s*+(?:{_NAME})?\s*+"
_REQUIREMENT = (
    rf"\s*(?:!\s*(?P<absent>{_KEY})|(?P<key>{_KEY})(?:"
    rf"\s*(?P<equality>==|=|!=)(?P<value>{_VALUE})"
    rf"|\s*(?P<order>[<>])\s*(?P<bound>[0-9]{{1,18}})"
    rf"|\s+(?P<membership>in|notin)\s*\((?P<values>{_VALUE}(?:,{_VALUE})*)\)"
    rf")?)\s*"
)


def parse_selector(text: str) -> LabelTest:
    """A test for a set of labels. The empty selector passes everything."""
    terms = re.split(r",(?![^(]*\))", text) if text.strip() else []
    tests = [_requirement(term) for term in terms]
    return lambda labels: all(test(labels) for test in tests)


def _requirement(term: str) -> LabelTest:
    match = re.fullmatch(_REQUIREMENT, term)
    if match is None:
        raise UsageError(f'bad label selector at "{one_line(term, 80)}": use k=v, k!=v, k in (a,b), k or !k')
    key = match["key"] or match["absent"]
    if match["order"]:
        sign, bound = (1 if match["order"] == ">" else -1), int(match["bound"])
        return lambda labels: labels.get(key, "").isdecimal() and sign * (int(labels[key]) - bound) > 0
    if operator := match["equality"] or match["membership"]:
        values = {value.strip() for value in (match["value"] or match["values"] or "").split(",")}
        wanted = operator not in ("!=", "notin")
        return lambda labels: (labels.get(key) in values) == wanted
    return lambda labels: (key in labels) == (match["absent"] is None)


def parse_field_selector(text: str) -> Callable[[Document], bool]:
    """A test for an object, from terms such as `involvedObject.name=vpc`."""
    terms = []
    for term in filter(None, text.split(",")):
        match = re.fullmatch(r"([^=!]+)(==|=|!=)(.*)", term)
        if match is None:
            raise UsageError(f'bad field selector at "{one_line(term, 80)}": use path=value or path!=value')
        terms.append((match[1].split("."), match[3], match[2] != "!="))
    return lambda document: all(
        (str(dig(document, *path, default="")) == value) == wanted for path, value, wanted in terms
    )
