"""A run of parsed sentences, in the one shape in which they are counted, stored and loaded."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array
from dvindex.core.columns import META

# A word type. `phrasal` is the lemma joined to its particle, or empty.
TYPE_COLUMNS = ("form", "lemma", "tag", "xpos", "features", "pos", "canonical_pos", "phrasal")

# How a word hangs in both graphs. Heads are offsets from the word, and 0 is no head.
# `governor` is a preposition's second canonical head: the word that its phrase modifies.
LINK_COLUMNS = ("relation", "head", "canonical", "canonical_head", "governor", "passive", "space_after")

# Parsed edges beyond one head a word, by position in the sentence, for parses that are not trees.
EXTRA_EDGES = pa.list_(pa.struct([("head", pa.int32()), ("dependent", pa.int32()), ("relation", pa.string())]))

# `sentence` is the document's first sentence in the batch. `line` says in which file it is.
DOCUMENTS = pa.schema([("sentence", pa.int64()), ("name", pa.string()), ("meta", META), ("line", pa.int64())])


@dataclass
class Batch:
    """Words are numbered through the batch, and point into small tables of distinct types and links."""

    types: pa.Table
    type: Array
    links: pa.Table
    link: Array
    starts: Array  # each sentence's first word, then the number of words
    sentences: pa.Table  # one row each: `extra`, and `line`, `text` and `meta` where they are needed

    def __len__(self) -> int:
        return len(self.type)

    @property
    def lengths(self) -> Array:
        return np.diff(self.starts)

    def sentence_of(self, words: Array) -> Array:
        return np.searchsorted(self.starts, words, "right") - 1
