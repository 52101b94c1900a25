"""One memory of secrets, for everything that is redacted together."""

import hmac
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any
from urllib.parse import unquote

from tftui.text.redaction.assignments import find_assignments
from tftui.text.redaction.blobs import find_blobs
from tftui.text.redaction.judgement import SHORTEST_SECRET, is_distinctive, is_random, secrecy
from tftui.text.redaction.shapes import decode_base64, find_shapes
from tftui.text.redaction.spans import PLACEHOLDER, Found, Span, is_redacted, pattern, replace
from tftui.text.redaction.structure import Role, last_applied, walk
from tftui.text.redaction.values import KnownValues

_LONGEST_VALUE = 16_384
_SHORTEST_SHAPE = 15
_DEEPEST_ENCODING = 2
_LOGIN = r"(?<=://)(?!git@)(?:[^/]+|[^/:@]+:(?!\d+/)[^@]{1,200})(?=@)"
# `ref` selects a revision of a module's source.
_PARAMETER = r"(?<![^&])(?!ref=)([^&=]*+=|)([^&]+)"
# A word or a quoted string, and the name that it is assigned to, if any.
_URL_PATH = r'https?://[^/\s"]++([^\s"]*)'
_PIECE = (
    r"""(?:([\w.-]{1,100}+)["']?(?: *+= *+|: ++|(?<=["']):))?+(?:"([^"\n]*+)"|'([^'\n]*+)'|([^\s"']++))"""
)


