"""Countings that are kept in memory and never stored."""

import math
from collections.abc import Sequence

import numpy as np

from dvindex.core.errors import UsageError
from dvindex.counting.catalogue import StoredSpace
from dvindex.counting.definition import Counting, Definition
from dvindex.counting.facts import count_stored
from dvindex.store.connections import Connection
from dvindex.store.runs import delete_runs
from dvindex.store.schema import empty_index
from dvindex.store.sources import sentences_by_content
from dvindex.store.spaces import Part
from dvindex.store.subcorpus import select_subcorpus


class TemporaryCounts:
    """They fill an index of their own, so the real one need be open only while something is being counted."""

    def __init__(self, sample: float, seed: int, threads: int) -> None:
        if not 0 < sample <= 1 or seed < 0:
            raise UsageError("A sample is a share above 0 and at most 1, and its seed is not negative.")
        self.sample, self.seed, self.connection = sample, seed, empty_index(threads)
        self._ids: dict[Counting, int] = {}
        self._revision = ""

    def first_of(self, definitions: Sequence[Definition], corpus: Connection, revision: str) -> StoredSpace:
        """Count the first definition. What the later ones need is kept, or counted in the same walk."""
        needed = dict.fromkeys(counting for definition in definitions for counting in definition.parts)
        for counting in list(self._ids):
            if counting not in needed or revision != self._revision:
                delete_runs(self.connection, self._ids.pop(counting))
        self._revision = revision
        for counting in definitions[0].parts:
            if counting not in self._ids:
                alike = [other for other in needed if other.without_value() == counting.without_value()]
                new = dict(enumerate(alike, max(self._ids.values(), default=0) + 1))
                ids, tokens = select_subcorpus(corpus, counting.where)
                kept = np.isin(ids, self._sampled(corpus)) if self.sample < 1 else slice(None)
                count_stored(corpus, new, (ids[kept], tokens[kept]), into=self.connection)
                self._ids |= {other: counts_id for counts_id, other in new.items()}
        return StoredSpace(definitions[0], [Part(self._ids[part], part.scale) for part in definitions[0].parts])

    def _sampled(self, corpus: Connection) -> np.ndarray:
        """A smaller sample is part of a larger one with the same seed."""
        ids = np.concatenate([np.arange(0), *(np.arange(own.start, own.stop) for own in sentences_by_content(corpus))])
        return np.random.default_rng(self.seed).permutation(ids)[: math.ceil(self.sample * len(ids))]
