"""One semantic space, as the Python API shows it."""

import math
from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from pathlib import Path
from typing import Any

lazy import numpy as np
lazy import pyarrow as pa

from dvindex.api.sessions import Sessions
from dvindex.core.errors import DvindexError, UnknownWordError, UsageError, check_count, notes, parameter, some
from dvindex.core.files import StrPath
from dvindex.core.lookup import checked_pos
from dvindex.core.text import TAGS, Word
from dvindex.core.version import VERSION
from dvindex.counting.definition import Definition
lazy from dvindex.api.needed import needed_files
lazy from dvindex.api.occurrences import occurrence_matrix
lazy from dvindex.core.arrays import Array, marked
lazy from dvindex.core.userfiles import read_words
lazy from dvindex.vectors.contexts import Comparison, ContextRow, best_contexts, comparison, shared_columns
lazy from dvindex.vectors.export import check_target, write_matrix, write_table
lazy from dvindex.vectors.matrix import Matrix, column_table, labelled_matrix
lazy from dvindex.vectors.rows import WeightedMatrix
lazy from dvindex.vectors.search import Vectors
lazy from dvindex.vectors.thesaurus import neighbour_tables
lazy from dvindex.vectors.weighting import weighted_matrix

Row = dict[str, Any]
Words = StrPath | Iterable[str]
type Weighted = str | Iterable[str | tuple[str, float]] | None


