"""Redacts texts and objects with one memory, so that a secret that one gives away leaves them all."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

from tftui.text.patterns import pattern
from tftui.text.redaction.assignments import find_assignments
from tftui.text.redaction.blobs import decode_base64, find_blobs
from tftui.text.redaction.fields import learn_masked, mask_url
from tftui.text.redaction.judgement import SHORTEST_SECRET
from tftui.text.redaction.memory import Memory
from tftui.text.redaction.shapes import find_shapes
from tftui.text.redaction.spans import Found, Span, is_redacted, replace
from tftui.text.redaction.structure import Role, last_applied, walk

_SHORTEST_SHAPE = 15
_DEEPEST_ENCODING = 2


class Redactor:
    """Replaces each secret with a placeholder such as `[redacted:1a2b3c4d]`. Safe to share between threads.

    Placeholders are keyed hashes: equal for equal secrets, and useless for guessing without the key.
    Everything that is redacted is also learnt from. To remove a secret from a text that comes before the
    one that gives it away, pass them all to `learn_text` or `document` first.
    """

    def __init__(self, key: bytes | None = None, *, capacity: int = 20_000) -> None:
        self._memory = Memory(key or os.urandom(32), capacity)

    def keep(self, *words: str) -> None:
        """Names that are never removed by value, even if a masked variable holds the same text."""
        self._memory.keep(*words)

    def learn(self, value: str) -> None:
        """A value known to be secret. One that is too short or too ordinary to search for is ignored."""
        self._memory.learn(value)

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

    def _spans(self, text: str, depth: int = 0) -> list[Span]:
        return self._discover(text, depth) + self._memory.find(text)

    def _discover(self, text: str, depth: int = 0) -> list[Span]:
        """Secrets that give themselves away by shape or by name. Each is learnt."""
        if len(text) < _SHORTEST_SHAPE and text.replace("-", "").isalnum():
            return []  # Most keys and values of an object.
        spans, seen = [], dict[tuple[str, str], str]()
        for found in self._found(text):
            if (placeholder := seen.get((found.value, found.name))) is None:
                placeholder = seen[found.value, found.name] = self._memory.placeholder(found.value)
                if found.name:
                    self._memory.learn(found.value, found.name)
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
            mask_url(self._memory, value)
        elif role in (Role.MASKED, Role.ENCODED):
            learn_masked(self._memory, value, name)

    def _mask_leaf(self, leaf: Any, role: Role, name: str) -> Any:
        if leaf is None or role is Role.DROPPED:
            return None
        if role in (Role.MASKED, Role.ENCODED):
            return leaf if is_redacted(str(leaf)) else self._memory.placeholder(_plain(leaf, role))
        if not isinstance(leaf, str):
            return leaf
        return self.text(mask_url(self._memory, leaf) if role is Role.URL else leaf)


def _plain(leaf: object, role: Role) -> str:
    return (role is Role.ENCODED and decode_base64(str(leaf))) or str(leaf)
