"""One semantic space, as the Python API shows it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
lazy import pyarrow as pa

from dvindex.api.derived import Derived, reweighted, weighted_arrays
from dvindex.api.needed import needed_files
from dvindex.core.arrays import Array, marked
from dvindex.core.errors import DvindexError, UnknownWordError, UsageError, check_count, notes, parameter, some
from dvindex.core.files import StrPath
from dvindex.core.lexicon import Strings, checked_pos
from dvindex.core.text import TAGS, Word
from dvindex.core.version import VERSION
from dvindex.counting.catalogue import read_catalogue
from dvindex.counting.definition import Definition
from dvindex.vectors.search import Vectors
lazy from dvindex.api.occurrences import occurrence_matrix
lazy from dvindex.core.userfiles import read_words
lazy from dvindex.vectors.export import check_target, write_matrix, write_table
lazy from dvindex.vectors.matrix import Matrix, labelled_matrix, word_table
lazy from dvindex.vectors.thesaurus import neighbour_tables

Row = dict[str, Any]
Words = StrPath | Iterable[str]


class Space:
    """Every call answers from the index as it is then. A word is `bank`, `bank/NOUN` or a `Word`."""

    def __init__(
        self,
        derived: Derived,
        name: str,
        options: dict[str, Any],
        fixed: Vectors | None = None,
        stop_words: Words | None = None,
    ) -> None:
        self._derived, self.name, self._options, self._fixed = derived, name, options, fixed
        self._stop_words = stop_words  # as given, so that no export replaces their file

    def __repr__(self) -> str:
        return f"<dvindex.Space {self.name!r} of {self._derived.database.path}>"

    def vectors(self) -> Vectors:
        return self._fixed or self._derived.vectors(self.name, self._options)

    @property
    def definition(self) -> Definition:
        if self._fixed:
            return self._fixed.definition
        with self._derived.database.reading() as connection:
            return reweighted(read_catalogue(connection).space(self.name), self._options).definition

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
        arrays = self.vectors().arrays
        return word_table(arrays, np.flatnonzero(np.diff(arrays["indptr"])))

    def most_similar(
        self,
        word: str,
        n: int | None = 10,
        *,
        pos: str | None = None,
        same_pos: bool = False,
        topn: int | None = None,
    ) -> list[tuple[Word, float]]:
        """The nearest words and their scores, nearest first. `topn` is gensim's name for `n`, and None is all."""
        vectors, n = self.vectors(), n if topn is None else topn
        lexicon = vectors.lexicon
        check_count(n)
        if same_pos:
            _check_tagged(vectors)
        (x,) = lexicon.find(word, pos=pos)
        allowed = lexicon.tags == lexicon.tags[x] if same_pos else None
        rows, scores = vectors.search.nearest(x, len(lexicon) if n is None else n, allowed)
        if n and not len(rows):
            notes.info(f"No other word shares a context with {lexicon.word(x).label} that has any weight.")
        return list(zip(map(lexicon.word, rows.tolist()), scores.tolist(), strict=True))

    def similarity(self, first: str, second: str, *, pos: str | None = None) -> float:
        vectors = self.vectors()
        return vectors.search.score(*vectors.lexicon.find(first, second, pos=pos))

    def compare(
        self, first: str, second: str, *, pos: str | None = None, why: bool = False, n: int | None = None
    ) -> list[Row]:
        """The score as one row, or with `why` a row for each shared context, whose shares add up to the score."""
        vectors = self.vectors()
        x, y = vectors.lexicon.find(first, second, pos=pos)
        a, b = vectors.lexicon.word(x), vectors.lexicon.word(y)
        row: Row = {
            "word1": str(a),
            "pos1": a.pos,
            "word2": str(b),
            "pos2": b.pos,
            "score": vectors.search.score(x, y),
        }
        if not why:
            return [row]
        columns, shares = vectors.search.shares(x, y)
        labels = Strings(vectors.arrays, "column")
        counts = [
            _row(vectors, each, "frequency")[np.searchsorted(_row(vectors, each, "indices"), columns)]
            for each in (x, y)
        ]
        return [
            {
                "basis": labels[int(columns[i])],
                "share": float(shares[i]),
                "frequency1": float(counts[0][i]),
                "frequency2": float(counts[1][i]),
            }
            | row
            for i in _best_first(shares, columns, labels, n)
        ]

    def shared_contexts(self, first: str, second: str, *, pos: str | None = None) -> int:
        """How many columns are non-zero for both words, before any SVD."""
        vectors = self.vectors()
        rows = vectors.lexicon.find(first, second, pos=pos, quiet=True)
        own, other = (_row(vectors, x, "indices")[_row(vectors, x, "values") != 0] for x in rows)
        return len(np.intersect1d(own, other))

    def contexts(self, word: str, n: int | None = None, *, pos: str | None = None) -> list[Row]:
        """The word's row before any SVD, the highest score first: `basis`, `frequency` and `score`."""
        vectors = self.vectors()
        (x,) = vectors.lexicon.find(word, pos=pos)
        columns, frequency, scores = (_row(vectors, x, name) for name in ("indices", "frequency", "values"))
        labels = Strings(vectors.arrays, "column")
        return [
            {"basis": labels[int(columns[i])], "frequency": float(frequency[i]), "score": float(scores[i])}
            for i in _best_first(scores, columns, labels, n)
        ]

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
        if words is None and not (self._fixed or self.definition.weighting.svd):
            # Laying the matrix out for search would take as long again.
            database = self._derived.database
            with database.reading() as connection:
                catalogue = read_catalogue(connection)
                space = reweighted(catalogue.space(self.name), self._options)
                arrays = weighted_arrays(connection, space, database.threads)
            if len(arrays["indices"]):
                return labelled_matrix(arrays), self._record(space.definition, catalogue.fingerprint, arrays)
        vectors = self.vectors()
        matrix = labelled_matrix(vectors.arrays, None if words is None else self._rows_of(vectors, words))
        return matrix, self._record(vectors.definition, vectors.fingerprint, vectors.arrays)

    def _record(self, definition: Definition, fingerprint: str, arrays: dict[str, Array]) -> Row:
        used = definition.to_dict() | {"min_count": int(arrays["threshold"][0])}
        return {"space": self.name, "definition": used, "fingerprint": fingerprint, "version": VERSION}

    def matrix(self, words: Words | None = None) -> Matrix:
        """The weighted matrix, of all words or of a list: `.values` (SciPy), `.rows` and `.columns`."""
        return self._matrix(words)[0]

    def occurrences(self, word: str, *, pos: str | None = None) -> Matrix:
        """A row of path values for each token of the word. `.row_table` has the sentences."""
        with self._derived.database.reading() as connection:
            vectors = self.vectors()
            (target,) = self.lookup(word, pos=pos, quiet=False)
            concordances = [self._derived.concordance(part) for part in vectors.definition.parts]
            return occurrence_matrix(connection, concordances, vectors.definition, vectors.arrays, target)

    def export(self, path: StrPath, *, words: Words | None = None, occurrences: str | None = None) -> list[Path]:
        """Write the matrix, or one word's occurrences, in the format that the suffix names. Returns the files."""
        if words is not None and occurrences is not None:
            raise UsageError(f"Give {parameter('words')} or {parameter('occurrences')}, not both.")
        needed = needed_files(self._derived.database, words, self._stop_words)
        check_target(Path(path), needed)
        if occurrences is None:
            return write_matrix(Path(path), *self._matrix(words), needed)
        vectors = self.vectors()
        record = self._record(vectors.definition, vectors.fingerprint, vectors.arrays) | {"occurrences": occurrences}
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
                np.array([number for each in among for number in lexicon.entries(each, each.pos)], np.int64),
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
            vectors.arrays, vectors.search, rows, n, allowed, same_pos, self._derived.database.threads
        )

    def thesaurus(self, path: StrPath, n: int = 20, **selection: Any) -> list[Path]:
        """Write `neighbours` to a .tsv, .csv or .parquet file. Returns the files."""
        needed = needed_files(self._derived.database, selection.get("words"), self._stop_words)
        check_target(Path(path), needed, table_only=True)
        vectors = self.vectors()
        record = self._record(vectors.definition, vectors.fingerprint, vectors.arrays)
        record |= {"neighbours": n, "pos": selection.get("pos"), "same_pos": bool(selection.get("same_pos"))}
        return write_table(Path(path), self.neighbours(n, **selection), record, needed)


def _check_tagged(vectors: Vectors) -> None:
    if vectors.definition.counting.targets != "lemma-pos":
        raise DvindexError("This space's words have no parts of speech. Use one with --targets lemma-pos.")


def _row(vectors: Vectors, x: int, name: str) -> Array:
    if name == "frequency":
        return _row(vectors, x, "counts") / vectors.arrays["scales"][_row(vectors, x, "indices")]
    return vectors.arrays[name][slice(*vectors.arrays["indptr"][x : x + 2])]


def _best_first(scores: Array, columns: Array, labels: Strings, n: int | None) -> list[int]:
    """Places in order of falling score. Ties break by label."""
    check_count(n)
    places = np.arange(len(scores))
    if n is not None and 0 < n < len(scores):
        places = places[scores >= np.partition(scores, -n)[-n]]
    return sorted(places.tolist(), key=lambda i: (-scores[i], labels[int(columns[i])]))[:n]
