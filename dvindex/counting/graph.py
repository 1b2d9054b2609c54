"""A batch as one space sees it: its words, their tags, and the edges of the chosen graph."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array
from dvindex.core.batch import Batch
from dvindex.core.columns import encode, flat, group, is_in, normalised, strings, to_numpy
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
        extra = flat(batch.sentences["extra"])
        self._extra = extra.flatten()
        self._extra_starts = batch.starts[to_numpy(pc.list_parent_indices(extra))] - 1
        codes, labels = encode(batch.links["canonical" if self.canonical else "relation"])
        again, relations = encode(pa.concat_arrays([labels, self._extra.field("relation"), strings(["prep"])]))
        self._codes = np.concatenate([again[codes], again[len(labels) :]])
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

    def joined_particles(self) -> Array:
        """Which links are those of particles that count as part of their verb."""
        links = self.batch.links
        return is_in(links["canonical"], ["prt"]) & self.counting.joins_particles

    def edges(self, wanted: Array) -> Edges:
        """The edges whose relation is wanted."""
        batch, links = self.batch, self.batch.links
        own = self._codes[: len(links)]
        kinds = [(to_numpy(links["canonical_head" if self.canonical else "head"]) * ~self.joined_particles(), own)]
        if self.canonical:
            kinds.append((to_numpy(links["governor"]), np.full(len(links), self._codes[-1])))
        found = []
        for offset, relation in kinds:
            dependent = np.flatnonzero(((offset != 0) & wanted[relation]).take(batch.link))
            link = batch.link.take(dependent)
            found.append((dependent + offset.take(link), dependent, relation.take(link)))
        if len(self._extra) and not self.canonical:
            head, dependent = (self._extra_starts + to_numpy(self._extra.field(end)) for end in ("head", "dependent"))
            found.append((head, dependent, self._codes[len(links) : -1]))
        return Edges(*(np.concatenate(column) for column in zip(*found, strict=True)))


def spellings(types: pa.Table, counting: Counting) -> pa.Array:
    words = types["form" if counting.targets == "form" else "lemma"]
    if counting.joins_particles:
        joined = ~is_in(types["phrasal"], [""])
        words = pc.replace_with_mask(flat(words), joined, pc.cast(flat(types["phrasal"]).filter(joined), pa.string()))
    return normalised(words, counting.keep_case)
