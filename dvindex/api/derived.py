"""What queries work from: arrays derived from the index, kept in memory and on disk until it changes."""

import json
import threading
from collections.abc import Callable, Hashable, Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from dvindex.core.arrays import Array
from dvindex.core.errors import DvindexError, UnknownWordError
from dvindex.core.lexicon import Lexicon, Strings
from dvindex.core.text import Word, normalise
from dvindex.counting.catalogue import Catalogue, StoredSpace, read_catalogue
from dvindex.counting.definition import Counting
from dvindex.query.concordance import Concordance, subcorpus_arrays
from dvindex.store.cache import cached
from dvindex.store.database import Connection, Database, one
from dvindex.store.subcorpus import select_subcorpus
from dvindex.vectors.search import Vectors, search_for
lazy from dvindex.query.tokens import build_tokens
lazy from dvindex.vectors.build import build_matrix
lazy from dvindex.vectors.prepare import searchable, with_embedding
lazy from dvindex.vectors.words import counted_words, inflected_forms

T = TypeVar("T")
Arrays = dict[str, Array]
_KEPT = 16


def weighted_arrays(connection: Connection, space: StoredSpace, threads: int) -> Arrays:
    weighting = space.definition.weighting
    return with_embedding(build_matrix(connection, space, weighting), weighting, threads)


def reweighted(space: StoredSpace, options: dict[str, Any]) -> StoredSpace:
    return space._replace(
        definition=replace(space.definition, weighting=space.definition.weighting.overridden(options))
    )


class Derived:
    """Builders are imported only when they are needed, since importing Arrow takes longer than a cached query."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._stamp: str | None = None
        self._catalogue: Catalogue | None = None
        self._memory: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def _get(self, key: Hashable, make: Callable[[Connection, Catalogue], T]) -> T:
        stamp = self.database.stamp()
        if stamp is not None and stamp == self._stamp and (found := self._memory.get(key)) is not None:
            return found
        with self._lock, self.database.reading() as connection:
            catalogue = read_catalogue(connection)
            if catalogue != self._catalogue:
                self._catalogue, self._memory = catalogue, {}
            self._stamp = stamp
            if key not in self._memory:
                self._memory[key] = make(connection, catalogue)
                if len(self._memory) > _KEPT:
                    del self._memory[next(iter(self._memory))]
            return self._memory[key]

    def _cached(self, catalogue: Catalogue, recipe: object, build: Callable[[], Arrays]) -> Arrays:
        return cached(self.database.path, catalogue.revision, json.dumps(recipe), build)

    def vectors(self, name: str, options: dict[str, Any]) -> Vectors:
        def make(connection: Connection, catalogue: Catalogue) -> Vectors:
            space = reweighted(catalogue.space(name), options)
            recipe = [[part.key for part in space.definition.parts], asdict(space.definition.weighting)]
            arrays = self._cached(catalogue, recipe, partial(self.searchable_arrays, connection, space))
            if not len(arrays["indices"]):
                raise DvindexError(_why_empty(connection, name, int(arrays["threshold"][0]), space))
            return self.wrapped(space, catalogue, arrays, partial(self._why_rare, name, int(arrays["threshold"][0])))

        return self._get(("vectors", name, repr(options)), make)

    def searchable_arrays(self, connection: Connection, space: StoredSpace) -> Arrays:
        threads = self.database.threads
        return searchable(weighted_arrays(connection, space, threads), space.definition.weighting, threads)

    def wrapped(
        self,
        space: StoredSpace,
        catalogue: Catalogue,
        arrays: Arrays,
        why_missing: Callable[[Word], UnknownWordError | None] = lambda _: None,
    ) -> Vectors:
        definition = space.definition
        lexicon = Lexicon(
            arrays, np.diff(arrays["indptr"]) > 0, definition.counting.keep_case, self._lemmas_of, why_missing
        )
        return Vectors(definition, catalogue.fingerprint, arrays, lexicon, search_for(arrays, definition.weighting))

    def _lemmas_of(self, form: str) -> Iterator[Word]:
        def make(connection: Connection, catalogue: Catalogue) -> Lexicon:
            def build() -> Arrays:
                return inflected_forms(connection)

            return Lexicon(self._cached(catalogue, "forms", build))

        forms = self._get("forms", make)
        lemmas = Strings(forms.arrays, "lemma")
        return (Word(lemmas[number], forms.word(number).pos) for number in forms.entries(normalise(form)))

    def _why_rare(self, name: str, threshold: int, word: Word) -> UnknownWordError | None:
        def make(connection: Connection, catalogue: Catalogue) -> Lexicon:
            space = catalogue.space(name)

            def build() -> Arrays:
                return counted_words(connection, space.parts[0].counts_id)

            return Lexicon(self._cached(catalogue, ["words", space.definition.counting.key], build))

        words = self._get(("words", name), make)
        number = max(words.entries(word, word.pos), key=words.tokens.__getitem__, default=None)
        if number is None:
            return None
        count = words.tokens[number]
        return UnknownWordError(
            f"{words.word(number).label} is too rare: its count is {count}, and the threshold is {threshold}.",
            f"Give --min-count {count} to include it.",
        )

    def concordance(self, counting: Counting) -> Concordance:
        """The corpus in a counting's words and subcorpus."""
        targets = "form" if counting.targets == "form" else "lemma-pos"
        view = Counting(
            graph=counting.graph,
            targets=targets,
            keep_case=counting.keep_case,
            split_particles=counting.split_particles,
        )

        def tokens(connection: Connection, catalogue: Catalogue) -> Arrays:
            def build() -> Arrays:
                return build_tokens(connection, view, with_edges=view == Counting())

            return self._cached(catalogue, ["tokens", view.key], build)

        def make(connection: Connection, catalogue: Catalogue) -> Concordance:
            arrays = self._get(("tokens", view), tokens)

            def build() -> Arrays:
                return subcorpus_arrays(
                    arrays, select_subcorpus(connection, counting.where)[0] if counting.where else None
                )

            arrays = arrays | self._cached(catalogue, ["subcorpus", view.key, counting.where], build)
            absent = "does not occur in this subcorpus" if counting.where else "does not occur"
            lexicon = Lexicon(arrays, arrays["word_tokens"] > 0, view.keep_case, self._lemmas_of, unusable=absent)
            return Concordance(arrays, lexicon, bool(counting.where))

        return self._get(("concordance", view, counting.where), make)


def _why_empty(connection: Connection, name: str, threshold: int, space: StoredSpace) -> str:
    if not one(connection, "SELECT sum(tokens) FROM dv_sources"):
        return "The index is empty. Add a corpus with `dvindex ingest`."
    if one(connection, "SELECT sum(count) FROM dv_target_sums WHERE counts_id = ?", space.parts[0].counts_id):
        return f"No word is left in the space {name!r}: try a lower --min-count than {threshold}, or fewer stop words."
    unknown = one(connection, "SELECT count(*) FROM dv_sources WHERE scheme = 'unknown'")
    hint = " The label scheme is unknown: ingest with --scheme, or add a space with --templates or --context window:N."
    return f"The space {name!r} is empty: no path in the corpus matches it.{hint if unknown else ''}"
