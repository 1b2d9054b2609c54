"""What every reader makes of a block of bytes, before any label is interpreted."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, follow
from dvindex.core.batch import DOCUMENTS
from dvindex.core.columns import META, encode, flat, join, unbracketed

MAX_LINE_BYTES = 1 << 20
MAX_SENTENCE_WORDS = 10_000
MAX_SENTENCE_BYTES = 16 << 20


class Fault(NamedTuple):
    """Why one sentence was left out. The line counts from 1 within the block."""

    line: int
    cause: str


class MoreEdges(NamedTuple):
    """Edges beyond one head a word, for parses that are not trees. They are numbered as `Parse`'s own."""

    head: Array
    dependent: Array
    relation: Array


_NO_EDGES = MoreEdges(*[np.zeros(0, np.int64)] * 3)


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
    more_edges: MoreEdges = _NO_EDGES
    # For each word, the spelling of the multiword token that it is part of, or "". No space follows but the last part.
    multiword: pa.Array | None = None

    def sentences(self) -> pa.Table:
        """Where the file gives no text, it is spelt from the words."""
        text = self.text
        if text is None or text.null_count:
            text = self._spelt() if text is None else pc.coalesce(text, self._spelt())
        meta = pa.nulls(len(self.lines), META) if self.meta is None else self.meta
        return pa.table({"line": self.lines, "text": text, "meta": meta})

    def _spelt(self) -> pa.Array:
        forms, spaced, form = unbracketed(flat(self.types["form"])), self.space_after.copy(), self.type
        spaced[self.starts[1:] - 1] = False
        if self.multiword is not None:
            # A token is spelt once, by its last part.
            token, tokens = encode(self.multiword)
            is_part = pc.not_equal(tokens, "").to_numpy(zero_copy_only=False)[token]
            is_inner = np.append(token[1:] == token[:-1], False) & ~self.space_after
            is_inner[self.starts[1:] - 1] = False
            form = np.where(is_part, len(forms) + np.where(is_inner, len(tokens), token), form)
            forms = pa.concat_arrays([forms, tokens, pa.array([""])])
        words = pa.concat_arrays([forms, join(forms, " ")]).take(form + spaced * len(forms))
        # The words lie end to end already, so only the bounds between them change.
        _, bounds, letters = words.buffers()
        bounds = pa.py_buffer(np.frombuffer(bounds, np.int32, len(words) + 1).take(self.starts))
        return pa.Array.from_buffers(pa.string(), len(self.lines), [None, bounds, letters])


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
