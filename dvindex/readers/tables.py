"""Tables with a header, a few thousand rows at a time and as text: CSV, TSV, Parquet, Feather and Arrow's own."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.csv as arrow_csv
lazy import pyarrow.parquet as parquet

from dvindex.core.arrays import Array, marked, offsets
from dvindex.core.columns import flat, to_numpy
from dvindex.core.errors import InputError
from dvindex.core.parse import MAX_SENTENCE_BYTES
from dvindex.readers.stream import check_utf8
from dvindex.readers.transcript import has_controls

BATCH_ROWS = 65_536
_BATCH_BYTES = 4 << 20
_TITLE_LINES, _HEADER_BYTES, _SAMPLE_BYTES = 30, 1 << 14, 1 << 20


@dataclass
class Rows:
    table: pa.Table  # of strings
    numbers: Array  # each row's line or number
    faults: dict[int, str] = field(default_factory=dict)  # lines that could not be made rows


@dataclass
class Table:
    names: list[str]
    batches: Iterator[Rows]
    unit: str  # what messages call a row's number
    null: str | None = None  # the text that was read as null, which in some columns is a word


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    line: int
    end: int  # the byte after it


def find_header(text: bytes, is_wanted: Callable[[Header], bool]) -> Header | None:
    """The first such line, under any titles, with the separator that gives it the most cells."""
    end = 0
    for number, line in enumerate(text[:_HEADER_BYTES].split(b"\n")[:_TITLE_LINES], 1):
        end += len(line) + 1
        typed = line.decode(errors="replace").replace("\r", "")
        if typed.startswith(("# ", "<")):
            continue
        separators = "\t,;|" + " " * typed.startswith('"')  # R's write.table
        splits = [(next(csv.reader([typed], delimiter=mark, skipinitialspace=True), []), mark) for mark in separators]
        cells, separator = max(splits, key=lambda split: (len(split[0]), split[1] == ","))
        if is_wanted(header := Header([cell.strip() for cell in cells], separator, number, end)):
            return header
    return None


def delimited(header: Header, text: bytes, more: Iterable[bytes]) -> Table:
    """`text` is the file's beginning, with the header in it."""
    body, names = text[header.end :], header.names
    mark = re.escape(header.separator.encode())
    # R's write.table puts a backslash before a quotation mark, and no name above the row names.
    has_backslashes = re.search(rb'%s"\\""%s' % (mark, mark), body) is not None
    sample = _doubled(body[:_SAMPLE_BYTES], mark) if has_backslashes else body[:_SAMPLE_BYTES]
    lines = sample.decode(errors="replace").rpartition("\n")[0] or sample.decode(errors="replace")
    is_quoted = header.separator in ",; " or _is_quoted(lines, body, header.separator)
    quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    with suppress(csv.Error):
        first = csv.reader(io.StringIO(lines[:_HEADER_BYTES]), delimiter=header.separator, quoting=quoting)
        rows = [row for row in first if row]
        if rows and all(len(row) == len(names) + 1 for row in rows[:-1] or rows):
            names = ["", *names] if any(row[-1] for row in rows) else [*names, ""]
    reader = _Delimited(header.separator, len(names), is_quoted, has_backslashes)
    return Table(names, reader.batches(body, iter(more), header.line + 1), "line", null="NA")


def _doubled(data: bytes, mark: bytes) -> bytes:
    return re.sub(rb'\\"(?!%s|\r?\n)' % mark, b'""', data)


def _is_quoted(lines: str, body: bytes, separator: str) -> bool:
    """Some programs quote the cells between tabs, and for others a quotation mark is a letter like any other."""
    if re.search(rb'%s"%s(?!")' % ((re.escape(separator.encode()),) * 2), body):
        return False
    try:
        for _ in csv.reader(io.StringIO(lines), delimiter=separator, strict=True):
            pass
    except csv.Error as error:
        return "expected after" not in str(error)  # the sample may end inside a cell
    return True