class Redactor:
    """Replaces each secret with a placeholder such as `[redacted:1a2b3c4d]`. Safe to share between threads.

    Placeholders are keyed hashes: equal for equal secrets, and useless for guessing without the key.
    Everything that is redacted is also learnt from. To remove a secret from a text that comes before the
    one that gives it away, pass them all to `learn_text` or `document` first.
    """

    def __init__(self, key: bytes | None = None, *, capacity: int = 20_000) -> None:
        self._key = key or os.urandom(32)
        self._capacity = capacity
        self._known = KnownValues(capacity)
        self._kept: set[str] = set()
        self._kept_earlier: set[str] = set()

    def keep(self, *words: str) -> None:
        """Names that are never removed by value, even if a masked variable holds the same text."""
        if len(self._kept) > 2 * self._capacity:
            self._kept_earlier, self._kept = self._kept, set()
        self._kept.update(words)

    def learn(self, value: str) -> None:
        """A value known to be secret. One that is too short or too ordinary to search for is ignored."""
        self._learn(value, "password")

    def learn_text(self, text: str) -> None:
        self._discover(text)

    def learn_document(self, obj: dict[str, Any], paths: tuple[str, ...]) -> None:
        """What `document` would mask is from now on masked in any text."""
        walk(obj, paths, partial(self._learn_leaf, paths))

    def text(self, text: str) -> str:
        """The same lines, without their secrets."""
        spans = self._spans(text) if len(text) >= SHORTEST_SECRET else None
        return replace(text, spans) if spans else text

    def lines(self, lines: Sequence[str]) -> list[str]:
        """Line for line. A secret may span several."""
        redacted = self.text("\n".join(lines)).split("\n")
        if len(redacted) == len(lines):
            return redacted
        rest = iter(redacted)
        return ["\n".join(islice(rest, line.count("\n") + 1)) for line in lines]

    def document(self, obj: dict[str, Any], paths: Iterable[str] = ()) -> dict[str, Any]:
        """A masked copy of a Kubernetes object.

        Every leaf under one of `paths` (`spec.vars[].value`) is masked. A path that starts with `url:`
        loses only its user info and query.
        """
        paths = tuple(paths)
        self.learn_document(obj, paths)
        return walk(obj, paths, self._mask_leaf)

    def _placeholder(self, value: str) -> str:
        digest = hmac.digest(self._key, value.strip().encode(errors="replace"), "sha256")
        return f"[redacted:{digest[:4].hex()}]"

    def _spans(self, text: str, depth: int = 0) -> list[Span]:
        spans = self._discover(text, depth)
        known = [span for span in self._known.find(text) if not self._is_kept(text, span)]
        if known and "[redacted:" in text:
            taken = {i for match in pattern(PLACEHOLDER).finditer(text) for i in range(*match.span())}
            known = [span for span in known if span.start not in taken and span.end - 1 not in taken]
        return spans + known

    def _discover(self, text: str, depth: int = 0) -> list[Span]:
        """Secrets that give themselves away by shape or by name. Each is learnt."""
        if len(text) < _SHORTEST_SHAPE and text.replace("-", "").isalnum():
            return []  # Most keys and values of an object.
        spans, seen = [], dict[tuple[str, str], str]()
        for found in self._found(text):
            if (placeholder := seen.get((found.value, found.name))) is None:
                placeholder = seen[found.value, found.name] = self._placeholder(found.value)
                if found.name:
                    self._learn(found.value, found.name)
            spans.append(Span(found.start, found.end, placeholder))
        if depth < _DEEPEST_ENCODING:
            for start, end, content in find_blobs(text):
                if inside := self._spans(content, depth + 1):
                    spans.append(Span(start, end, inside[0].placeholder))
        return spans

    def _found(self, text: str) -> Iterator[Found]:
        for found in chain(find_shapes(text), find_assignments(text)):
            if not is_redacted(text[found.start : found.end]):
                yield found

    def _is_kept(self, text: str, span: Span) -> bool:
        before = (
            pattern(r"[\w-]*\Z").search(text, max(0, span.start - 63), span.start) if self._kept else None
        )
        after = pattern(r"[\w-]{0,63}").match(text, span.end)
        if not before or not after:
            return False
        words = {text[span.start : span.end], text[before.start() : after.end()]}
        return not (words.isdisjoint(self._kept) and words.isdisjoint(self._kept_earlier))

    def _learn(self, value: str, name: str) -> None:
        value = value.strip()
        if "[redacted:" in value:
            return
        if len(value) <= _LONGEST_VALUE and is_distinctive(value, secrecy(name)):
            self._known.add(value, self._placeholder(value))
        if "\n" in value:
            # Logs indent, prefix and cut a block, so each of its generated lines is searched for too.
            for word in filter(is_random, value[:_LONGEST_VALUE].split()):
                self._known.add(word, self._placeholder(value))

    def _learn_leaf(self, paths: tuple[str, ...], leaf: Any, role: Role, name: str) -> None:
        if role is Role.DROPPED:
            walk(last_applied(leaf), paths, partial(self._learn_leaf, paths))
        if leaf is None or isinstance(leaf, bool):
            return
        value = _plain(leaf, role)
        self.learn_text(value)
        if role is Role.NAME:
            self.keep(value, *pattern(r"[@:/]").split(value))
        elif role is Role.URL:
            self._mask_url(value)
        elif role in (Role.MASKED, Role.ENCODED):
            self._learn(value, name)
            # A webhook's credential is its path, which an HTTP error may quote without the host.
            if "://" in value:
                for path in pattern(_URL_PATH).findall(value[:_LONGEST_VALUE]):
                    for part in filter(is_random, pattern("[/?&=]").split(path)):
                        self.learn(part)
            # A script, a flag or a block of HCL: the secret may be any one of its words.
            if pattern(r"""[\s"'=]""").search(value.rstrip("=")):
                for key, *texts in pattern(_PIECE).findall(value[:_LONGEST_VALUE]):
                    self._learn("".join(texts), key)

    def _mask_leaf(self, leaf: Any, role: Role, name: str) -> Any:
        if leaf is None or role is Role.DROPPED:
            return None
        if role in (Role.MASKED, Role.ENCODED):
            return leaf if is_redacted(str(leaf)) else self._placeholder(_plain(leaf, role))
        if not isinstance(leaf, str):
            return leaf
        return self.text(self._mask_url(leaf) if role is Role.URL else leaf)

    def _mask_url(self, url: str) -> str:
        address, mark, query = pattern(_LOGIN).sub(self._mask_login, url, 1).partition("?")
        return address + mark + pattern(_PARAMETER).sub(self._mask_parameter, query)

    def _mask_login(self, match: re.Match[str]) -> str:
        if is_redacted(match[0]):
            return match[0]
        user, _, password = map(unquote, match[0].partition(":"))
        self._learn(user, "")
        self.learn(password)
        return self._placeholder(password or user)

    def _mask_parameter(self, match: re.Match[str]) -> str:
        name, value = match[1], unquote(match[2])
        self._learn(value, name)
        return match[0] if is_redacted(value) else name + self._placeholder(value)


def _plain(leaf: object, role: Role) -> str:
    return (role is Role.ENCODED and decode_base64(str(leaf))) or str(leaf)
