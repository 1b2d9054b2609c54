"""A run of parsed sentences, in the one shape in which they are counted, stored and loaded."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array
from dvindex.core.columns import META, is_in

# A word type. `base` is the lemma without its treebank's conventions, and `phrasal` that joined to its particle.
# Each is empty where it would change nothing. `dotless` says that the type's I is the capital of ı.
TYPE_COLUMNS = ("form", "lemma", "tag", "xpos", "features", "pos", "canonical_pos", "base", "phrasal", "dotless")

# How a word hangs in both graphs. Heads are offsets from the word, and 0 is no head.
LINK_COLUMNS = (
    "relation", "head", "canonical", "canonical_head", "by_case", "passive", "implied", "in_sketch", "space_after",
    "multiword",
)  # fmt: skip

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
    sentences: pa.Table  # one row each: `line`, `text` and `meta`, where they are needed
    # Edges beyond one head a word: each one's dependent, and a link that gives its head and label.
    more_words: Array
    more_links: Array

    def __len__(self) -> int:
        return len(self.type)

    @property
    def lengths(self) -> Array:
        return np.diff(self.starts)

    @property
    def is_particle(self) -> Array:
        """Which words the canonical graph has joined to their verb."""
        return is_in(self.links["canonical"], ["prt"]).take(self.link)

    def sentence_of(self, words: Array) -> Array:
        return np.searchsorted(self.starts, words, "right") - 1
