"""A block's lines and tab-separated fields, found without copying a byte."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array
from dvindex.core.columns import matches, to_numpy

TAB, LINE_FEED, CARRIAGE_RETURN = 9, 10, 13
_SCAN_BYTES = 1 << 20  # stays in cache; much less, and threads would queue for the interpreter between steps

# The value of a field of one or two digits, by its last two bytes.
_SHORT_NUMBERS = np.full((256, 256), -1, np.int32)
_SHORT_NUMBERS[48:58, 48:58] = np.arange(100).reshape(10, 10).T
_SHORT_NUMBERS[48:58, [TAB, LINE_FEED]] = np.arange(10)[:, None]


class Lines:
    """Line i is bytes starts[i] to ends[i]. If it has a column k that was asked for, that ends at field_ends[k][i]."""

    def __init__(self, block: bytes, columns: Iterable[int] = ()) -> None:
        self.buffer = pa.py_buffer(block)
        self.bytes = data = np.frombuffer(block, np.uint8)
        columns, parts, start = sorted(columns), [], 0
        while start < len(block):
            stop = block.find(b"\n", start + _SCAN_BYTES) + 1 or len(block)
            parts.append(_scan(data[start:stop], start, columns))
            start = stop
        self.initial, self.tab_count, self.ends, *field_ends = (
            np.concatenate(column) for column in zip(*parts, strict=True)
        )
        self.starts = np.concatenate([np.zeros(1, np.int32), self.ends[:-1] + 1])
        if b"\r" in block:
            self.ends -= (data.take(self.ends - 1) == CARRIAGE_RETURN) & (self.ends > self.starts)
            field_ends = [np.minimum(ends, self.ends) for ends in field_ends]
        self.field_ends = dict(zip(columns, field_ends, strict=True))
        self._skip_byte_order_marks()

    def __len__(self) -> int:
        return len(self.starts)

    def _skip_byte_order_marks(self) -> None:
        """`cat` leaves them in the middle of a file."""
        lines = np.flatnonzero(self.initial == 0xEF)
        if not len(lines):
            return
        lines = lines[matches(self.text(lines), "^\ufeff")]
        self.starts[lines] += 3
        self.initial[lines] = self.bytes[self.starts[lines]]

    def blank(self) -> Array:
        """Which lines hold nothing but white space."""
        blank = self.starts == self.ends
        maybe = np.flatnonzero((self.initial <= 32) & ~blank)
        blank[maybe] = matches(self.text(maybe), r"^[\s\x1a]*$")
        return blank

    def text(self, lines: Array) -> pa.Array:
        return self.slices(self.starts[lines], self.ends[lines])

    def _interleaved(self, starts: Array, ends: Array) -> pa.Array:
        """The ascending spans as strings over the block itself, with a null for each gap between two."""
        bounds = np.empty(2 * len(starts) + 1, np.int32)
        bounds[:-1:2], bounds[1::2] = starts, ends
        bounds[-1] = ends[-1] if len(ends) else 0
        validity = pa.py_buffer(b"\x55" * (len(starts) // 4 + 1))
        return pa.Array.from_buffers(pa.string(), 2 * len(starts), [validity, pa.py_buffer(bounds), self.buffer])

    def slices(self, starts: Array, ends: Array) -> pa.Array:
        return self._interleaved(starts, ends).drop_null()

    def encoded(self, starts: Array, ends: Array) -> tuple[Array, pa.Array]:
        """Each span's code, and the distinct strings."""
        encoded = self._interleaved(starts, ends).dictionary_encode()
        codes = np.frombuffer(encoded.indices.buffers()[1] or b"", np.int32, 2 * len(starts))
        return codes[::2].astype(np.int64), encoded.dictionary

    def integers(self, starts: Array, ends: Array) -> Array:
        """Each span as a natural number, or -1."""
        pairs = np.ndarray(max(len(self.bytes) - 1, 0), "<u2", self.bytes, strides=(1,))
        values = _SHORT_NUMBERS.take(pairs[ends - 2]) if len(pairs) else np.full(len(ends), -1, np.int32)
        others = np.flatnonzero((values < 0) | (ends - starts > 2) | (ends < 2))
        if not len(others):
            return values
        text = pc.utf8_trim_whitespace(self.slices(starts[others], ends[others]))
        digits = pc.and_(pc.ascii_is_decimal(text), pc.less(pc.binary_length(text), 10))
        values[others] = to_numpy(pc.cast(pc.if_else(digits, text, "-1"), pa.int32()))
        return values


def _scan(part: Array, offset: int, columns: list[int]) -> list[Array]:
    """Each line's first byte, number of tabs and end, and the ends of its fields."""
    marks = np.flatnonzero(part <= LINE_FEED)
    kinds = part.take(marks, mode="wrap")
    if kinds.min() < TAB:
        marks, kinds = marks[kinds >= TAB], kinds[kinds >= TAB]
    last = np.flatnonzero(kinds == LINE_FEED)
    first, ends = np.append(0, last[:-1] + 1), marks.take(last)
    places = [ends, *(marks[min(column, len(marks) - 1) :].take(first, mode="clip") for column in columns)]
    shifted = (np.add(found, offset, dtype=np.int32, casting="unsafe") for found in places)
    return [part.take(np.append(0, ends[:-1] + 1)), (last - first).astype(np.int32), *shifted]


class Fields:
    """The fields of some lines, each of which has the columns that are asked for."""

    def __init__(self, lines: Lines, chosen: Array) -> None:
        self.lines, self.chosen = lines, chosen
        self._ends: dict[int, Array] = {}

    def _end_of(self, column: int) -> Array:
        if column not in self._ends:
            self._ends[column] = self.lines.field_ends[column].take(self.chosen)
        return self._ends[column]

    def span(self, first: int, last: int | None = None) -> tuple[Array, Array]:
        """Where the columns first..last start and end in each line."""
        starts = self._end_of(first - 1) + 1 if first else self.lines.starts.take(self.chosen)
        return starts, self._end_of(first if last is None else last)
