"""Counts from the corpus itself, which belong to no space."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from dvindex.api.index import Index
from dvindex.core.arrays import Array
from dvindex.core.columns import to_numpy
from dvindex.core.errors import UnknownWordError, check_choice, notes, parameter
from dvindex.core.text import Word, normalise

_FEW_DOCUMENTS = 100
_POSITIONS = 1 << 16  # more than a sentence has, so a token is its sentence's id times this plus its position
_TOKENS = f"""
    SELECT lower(nfc_normalize(lemma)) AS word, list(sentence_id * {_POSITIONS} + position) AS tokens
    FROM tokens WHERE word IN (SELECT unnest(?)) GROUP BY word"""


def corpus_size(index: Index) -> int:
    return index.info()["tokens"]


def frequencies(index: Index, pos: str) -> dict[str, int]:
    """The tokens of each lemma with this part of speech, in order of spelling."""
    words = index.sql("SELECT lemma, tokens FROM words WHERE pos = ? ORDER BY lemma", [pos])
    return dict(zip(words["lemma"].to_pylist(), words["tokens"].to_pylist(), strict=True))


def _lemmas(index: Index, words: set[str]) -> dict[str, str]:
    known = set(index.sql("SELECT lemma FROM words")["lemma"].to_pylist())
    lemmas = {word: normalise(word) for word in words if normalise(word) in known}
    for word in words - lemmas.keys():
        with suppress(UnknownWordError):
            lemmas[word] = index.lookup(Word(word))[0]["word"]
    return lemmas


class SearchEngine:
    """Hits for some words, as Turney and Higgins count them: a lemma matches in any part of speech."""

    def __init__(self, index: Index, words: Iterable[Word], unit: str) -> None:
        check_choice("unit for hits", unit, ("documents", "sentences"))
        with index.database.reading():
            lemmas = _lemmas(index, set(map(str, words)))
            found = index.sql(_TOKENS, [list(lemmas.values())])
            firsts = index.sql("SELECT min(sentence_id) FROM sentences GROUP BY document_id ORDER BY 1")[0]
        self._document_starts = to_numpy(firsts) if unit == "documents" else None
        if unit == "documents" and len(firsts) < _FEW_DOCUMENTS:
            advice = f"Try {parameter('hits', 'sentences')}."
            notes.warning(f"PMI-IR and LC-IR count documents, and the index has {len(firsts)}. {advice}")
        tokens = dict(zip(found["word"].to_pylist(), to_numpy(found["tokens"]), strict=True))
        self._tokens = {word: tokens[lemma] for word, lemma in lemmas.items() if lemma in tokens}
        self._sentences = {word: np.unique(own // _POSITIONS) for word, own in self._tokens.items()}
        self._hits = {word: self._count(own) for word, own in self._sentences.items()}

    def _count(self, sentences: Array) -> int:
        starts = self._document_starts
        return len(np.unique(sentences if starts is None else np.searchsorted(starts, sentences, "right")))

    def _adjacent(self, first: str, second: str) -> int:
        return self._count(
            np.intersect1d(self._tokens[first] + 1, self._tokens[second], assume_unique=True) // _POSITIONS
        )

    def pmi_ir(self, first: str, second: str) -> float | None:
        """Equation 15, where NEAR is the same sentence."""
        if not {first, second} <= self._hits.keys():
            return None
        near = np.intersect1d(self._sentences[first], self._sentences[second], assume_unique=True)
        return self._count(near) / (self._hits[first] * self._hits[second])

    def lc_ir(self, first: str, second: str) -> float | None:
        """Equation 16."""
        if not {first, second} <= self._hits.keys():
            return None
        rarer_order = min(self._adjacent(first, second), self._adjacent(second, first))
        return rarer_order / (self._hits[first] * self._hits[second])
