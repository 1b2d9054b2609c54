"""What every reader makes of a block of bytes, before any label is interpreted."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array, follow
from dvindex.core.batch import DOCUMENTS, EXTRA_EDGES
from dvindex.core.columns import META

MAX_LINE_BYTES = 1 << 20
MAX_SENTENCE_WORDS = 10_000
MAX_SENTENCE_BYTES = 16 << 20


class Fault(NamedTuple):
    """Why one sentence was left out. The line counts from 1 within the block."""

    line: int
    cause: str


@dataclass
class Parse:
    """The valid sentences of a block, and a fault for each of the others."""

    types: pa.Table  # form, lemma, tag, xpos, features; "" where the file has none
    type: Array
    relations: list[str]
    relation: Array
    head: Array  # a word of the block; a word with no head points to itself
    starts: Array  # each sentence's first word, then the number of words
    lines: Array  # each sentence's first line
    line_count: int
    space_after: Array
    attached: Array  # for each sentence: does it give any head at all?
    faults: list[Fault] = field(default_factory=list)
    documents: pa.Table = field(default_factory=DOCUMENTS.empty_table)
    text: pa.Array | None = None
    meta: pa.Array | None = None
    extra: pa.Array | None = None  # of type EXTRA_EDGES

    def sentences(self) -> pa.Table:
        optional = {
            "text": (self.text, pa.string()),
            "meta": (self.meta, META),
            "extra": (self.extra, EXTRA_EDGES),
        }
        filled = {
            name: pa.nulls(len(self.lines), kind) if column is None else column
            for name, (column, kind) in optional.items()
        }
        return pa.table({"line": self.lines, **filled})


class Reader(Protocol):
    """A file format. Readers are hashable, and files with equal readers may be read as one block."""

    @property
    def name(self) -> str: ...

    @property
    def scheme(self) -> str | None:
        """The label scheme, if the format implies one."""

    @property
    def packs(self) -> bool:
        """Whether small files may be read together, as one block."""

    def cut(self, data: bytes) -> int:
        """How many of these bytes form whole sentences; 0 if none do."""

    def carry(self, block: bytes) -> bytes:
        """Whole lines that the next block needs from this one, to be put in front of it."""

    def read(self, block: bytes, firsts: Array) -> Parse:
        """Read a block that ends in a line feed. Files begin at the lines `firsts`, after an empty line."""


class SignedReader(Reader, Protocol):
    """The reader of a format that does not have a word a line."""

    @property
    def signature(self) -> str:
        """A regular expression that is found in the opening lines of its files alone."""

    @property
    def expected(self) -> str:
        """What to tell a user who names this format for a file without the signature."""


def on_cycles(head: Array) -> Array:
    """The words that are their own ancestors, words that point to themselves aside."""
    end = follow(head)
    return np.unique(end[head.take(end) != end])
