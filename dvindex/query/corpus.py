"""The corpus or a subcorpus, and looking words up in it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import NotRequired, TypedDict

from dvindex.core.errors import UnknownWordError, notes
from dvindex.core.lookup import Entry, Lookup, Readings
from dvindex.core.text import JOINER, Word, normalise
from dvindex.query.session import Session
from dvindex.store.subcorpus import decided_filter
from dvindex.store.tokens import tokens_of
from dvindex.store.vocabulary import Vocabulary, corpus_tokens, subcorpus_sums

_STRAY_TOKENS = 5


class WordRow(TypedDict):
    word: str
    pos: str | None
    tokens: int
    per_million: float
    form: NotRequired[str]  # of a completion whose lemma begins otherwise


def _entries(rows: Iterable[tuple[str, str, int]]) -> list[Entry]:
    return [Entry(Word(word, pos), tokens) for word, pos, tokens in rows]


def scope_of(session: Session, where: tuple[str, ...]) -> str:
    """The SQL condition that selects a subcorpus."""
    return session.memory.get(("scope", where), partial(decided_filter, session.connection, where))


@dataclass
class Corpus(Lookup):
    """It holds no words itself, so it is as quick straight after an update as at any other time."""

    vocabulary: Vocabulary
    scope: str = "true"  # the SQL condition that selects its rows
    keep_case: bool = False
    has_edges: bool = True  # unlike the words of a counting
    _spelt: dict[str, list[Entry]] = field(default_factory=dict)
    _phrases: dict[str, list[Entry]] = field(default_factory=dict)

    @classmethod
    def of(cls, session: Session, where: tuple[str, ...]) -> Corpus:
        connection = session.connection
        if not where:
            return cls(Vocabulary.of_corpus(connection))
        scope = scope_of(session, where)
        sums = session.memory.get(("sums", where), partial(subcorpus_sums, connection, scope))
        return cls(Vocabulary.of_corpus(connection, sums), scope)

    def spelt(self, spelling: str) -> list[Entry]:
        if spelling not in self._spelt:
            self._spelt[spelling] = _entries(self.vocabulary.spelt(spelling))
        return self._spelt[spelling]

    def marked_like(self, spelling: str) -> Iterable[str]:
        return (word for word, _, _ in self.vocabulary.alike(spelling))

    def commonest(self, n: int) -> list[Entry]:
        return _entries(self.vocabulary.commonest(n))

    def completions(self, n: int, prefix: str) -> list[WordRow]:
        if not prefix:
            return self.rows(self.commonest(n))
        found = self.vocabulary.completions(n, normalise(prefix))
        rows = self.rows(_entries(row[:3] for row in found))
        for row, (*_, form) in zip(rows, found, strict=True):
            if form:
                row["form"] = form
        return rows

    def lemmas_of(self, form: str) -> Iterable[tuple[Word, float]]:
        return [(Word(lemma, pos), share) for lemma, pos, share in self.vocabulary.lemmas_of(form)]

    def with_preposition(self, verb: str, preposition: str) -> list[Entry]:
        if not self.has_edges:
            return super().with_preposition(verb, preposition)
        word, connection = Word(verb + JOINER + preposition, "VERB"), self.vocabulary.connection
        if word not in self._phrases:
            is_possible = preposition.count(" ") < 3 and self.vocabulary.commonest(1, verb)
            tokens = tokens_of(connection, word, "VERB").count(connection, self.scope) if is_possible else 0
            self._phrases[word] = [Entry(word, tokens)] if tokens else []
        return self._phrases[word]

    def tokens(self, word: Word) -> int:
        verb, joiner, preposition = word.partition(JOINER)
        entries = self.with_preposition(verb, preposition) if joiner else self.exactly(word, word.pos)
        return sum(entry.tokens for entry in entries)

    def why_missing(self, word: Word) -> UnknownWordError | None:
        whole = Corpus(Vocabulary.of_corpus(self.vocabulary.connection))
        if self.scope != "true" and (elsewhere := whole.exactly(word, word.pos)):
            return UnknownWordError(
                f"{', '.join(entry.word.label for entry in elsewhere)} does not occur in this subcorpus."
            )
        return None

    def readings(self, typed: str, pos: str | None = None) -> Readings:
        try:
            return super().readings(typed, pos)
        except UnknownWordError as error:
            _ = error.spellings  # now, while the index is open
            raise

    def _is_missing_or_stray(self, typed: str, pos: str | None) -> bool:
        try:
            # Not our own `readings`, which works out suggestions for a missing word.
            return super().readings(typed, pos).candidates[0].tokens < _STRAY_TOKENS
        except UnknownWordError:
            return True

    def choose(self, *typed: str, pos: str | None = None, quiet: bool = False) -> list[Entry]:
        for text in () if quiet else typed:
            if isinstance(text, str) and re.search(r"\w['’-]\w", text) and self._is_missing_or_stray(text, pos):
                notes.info(f"The parser may have cut {text!r} into several tokens. `search` finds those too.")
        return super().choose(*typed, pos=pos, quiet=quiet)

    def rows(self, entries: Iterable[Entry]) -> list[WordRow]:
        total = corpus_tokens(self.vocabulary.connection, self.scope)
        return [
            WordRow(
                word=str(entry.word), pos=entry.word.pos, tokens=entry.tokens, per_million=1e6 * entry.tokens / total
            )
            for entry in entries
        ]
