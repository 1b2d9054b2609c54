"""A batch as one space sees it: its words, their tags, and the edges of the chosen graph."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array
from dvindex.core.batch import Batch
from dvindex.core.columns import encode, flat, group, is_in, normalised, overridden, to_numpy
from dvindex.core.text import CONTENT_TAGS
from dvindex.counting.definition import Counting


class Edges(NamedTuple):
    head: Array
    dependent: Array
    relation: Array  # into `Graph.relations`


class Graph:
    def __init__(self, batch: Batch, counting: Counting) -> None:
        self.batch, self.counting = batch, counting
        self.canonical = counting.graph == "canonical"
        self.pos = flat(batch.types["canonical_pos" if self.canonical else "pos"])
        self._relation, relations = encode(batch.links["canonical" if self.canonical else "relation"])
        self.relations: list[str] = relations.to_pylist()

    @cached_property
    def spellings(self) -> pa.Array:
        """Each type's word in this space."""
        return spellings(self.batch.types, self.counting)

    @cached_property
    def tags(self) -> tuple[Array, list[tuple[str, ...]]]:
        """Each type's class, and each class's universal tag and the file's own."""
        types = self.batch.types
        codes, example = group([self.pos, types["tag"], types["xpos"]])
        columns = [column.take(example).to_pylist() for column in (self.pos, types["tag"], types["xpos"])]
        # The canonical graph may correct a universal tag, and then the file's must not match.
        given = types["pos"].take(example).to_pylist()
        return codes, [
            (pos, *(tag for tag in own if tag and tag != old)) for old, pos, *own in zip(given, *columns, strict=True)
        ]

    @cached_property
    def countable(self) -> Array:
        """Which types may be a target or a context."""
        return is_in(self.pos, CONTENT_TAGS) if self.counting.content_words else ~is_in(self.pos, ["SPACE"])

    @cached_property
    def is_word(self) -> Array:
        """Which tokens are words of their own, and not particles that count as part of their verb."""
        return ~self.batch.is_particle if self.counting.joins_particles else np.ones(len(self.batch), bool)

    def edges(self, wanted: Array) -> Edges:
        """The edges whose relation is wanted."""
        batch = self.batch
        offset = to_numpy(batch.links["canonical_head" if self.canonical else "head"])
        is_edge = (offset != 0) & wanted[self._relation]
        if not self.counting.implied:
            is_edge &= ~to_numpy(batch.links["implied"])
        words, more = np.flatnonzero(is_edge.take(batch.link) & self.is_word), is_edge.take(batch.more_links)
        dependent = np.concatenate([words, batch.more_words[more]])
        link = np.concatenate([batch.link.take(words), batch.more_links[more]])
        return Edges(dependent + offset.take(link), dependent, self._relation.take(link))


def spellings(types: pa.Table, counting: Counting) -> pa.Array:
    words = types["form"] if counting.targets == "form" else overridden(types["lemma"], types["base"])
    if counting.joins_particles:
        words = overridden(words, types["phrasal"])
    return normalised(words, counting.keep_case, to_numpy(types["dotless"]))