class Space:
    """Every call answers from the index as it is then. A word is `bank`, `bank/NOUN` or a `Word`."""

    def __init__(
        self,
        sessions: Sessions,
        name: str,
        options: dict[str, Any],
        fixed: Vectors | None = None,
        stop_words: Words | None = None,
    ) -> None:
        self._sessions, self.name, self._options, self._fixed = sessions, name, options, fixed
        self._stop_words = stop_words  # as given, so that no export replaces their file

    def __repr__(self) -> str:
        return f"<dvindex.Space {self.name!r} of {self._sessions.database.path}>"

    def vectors(self) -> Vectors:
        return self._fixed or self._sessions.vectors(self.name, self._options)

    @property
    def definition(self) -> Definition:
        if self._fixed:
            return self._fixed.definition
        with self._sessions.open() as session:
            return session.catalogue.space(self.name).reweighted(self._options).definition

    @property
    def is_distance(self) -> bool:
        """Whether lower scores mean more alike."""
        return self.vectors().search.is_distance

    def __contains__(self, word: str) -> bool:
        return self.vectors().lexicon.has(word)

    def lookup(self, *words: str, pos: str | None = None, quiet: bool = True) -> list[Word]:
        """The words of the space that typed ones stand for."""
        lexicon = self.vectors().lexicon
        return [lexicon.word(number) for number in lexicon.find(*words, pos=pos, quiet=quiet)]

    def vocabulary(self) -> pa.Table:
        """`word`, `pos` and `tokens` of every word that has a row."""
        matrix = self.vectors().matrix
        return matrix.words.table(np.flatnonzero(matrix.has_row))

    def most_similar(
        self,
        word: Weighted = None,
        n: int | None = 10,
        *,
        positive: Weighted = None,
        negative: Weighted = None,
        pos: str | None = None,
        same_pos: bool = False,
        topn: int | None = None,
    ) -> list[tuple[Word, float]]:
        """The nearest words and their scores, nearest first. `topn` is gensim's name for `n`, and None is all.

        As in gensim, `positive` and `negative` list words, or pairs of a word and its weight, to add and subtract.
        """
        if not isinstance(n, Integral | None):
            raise UsageError(f"n is a number. Name the words to subtract, as in negative={n!r}.")
        if not (typed := [*_weighted(word, 1), *_weighted(positive, 1), *_weighted(negative, -1)]):
            raise UsageError("Give a word, or lists of `positive` and `negative` words.")
        vectors, n = self.vectors(), n if topn is None else topn
        lexicon = vectors.lexicon
        check_count(n)
        if same_pos:
            _check_tagged(vectors)
        mix: dict[int, float] = {}
        for text, weight in typed:
            (row,) = lexicon.find(text, pos=pos)
            mix[row] = mix.get(row, 0) + weight
        x, most = next(iter(mix)), len(lexicon) if n is None else n
        allowed = lexicon.tags == lexicon.tags[x] if same_pos else None
        if mix == {x: 1}:
            rows, scores = vectors.search.nearest(x, most, allowed)
        else:
            rows, scores = vectors.nearest_to_mix(mix, most, allowed)
        if n and not len(rows):
            notes.info(f"No other word shares a context with {lexicon.word(x).label} that has any weight.")
        return list(zip(map(lexicon.word, rows.tolist()), scores.tolist(), strict=True))

    def similarity(self, first: str, second: str, *, pos: str | None = None) -> float:
        vectors = self.vectors()
        return vectors.search.score(*vectors.lexicon.find(first, second, pos=pos))

    def compare(
        self, first: str, second: str, *, pos: str | None = None, why: bool = False, n: int | None = None
    ) -> list[Comparison]:
        """The score as one row, or with `why` a row for each shared context, whose shares add up to the score."""
        vectors = self.vectors()
        x, y = vectors.lexicon.find(first, second, pos=pos)
        return comparison(vectors, x, y, why, n)

    def shared_contexts(self, first: str, second: str, *, pos: str | None = None) -> int:
        """How many columns are non-zero for both words, before any SVD."""
        vectors = self.vectors()
        return shared_columns(vectors.matrix, *vectors.lexicon.find(first, second, pos=pos, quiet=True))

    def contexts(
        self, word: str, n: int | None = None, *, pos: str | None = None, recurring_first: bool = False
    ) -> list[ContextRow]:
        """The word's row before any SVD, the highest score first: `basis`, `frequency` and `score`."""
        vectors = self.vectors()
        return best_contexts(vectors.matrix, vectors.lexicon.find(word, pos=pos)[0], n, recurring_first)

    def _rows_of(self, vectors: Vectors, words: Words, pos: str | None = None) -> Array:
        rows, missing = {}, []
        for word in read_words(words):
            try:
                rows[vectors.lexicon.find(word, pos=pos, quiet=True)[0]] = True
            except UnknownWordError:
                missing.append(word)
        if missing:
            notes.warning(f"Left out, as unknown, too rare or with no context ({len(missing):,}): {some(missing, 20)}.")
        if not rows:
            raise DvindexError("None of the listed words is in the space.")
        return np.array(list(rows), np.int64)

    def _matrix(self, words: Words | None) -> tuple[Matrix, Row]:
        if words is None and not self._fixed:
            # An export is seldom repeated, so a sparse matrix is not worth preparing for search and caching.
            with self._sessions.open() as session:
                space = session.catalogue.space(self.name).reweighted(self._options)
                if not space.definition.weighting.svd:
                    weighted = weighted_matrix(session.connection, space, self._sessions.database.threads)
                    if len(weighted.indices):
                        return labelled_matrix(weighted), self._record(
                            space.definition, session.catalogue.fingerprint, weighted
                        )
        vectors = self.vectors()
        matrix = labelled_matrix(
            vectors.matrix, vectors.dense, None if words is None else self._rows_of(vectors, words)
        )
        return matrix, self._record(vectors.definition, vectors.fingerprint, vectors.matrix)

    def _record(self, definition: Definition, fingerprint: str, matrix: WeightedMatrix) -> Row:
        used = definition.to_dict() | {"min_count": matrix.threshold}
        return {"space": self.name, "definition": used, "fingerprint": fingerprint, "version": VERSION}

    def matrix(self, words: Words | None = None) -> Matrix:
        """The weighted matrix, of all words or of a list: `.values` (SciPy), `.rows` and `.columns`."""
        return self._matrix(words)[0]

    def occurrences(self, word: str, *, pos: str | None = None) -> Matrix:
        """A row of path values for each token of the word. `.row_table` has the sentences."""
        with self._sessions.open() as session:
            vectors = self.vectors()
            (target,) = self.lookup(word, pos=pos, quiet=False)
            return occurrence_matrix(session.connection, vectors.definition, column_table(vectors.matrix), target)

    def export(self, path: StrPath, *, words: Words | None = None, occurrences: str | None = None) -> list[Path]:
        """Write the matrix, or one word's occurrences, in the format that the suffix names. Returns the files."""
        if words is not None and occurrences is not None:
            raise UsageError(f"Give {parameter('words')} or {parameter('occurrences')}, not both.")
        needed = needed_files(self._sessions.database, words, self._stop_words)
        check_target(Path(path), needed)
        if occurrences is None:
            return write_matrix(Path(path), *self._matrix(words), needed)
        vectors = self.vectors()
        record = self._record(vectors.definition, vectors.fingerprint, vectors.matrix) | {"occurrences": occurrences}
        return write_matrix(Path(path), self.occurrences(occurrences), record, needed)

    def neighbours(
        self,
        n: int = 20,
        *,
        words: Words | None = None,
        among: Iterable[Word] | None = None,
        pos: str | None = None,
        same_pos: bool = False,
    ) -> Iterator[pa.Table]:
        """The exact n nearest neighbours of all words or a list, a block of words at a time.

        `pos` keeps words and neighbours to one part of speech, `same_pos` each word's neighbours to its own,
        and `among` all neighbours to words spelt and tagged exactly so.
        """
        vectors = self.vectors()
        lexicon, allowed = vectors.lexicon, None
        check_count(n)
        if pos or same_pos:
            _check_tagged(vectors)
        if among is not None:
            allowed = marked(
                len(lexicon),
                np.array([number for word in among for number in lexicon.entries(word, word.pos)], np.int64),
            )
        wanted = vectors.search.filled
        if pos:
            wanted = wanted & (lexicon.tags == TAGS.index(str(checked_pos(pos))))
            allowed = wanted if allowed is None else allowed & wanted
        rows = np.flatnonzero(wanted) if words is None else self._rows_of(vectors, words, pos)
        if pos and not len(rows := rows[wanted[rows]]):
            raise DvindexError(
                f"No {checked_pos(pos)} {'of the list ' * (words is not None)}has a vector in this space."
            )
        return neighbour_tables(
            vectors.matrix.words, vectors.search, rows, n, allowed, same_pos, self._sessions.database.threads
        )

    def thesaurus(self, path: StrPath, n: int = 20, **selection: Any) -> list[Path]:
        """Write `neighbours` to a .tsv, .csv or .parquet file. Returns the files."""
        needed = needed_files(self._sessions.database, selection.get("words"), self._stop_words)
        check_target(Path(path), needed, table_only=True)
        vectors = self.vectors()
        record = self._record(vectors.definition, vectors.fingerprint, vectors.matrix)
        record |= {"neighbours": n, "pos": selection.get("pos"), "same_pos": bool(selection.get("same_pos"))}
        return write_table(Path(path), self.neighbours(n, **selection), record, needed)


def _weighted(words: Weighted, default: float) -> list[tuple[str, float]]:
    """As in gensim, a weight that is given keeps its own sign in either list."""
    items = [] if words is None else words if isinstance(words, Iterable) and not isinstance(words, str) else [words]
    pairs: list[tuple[str, float]] = []
    for item in items:
        word, weight = item if isinstance(item, tuple | list) and len(item) == 2 else (item, default)
        if not (isinstance(word, str) and isinstance(weight, Real) and math.isfinite(weight)):
            raise UsageError(f"Give a word as a string, such as 'bank/NOUN', or with its weight, not {item!r}.")
        pairs.append((word, float(weight)))
    return pairs


def _check_tagged(vectors: Vectors) -> None:
    if vectors.definition.counting.targets != "lemma-pos":
        raise DvindexError(
            f"This space's words have no parts of speech. Use one with {parameter('targets', 'lemma-pos')}."
        )