@dataclass(frozen=True)
class _Delimited:
    separator: str
    width: int
    is_quoted: bool
    has_backslashes: bool

    def batches(self, data: bytes, more: Iterator[bytes], line: int) -> Iterator[Rows]:
        while True:
            following = next(more, None)
            if following is None:
                data = data.rstrip(b"\x1a") + b"\n"
            end = data.rfind(b"\n") + 1
            block, rest = data[:end], data[end:]
            if self.has_backslashes:
                block = _doubled(block, re.escape(self.separator.encode()))
            end = self._whole_rows(block)
            if end:
                rows, line = self._read(block[:end], line)
                yield rows
            data = block[end:] + rest
            if len(data) > MAX_SENTENCE_BYTES or (data and following is None):
                limit = f", or the row is over the limit of {MAX_SENTENCE_BYTES >> 20} MB" if following else ""
                raise InputError(f"a quotation mark is never closed{limit}", line)
            if following is None:
                return
            data += following

    def _whole_rows(self, block: bytes) -> int:
        """A line break ends a row unless it is in a quoted cell."""
        if not self.is_quoted or np.count_nonzero(np.frombuffer(block, np.uint8) == ord('"')) % 2 == 0:
            return len(block)
        mark = re.escape(self.separator.encode())
        cell = rb'(?:(?:"[^"]*+")++|(?!"))[^%s\n]*+' % mark
        return re.match(rb"(?:%s(?:%s%s)*+\n)*+" % (cell, mark, cell), block).end()  # type: ignore[union-attr]

    def _read(self, block: bytes, line: int) -> tuple[Rows, int]:
        """The rows, and the line after them."""
        check_utf8(block, line)
        odd: list[Any] = []

        def set_aside(row: Any) -> str:
            odd.append(row)
            return "skip"

        names = list(map(str, range(self.width)))
        table = arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            arrow_csv.ParseOptions(
                delimiter=self.separator,
                quote_char='"' if self.is_quoted else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=["NA"],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                check_utf8=False,
            ),
        )
        columns = list(map(flat, table.columns))
        places = np.array([row.number - 1 for row in odd], np.int64)
        heights, is_row = np.ones(len(table) + len(odd), np.int64), ~marked(len(table) + len(odd), places)
        heights[places] += np.array([row.text.rstrip("\n").count("\n") for row in odd], np.int64)
        for column in filter(has_controls, columns):
            heights[is_row] += to_numpy(pc.fill_null(pc.count_substring(column, "\n"), 0))
        lines = line + offsets(heights)
        faults = {
            int(lines[row.number - 1]): f"wrong column count: {row.actual_columns} cells under a header of {self.width}"
            for row in odd
            if row.text.strip(f' "\t\r\n{self.separator}') and not row.text.startswith("#")
        }
        is_empty = np.ones(len(table), bool)
        for column in columns:
            if is_empty.any():
                is_empty &= to_numpy(pc.fill_null(pc.equal(column, ""), False))
        if is_empty.any():
            table = table.filter(~is_empty)
        return Rows(table, lines[:-1][is_row][~is_empty], faults), int(lines[-1])


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"the table cannot be read: {'; '.join(map(str, error.args))}") from error


def from_parquet(file: str | IO[bytes]) -> Table:
    with _explained():
        opened = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        groups = [opened.metadata.row_group(number) for number in range(opened.num_row_groups)]
        widest = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
        rows = min(BATCH_ROWS, _BATCH_BYTES // (widest + 1) + 1)
        return _typed(opened.schema_arrow, opened.iter_batches(rows, use_threads=False))


def from_feather(file: str | IO[bytes]) -> Table:
    with _explained():
        opened = pa.ipc.open_file(file)
        return _typed(opened.schema, map(opened.get_batch, range(opened.num_record_batches)))


def from_memory(frame: Any) -> Table:
    """Anything with Arrow's stream interface: its own tables, and those of pandas, Polars and DuckDB."""
    with _explained():
        reader = pa.RecordBatchReader.from_stream(frame)
        return _typed(reader.schema, reader)


def _typed(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Table:
    def rows() -> Iterator[Rows]:
        done = 0
        with _explained():
            for batch in batches:
                for start in range(0, len(batch), BATCH_ROWS):
                    part = pa.table(batch.slice(start, BATCH_ROWS)).flatten()
                    columns = [_as_text(flat(column)) for column in part.columns]
                    yield Rows(pa.table(columns, list(map(str, range(len(columns))))), done + 1 + np.arange(len(part)))
                    done += len(part)

    return Table(schema.empty_table().flatten().column_names, rows(), "row")


def _as_text(column: pa.Array) -> pa.Array:
    """A list is joined. What has no spelling, such as a picture, is null."""
    try:
        if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
            return pc.binary_join(pc.cast(column, pa.list_(pa.string())), ", ")
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_nan(column), None, column)
        text = pc.cast(column, pa.string())
        return (
            pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "")
            if pa.types.is_timestamp(column.type)
            else text
        )
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:
        return pa.nulls(len(column), pa.string())
