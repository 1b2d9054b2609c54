"""A block's lines and tab-separated fields, found without copying a byte."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.arrays import Array
from dvindex.columns import matches, to_numpy

TAB, LINE_FEED, CARRIAGE_RETURN = 9, 10, 13
_SCAN_BYTES = 1 << 19  # stays in the processor's cache


class Lines:
    """Line i is bytes starts[i] to ends[i]; its tabs are tabs[first_tab[i]] and the tab_count[i] - 1 after it."""

    def __init__(self, block: bytes) -> None:
        self.buffer = pa.py_buffer(block)
        self.bytes = data = np.frombuffer(block, np.uint8)
        marks, feeds, found = [], [], 0
        for start in range(0, len(data), _SCAN_BYTES):
            part = data[start : start + _SCAN_BYTES]
            places = np.flatnonzero(part - np.uint8(TAB) <= LINE_FEED - TAB)
            feeds.append(np.flatnonzero(part.take(places) == LINE_FEED) + found)
            marks.append(np.add(places, start, dtype=np.int32, casting="unsafe"))
            found += len(places)
        # Line feeds stay among the tabs, so that the mark after a line's last field exists too.
        self.tabs = np.concatenate(marks)
        feed = np.concatenate(feeds)
        self.first_tab = np.concatenate([[0], feed[:-1] + 1])
        self.tab_count = feed - self.first_tab
        self.ends = self.tabs.take(feed)
        self.starts = np.concatenate([np.zeros(1, np.int32), self.ends[:-1] + 1])
        if b"\r" in block:
            self.ends -= (data.take(self.ends - 1) == CARRIAGE_RETURN) & (self.ends > self.starts)
        self.initial = data.take(self.starts)
        self._skip_byte_order_marks()

    def __len__(self) -> int:
        return len(self.starts)

    def _skip_byte_order_marks(self) -> None:
        """`cat` leaves them in the middle of a file."""
        lines = np.flatnonzero(self.initial == 0xEF)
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
        return pa.Array.from_buffers(
            pa.string(), 2 * len(starts), [validity, pa.py_buffer(bounds), self.buffer]
        )

    def slices(self, starts: Array, ends: Array) -> pa.Array:
        return self._interleaved(starts, ends).drop_null()

    def encoded(self, starts: Array, ends: Array) -> tuple[Array, pa.Array]:
        """Each span's code, and the distinct strings."""
        encoded = self._interleaved(starts, ends).dictionary_encode()
        codes = np.frombuffer(encoded.indices.buffers()[1] or b"", np.int32, 2 * len(starts))
        return codes[::2].copy(), encoded.dictionary

    def integers(self, starts: Array, ends: Array) -> Array:
        """Each span as a natural number, or -1."""
        length = ends - starts
        units = self.bytes.take(ends - 1) - np.uint8(48)
        tens = (self.bytes.take(starts) - np.uint8(48)) * (length == 2)
        values = (tens * np.uint8(10) + units).astype(np.int32)
        others = np.flatnonzero((length > 2) | (length == 0) | (units > 9) | (tens > 9))
        text = pc.utf8_trim_whitespace(self.slices(starts[others], ends[others]))
        digits = pc.and_(pc.ascii_is_decimal(text), pc.less(pc.binary_length(text), 10))
        values[others] = to_numpy(pc.cast(pc.if_else(digits, text, "-1"), pa.int32()))
        return values


class Fields:
    """The fields of some lines, each of which has at least the columns that are asked for."""

    def __init__(self, lines: Lines, chosen: Array, width: int) -> None:
        self.lines, self.chosen, self.width = lines, chosen, width
        self.first_tab = lines.first_tab.take(chosen)

    def span(self, first: int, last: int | None = None) -> tuple[Array, Array]:
        """Where the columns first..last start and end in each line."""
        last = first if last is None else last
        lines = self.lines
        starts = lines.tabs[first - 1 :].take(self.first_tab) + 1 if first else lines.starts.take(self.chosen)
        ends = lines.tabs[last:].take(self.first_tab)
        if last == self.width - 1:
            ends = np.minimum(ends, lines.ends.take(self.chosen))
        return starts, ends
