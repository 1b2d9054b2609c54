"""Sentences that run from an opening line to a closing one, with other text between them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, marked, offsets
from dvindex.core.columns import matches
from dvindex.core.parse import MAX_LINE_BYTES, MAX_SENTENCE_WORDS, Fault
from dvindex.readers.lines import Lines


def after_last(closing: str, data: bytes) -> int:
    """Where the last whole line that matches the pattern ends; 0 if there is none."""
    pattern = re.compile(rb"(?m)^[ \t]*%s[ \t\r]*\n" % closing.encode())
    for reach in (1 << 14, len(data)):
        if ends := [found.end() for found in pattern.finditer(data, max(0, len(data) - reach))]:
            return ends[-1]
    return 0


class Records:
    """A block's sentences and their faults. `telltale` matches a line that only a sentence can hold."""

    def __init__(self, block: bytes, firsts: Array, opening: str, closing: str, telltale: str) -> None:
        lines = Lines(block)
        size = len(lines)
        self.text = pc.ascii_trim(lines.text(np.arange(size)), " \t\r\x1a")
        opens, closes = (matches(self.text, f"^{pattern}$") for pattern in (opening, closing))
        self.file_starts = np.minimum(firsts.astype(np.int64) - 1, size)
        begins = marked(size + 1, np.append(self.file_starts, np.flatnonzero(closes) + 1))[:size] | opens
        stretch = np.cumsum(begins)
        telling = np.flatnonzero(opens | closes | matches(self.text, telltale))
        stretches, first = np.unique(stretch[telling], return_index=True)
        self.first_lines = telling[first]
        self.valid = np.ones(len(first), bool)
        self.faults: list[Fault] = []

        lengths = np.searchsorted(stretch, stretches, "right") - self.first_lines
        self.refuse_sentences(~opens[self.first_lines], "the sentence's opening line is missing or damaged")
        self.refuse_sentences(
            ~closes[self.first_lines + lengths - 1],
            "the sentence has no closing line. Is the file truncated?",
        )
        # Each line's sentence, where it has one.
        self.sentence = np.searchsorted(self.first_lines, np.arange(size), "right") - 1
        inside = np.flatnonzero(marked(size + 1, stretches[self.valid])[stretch])
        long = inside[(lines.ends - lines.starts)[inside] > MAX_LINE_BYTES]
        self.refuse(long, f"the line is over the limit of {MAX_LINE_BYTES:,} bytes")
        self.rows = inside[(~closes & matches(self.text, "."))[inside]]

    def __len__(self) -> int:
        return len(self.first_lines)

    def refuse(self, rows: Array, cause: str) -> None:
        """Leave out the sentences of these lines. Each keeps the first fault that is found in it."""
        self._refuse(self.sentence[rows], rows, cause)

    def refuse_sentences(self, bad: Array, cause: str) -> None:
        self._refuse(np.flatnonzero(bad), self.first_lines[bad], cause)

    def _refuse(self, sentences: Array, rows: Array, cause: str) -> None:
        fresh = self.valid[sentences]
        refused, first = np.unique(sentences[fresh], return_index=True)
        self.valid[refused] = False
        self.faults += [Fault(row + 1, cause) for row in rows[fresh][first].tolist()]

    def refuse_long(self, sentence_of_word: Array) -> None:
        self.refuse_sentences(
            np.bincount(sentence_of_word, minlength=len(self)) > MAX_SENTENCE_WORDS,
            f"the sentence is over the limit of {MAX_SENTENCE_WORDS:,} words",
        )

    def sound(self, rows: Array) -> Array:
        """Those of the lines whose sentence has no fault so far."""
        return rows[self.valid[self.sentence[rows]]]

    def joined(self, pieces: pa.Array, sentences: Array) -> pa.Array:
        """For each sentence, its pieces as one string."""
        bounds = offsets(np.bincount(sentences, minlength=len(self))).astype(np.int32)
        return pc.binary_join(pa.ListArray.from_arrays(bounds, pieces), "")
