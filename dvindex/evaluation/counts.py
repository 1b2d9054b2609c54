"""Counts from the corpus itself, which belong to no space."""

from collections.abc import Iterable

import numpy as np

from dvindex.core.arrays import Array
from dvindex.core.errors import UnknownWordError, check_choice, notes
from dvindex.core.text import TAGS, Word
from dvindex.counting.definition import Counting
from dvindex.query.concordance import Concordance
lazy from dvindex.api.index import Index

_FEW_DOCUMENTS = 100


def _concordance(index: Index) -> Concordance:
    return index._derived.concordance(Counting())


def corpus_size(index: Index) -> int:
    return int(_concordance(index).lexicon.tokens.sum())


def frequencies(index: Index, pos: str) -> dict[str, int]:
    """The tokens of each lemma with this part of speech, in order of spelling."""
    lexicon = _concordance(index).lexicon
    numbers = np.flatnonzero((lexicon.tags == TAGS.index(pos)) & (lexicon.tokens > 0))
    return {lexicon.spellings[each]: int(lexicon.tokens[each]) for each in numbers.tolist()}


class SearchEngine:
    """Hits for some words, as Turney and Higgins count them: a lemma matches in any part of speech."""

    def __init__(self, index: Index, words: Iterable[Word], unit: str) -> None:
        check_choice("unit for --hits", unit, ("documents", "sentences"))
        self._corpus = corpus = _concordance(index)
        self._unit = corpus.arrays["document" if unit == "documents" else "sentence_id"]
        if unit == "documents" and (documents := len(np.unique(self._unit))) < _FEW_DOCUMENTS:
            notes.warning(f"PMI-IR and LC-IR count documents, and the index has {documents}. Try --hits sentences.")
        entries = {word: self._entries(word) for word in set(map(str, words))}
        tokens = corpus.occurrences(sorted({number for each in entries.values() for number in each}))
        found = corpus.arrays["word"].take(tokens)
        order = np.argsort(found, kind="stable")
        found, tokens = found[order], tokens[order]
        # A spelling's parts of speech have consecutive numbers.
        self._tokens = {
            word: np.sort(tokens[slice(*np.searchsorted(found, np.array([own[0], own[-1] + 1], found.dtype)))])
            for word, own in entries.items()
            if own
        }
        self._sentences = {word: np.unique(corpus.sentence_of(own)) for word, own in self._tokens.items()}
        self._hits = {word: self._count(own) for word, own in self._sentences.items()}

    def _entries(self, word: str) -> list[int]:
        lexicon = self._corpus.lexicon
        try:
            return lexicon.entries(lexicon.spellings[lexicon.find(Word(word), quiet=True)[0]])
        except UnknownWordError:
            return []

    def _count(self, sentences: Array) -> int:
        return len(np.unique(self._unit[sentences]))

    def _adjacent(self, first: str, second: str) -> int:
        tokens = np.intersect1d(self._tokens[first] + 1, self._tokens[second], assume_unique=True)
        sentences = self._corpus.sentence_of(tokens)
        return self._count(sentences[self._corpus.arrays["starts"][sentences] != tokens])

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
