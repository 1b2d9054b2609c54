"""ParlaMint's verticals, whose words may have names for IDs, and may stand several to a line."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, offsets, run_starts
from dvindex.core.columns import group, join, matches, to_numpy
from dvindex.core.parse import Fault, Parse
from dvindex.readers.lines import Lines
from dvindex.readers.tabular import Tabular

_WIDTH, _FORM, _PARTS, _ID, _HEAD = 11, 0, 1, 5, 10


class ParlaMint(Tabular):
    def read(self, block: bytes, firsts: Array) -> Parse:
        lines = Lines(block, (_ID - 1, _ID))
        rows = np.flatnonzero(lines.tab_count == _WIDTH - 1)
        ids = lines.slices(lines.field_ends[_ID - 1][rows] + 1, lines.field_ends[_ID][rows])
        if pc.ascii_is_decimal(ids).false_count == 0:
            return super().read(block, firsts)
        text, origin = self._numbered(lines, rows)
        parse = super().read(text, np.searchsorted(origin, firsts - 1) + 1)
        documents = parse.documents.set_column(3, "line", pa.array(origin[to_numpy(parse.documents["line"]) - 1] + 1))
        faults = [Fault(int(origin[line - 1]) + 1, cause) for line, cause in parse.faults]
        return replace(
            parse, lines=origin[parse.lines - 1] + 1, line_count=len(lines), faults=faults, documents=documents
        )

    def _numbered(self, lines: Lines, rows: Array) -> tuple[bytes, Array]:
        """The block with a numbered line for each word and a range above a contraction, and each line's old place."""
        text = lines.text(np.arange(len(lines)))
        cells = pc.split_pattern(text.take(rows), "\t").values
        columns = [cells.take(np.arange(place, len(cells), _WIDTH)) for place in range(_WIDTH)]
        sizes = to_numpy(pc.count_substring(columns[_ID], "|")) + 1
        token = np.repeat(np.arange(len(rows)), sizes)
        words = [_parts(column, sizes, token) for column in columns]
        words[_FORM] = pc.if_else(sizes[token] > 1, words[_PARTS], words[_FORM])

        breaks = np.flatnonzero(matches(text, rf"^\s*$|^</?{re.escape(self.sentence_tag or 's')}[\s>]"))
        sentence = np.searchsorted(breaks, rows)[token]
        starts = run_starts(sentence)
        position = np.arange(len(token)) - np.repeat(starts, np.diff(starts, append=len(token))) + 1
        names = pa.concat_arrays([words[_ID], pc.utf8_trim_whitespace(words[_HEAD])])
        codes, example = group([np.tile(sentence, 2), names])
        position_of = np.zeros(len(example), np.int64)
        position_of[codes[: len(token)]] = position
        heads = position_of[codes[len(token) :]]
        words[_ID], words[_HEAD] = _spelt(position), pc.if_else(heads > 0, _spelt(heads), words[_HEAD])

        contracted = np.flatnonzero(sizes > 1)
        first = position[offsets(sizes)[contracted]]
        ranges = ["_"] * _WIDTH
        ranges[_FORM] = columns[_FORM].take(contracted)
        ranges[_ID] = join(_spelt(first), "-", _spelt(first + sizes[contracted] - 1))
        others = np.delete(np.arange(len(lines)), rows)
        origin = np.concatenate([others, rows[contracted], rows[token]])
        order = np.argsort(origin, kind="stable")
        made = [pc.binary_join_element_wise(*fields, "\t") for fields in (ranges, words)]
        ordered = pa.concat_arrays([text.take(others), *made]).take(order)
        whole = pc.binary_join(pa.ListArray.from_arrays([0, len(ordered)], ordered), "\n")
        return whole[0].as_buffer().to_pybytes() + b"\n", origin[order]


def _spelt(numbers: Array) -> pa.Array:
    return pc.cast(pa.array(numbers), pa.string())


def _parts(column: pa.Array, sizes: Array, token: Array) -> pa.Array:
    """Each word's part of its token's cell. A cell that is not divided holds for all of them."""
    contracted = np.flatnonzero(sizes > 1)
    if not len(contracted):
        return column
    split = pc.split_pattern(column.take(contracted), "|")
    bounds = to_numpy(split.offsets)
    first_part = np.full(len(column), -1)
    fits = np.diff(bounds) == sizes.take(contracted)
    first_part[contracted] = np.where(fits, len(column) + bounds[:-1], -1)
    within = np.arange(len(token)) - offsets(sizes)[token]
    return pa.concat_arrays([column, split.values]).take(
        np.where(first_part[token] < 0, token, first_part[token] + within)
    )
