"""Finds the few rules or tips that a text may match, without trying each of some two thousand phrases.

A phrase is filed under its longest run of letters, which any text that matches has inside one word.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import Generic, TypeVar

from tftui.diagnosis.match.phrases import parse

_KEY_LENGTH = 3
_LONGEST_CACHED_WORD = 100
_SHORTEST_STUMP = 11
# In characters of text. For the first few messages, trying every phrase is quicker than filing them.
_COST_OF_A_SCAN = 100
_WORTH_FILING = 3000
_LETTERS_ONLY = bytes(byte if chr(byte).islower() else ord(" ") for byte in range(256))


T = TypeVar("T")

_Filed = list[tuple[str, int]]
"""The literals of phrases, each with the position of its entry."""


class Index(Generic[T]):
    def __init__(self, entries: Iterable[T], phrases_of: Callable[[T], str]) -> None:
        self._entries = list(entries)
        self._literals: _Filed = [
            (phrase.literal, at)
            for at, entry in enumerate(self._entries)
            for phrase in parse(phrases_of(entry))
        ]
        self._scanned = 0
        self._cached_filed_in = lru_cache(maxsize=2048)(self._filed_in)

    @cached_property
    def _by_run(self) -> dict[bytes, _Filed]:
        by_run: dict[bytes, _Filed] = defaultdict(list)
        for filed in self._literals:
            run = max(_runs(filed[0]), key=len, default=b"")
            by_run[run if len(run) >= _KEY_LENGTH else b""].append(filed)
        return by_run

    @cached_property
    def _runs_by_start(self) -> dict[bytes, list[bytes]]:
        by_start = defaultdict(list)
        for run in self._by_run:
            by_start[run[:_KEY_LENGTH]].append(run)
        return by_start

    def possible(self, folded: str) -> list[T]:
        """In the order given."""
        self._scanned += len(folded) + _COST_OF_A_SCAN
        filed = self._literals if self._scanned < _WORTH_FILING else self._filed_for(folded)
        return [self._entries[at] for at in sorted({at for literal, at in filed if literal in folded})]

    def _filed_for(self, folded: str) -> _Filed:
        filed = list(self._by_run[b""])
        for word in set(_runs(folded)):
            filed += (
                self._cached_filed_in(word) if len(word) <= _LONGEST_CACHED_WORD else self._filed_in(word)
            )
        return filed

    def completion(self, folded: str) -> str:
        """The rest of the phrase that a text breaks off in, if most of it is there and a word is cut."""
        if b"".join(_runs(folded)[-1:]) in self._by_run:
            # `Unauthorized` is a whole word, though `UnauthorizedOperation` begins with it.
            return ""
        stumps = (
            (cut, literal[cut:])
            for filed in self._by_run.values()
            for literal, _ in filed
            for cut in range(max(_SHORTEST_STUMP, len(literal) * 2 // 3), len(literal))
            if folded.endswith(literal[:cut]) and literal[cut - 1 : cut + 1].isalpha()
        )
        return max(stumps, default=(0, ""))[1]

    def _filed_in(self, word: bytes) -> _Filed:
        runs = {
            run
            for at in range(len(word) - _KEY_LENGTH + 1)
            for run in self._runs_by_start.get(word[at : at + _KEY_LENGTH], ())
            if word.startswith(run, at)
        }
        return [phrase for run in runs for phrase in self._by_run[run]]


def _runs(folded: str) -> list[bytes]:
    return folded.encode().translate(_LETTERS_ONLY).split()
