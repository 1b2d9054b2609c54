"""Raw text that comes as documents with metadata: the rows of a table, JSON records and TEI."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dvindex.core.errors import InputError, NotCorpusError, parameter, some
from dvindex.core.parse import Parse
from dvindex.readers import prose
from dvindex.readers.documents import Document, described, documents_table
from dvindex.readers.json_values import values_at
from dvindex.readers.spacy_model import Model, parse_texts
from dvindex.readers.tables import Table
from dvindex.readers.transcript import located

type Record = tuple[int, Mapping[str, Any]]


class Passage(NamedTuple):
    number: int  # its line or row in the file
    text: str
    opens: Document | None


def table_records(table: Table) -> Iterator[Record]:
    for rows in table.batches:
        if rows.faults:
            raise InputError(rows.faults[min(rows.faults)], min(rows.faults))
        cells = zip(*(column.to_pylist() for column in rows.table.columns), strict=True)
        for number, row in zip(rows.numbers.tolist(), cells, strict=True):
            if list(row) != table.names:  # as `cat` repeats it
                yield number, dict(zip(table.names, row, strict=True))


def json_records(chunks: Iterable[bytes], depth: int) -> Iterator[Record]:
    """JSON Lines, or an array of objects. Numbers keep their spelling."""
    count = 0
    for values in values_at(chunks, depth):
        for text, line, _ in values:
            count += 1
            try:
                record = json.loads(text.decode(), parse_float=str, parse_int=str, parse_constant=lambda _: None)
            except (ValueError, RecursionError) as error:
                raise InputError(f"record {count:,} is not valid JSON: {getattr(error, 'msg', error)}", line) from error
            if not isinstance(record, dict):
                raise InputError(f"record {count:,} is not an object", line)
            yield line, record


def record_passages(records: Iterable[Record], column: str | None, unit: str) -> Iterator[Passage]:
    """Each record is a document. Those without text are left out."""
    wanted = (column or "text").lower()
    for count, (number, record) in enumerate(records):
        fields = {key.strip().lower(): value for key, value in record.items()}
        if wanted not in fields:
            cause = (
                f"there is no column or key {wanted!r}. Name one of {some(list(filter(None, record)), 12)} "
                f"with {parameter('text_column')}."
            )
            raise located(cause, number, unit) if count else NotCorpusError(cause)
        text = fields.pop(wanted) or ""
        if isinstance(text, list) and all(isinstance(paragraph, str) for paragraph in text):
            text = "\n\n".join(text)
        if not isinstance(text, str):
            raise located(f"{wanted!r} is not text", number, unit)
        opens: Document | None = described(fields)
        for passage in prose.passages(text):
            yield Passage(number, passage, opens)
            opens = None


def in_tasks(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    task, size = [], 0
    for passage in passages:
        task.append(passage)
        if (size := size + len(passage.text)) >= prose.BLOCK_BYTES:
            yield task
            task, size = [], 0
    if task:
        yield task


def parse_passages(model: Model, passages: list[Passage]) -> Parse:
    """A passage's place in the list stands for a line."""
    parse = parse_texts(model, (passage.text for passage in passages)).parse()
    opening = {line: passage.opens for line, passage in enumerate(passages, 1) if passage.opens}
    lines = np.array(list(opening), np.int64)
    return replace(parse, documents=documents_table(np.searchsorted(parse.lines, lines), list(opening.values()), lines))
