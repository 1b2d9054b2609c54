"""Matrices and tables into files that appear whole or not at all, each with a record of how it was made."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse
lazy import pyarrow.parquet
lazy import scipy.io

from dvindex.core.arrays import slices
from dvindex.core.columns import flat, join, matches, strings
from dvindex.core.errors import DvindexError, UsageError, notes, parameter
from dvindex.core.files import Needed, check_outputs, replacing
from dvindex.core.spreadsheet import write_csv
from dvindex.vectors.companions import Record, companions
from dvindex.vectors.matrix import Matrix
from dvindex.vectors.words import Strings

MAX_DENSE_CELLS = 250_000_000
_CHUNK_CELLS = 2_000_000


def _tsv_cells(column: pa.ChunkedArray) -> pa.Array:
    """Quoted only where a CSV reader would otherwise misread them."""
    cells = flat(pc.fill_null(pc.cast(column, pa.string()), ""))
    if pa.types.is_primitive(column.type):
        return cells
    special = pc.match_substring_regex(cells, '["\t\r\n]')
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells.filter(special), '"', '""'), '"', "")
    return pc.replace_with_mask(cells, special, quoted)


def _tsv(tables: Iterable[pa.Table]) -> Iterator[bytes | memoryview]:
    for index, table in enumerate(tables):
        if not index:
            yield "\t".join(table.column_names).encode() + b"\n"
        lines = join(pc.binary_join_element_wise(*map(_tsv_cells, table.columns), "\t"), "\n")
        yield Strings.of(lines).utf8.data


def _write_tsv(path: Path, tables: Iterable[pa.Table], _record: Record) -> None:
    with path.open("wb") as file:
        file.writelines(_tsv(tables))


def _write_parquet(path: Path, tables: Iterable[pa.Table], record: Record) -> None:
    tables = iter(tables)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(path, first.schema.with_metadata({"dvindex": json.dumps(record)})) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _write_csv(path: Path, tables: Iterable[pa.Table], _record: Record) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for index, table in enumerate(tables):
            write_csv(file, None if index else table.column_names, (row.values() for row in table.to_pylist()))


_TABLE_WRITERS = {".tsv": _write_tsv, ".parquet": _write_parquet, ".csv": _write_csv}


def _triples(matrix: Matrix) -> Iterator[pa.Table]:
    values, rows = matrix.values, matrix.row_table
    names = {"word": "target", "pos": "target_pos"}
    rows = rows.drop_columns([name for name in ("tokens",) if name in rows.column_names]).rename_columns(names)
    for part in list(slices(np.diff(values.indptr), _CHUNK_CELLS)) or [slice(0, 0)]:
        cells = values[part].tocoo()
        table = rows[part].take(cells.row).append_column("basis", matrix.column_table["basis"].take(cells.col))
        yield table.append_column("score", pa.array(cells.data))


def _word2vec_keys(matrix: Matrix) -> pa.Array:
    """The format ends a word at the first space."""
    labels = flat(matrix.labels)
    spaced = matches(labels, r"[\s\pZ\x{85}\x1c-\x1f]")
    keys, taken = labels.to_pylist(), set(labels.filter(~spaced).to_pylist())
    for index in np.flatnonzero(spaced):
        keys[index] = "".join("_" if letter.isspace() else letter for letter in keys[index])
        while keys[index] in taken:
            keys[index] += "_"
        taken.add(keys[index])
    return strings(keys)


def _write_word2vec(path: Path, matrix: Matrix, binary: bool) -> None:
    keys, values = _word2vec_keys(matrix), matrix.values.astype("<f4")
    rows, width = values.shape
    with path.open("wb") as file:
        file.write(f"{rows} {width}\n".encode())
        for part in slices(np.full(rows, width), _CHUNK_CELLS):
            dense = values[part].toarray()
            if binary:
                file.writelines(
                    key.encode() + b" " + row.tobytes() + b"\n"
                    for key, row in zip(keys[part].to_pylist(), dense, strict=True)
                )
            else:
                bounds = np.arange(0, dense.size + 1, width, dtype=np.int32)
                numbers = pc.binary_join(
                    pa.ListArray.from_arrays(bounds, pc.cast(pa.array(dense.ravel()), pa.string())), " "
                )
                file.write(Strings.of(join(keys[part], " ", numbers, "\n")).utf8.data)


def _for_word2vec(matrix: Matrix) -> Matrix:
    """Without rows of zeros, since gensim would divide by their length."""
    if "sentence_id" in matrix.row_table.column_names:
        raise UsageError(
            "The word2vec formats have no room for sentences. Export occurrences as .npz, .mtx, .parquet or .tsv."
        )
    filled = np.flatnonzero(np.diff(matrix.values.indptr))
    rows, columns = len(filled), matrix.values.shape[1]
    if rows * columns > MAX_DENSE_CELLS:
        raise DvindexError(
            f"word2vec files are dense: {rows:,} × {columns:,} cells would take {rows * columns * 4 / 1e9:,.1f} GB "
            f"(the limit is {MAX_DENSE_CELLS:,} cells). Give {parameter('svd', 300)}, or export .npz."
        )
    if empty := len(matrix.row_table) - len(filled):
        notes.warning(
            f"{empty:,} words are left out, since their vectors are all zero. More dimensions would keep more."
        )
    return Matrix(matrix.values[filled], matrix.row_table.take(filled), matrix.column_table)


def _write_npz(path: Path, matrix: Matrix) -> None:
    with path.open("wb") as file:
        scipy.sparse.save_npz(file, matrix.values, compressed=False)


def _write_mtx(path: Path, matrix: Matrix) -> None:
    with path.open("wb") as file:
        scipy.io.mmwrite(file, matrix.values, symmetry="general")


_LABELLED_BESIDE = {".npz": _write_npz, ".mtx": _write_mtx}
_WORD2VEC = {".txt": False, ".vec": False, ".w2v": False, ".bin": True}


def check_target(path: Path, needed: Needed, table_only: bool = False) -> None:
    """Refuse before any work is done."""
    suffixes = [*_TABLE_WRITERS] if table_only else [*_LABELLED_BESIDE, *_TABLE_WRITERS, *_WORD2VEC]
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"The suffix of {path} picks the format. Choose from: {', '.join(suffixes)}.")
    check_outputs(path, needed=needed)


def _write(path: Path, write: Callable[[Path], None], beside: dict[Path, bytes], needed: Needed) -> list[Path]:
    with replacing(path, *beside, needed=needed) as (draft, *others):
        write(draft)
        for other, content in zip(others, beside.values(), strict=True):
            other.write_bytes(content)
    return [path, *beside]


def write_table(path: Path, tables: Iterable[pa.Table], record: Record, needed: Needed) -> list[Path]:
    write, record = _TABLE_WRITERS[path.suffix.lower()], record | {"file": path.name}
    return _write(path, lambda draft: write(draft, tables, record), companions(path, record, {}), needed)


def write_matrix(path: Path, matrix: Matrix, record: Record, needed: Needed) -> list[Path]:
    suffix = path.suffix.lower()
    if suffix in _WORD2VEC:
        matrix = _for_word2vec(matrix)
    rows, columns = matrix.values.shape
    record = record | {"file": path.name, "rows": rows, "columns": columns, "cells": int(matrix.values.nnz)}
    if suffix in _TABLE_WRITERS:
        return write_table(path, _triples(matrix), record, needed)
    if suffix in _WORD2VEC:
        write, labels = partial(_write_word2vec, matrix=matrix, binary=_WORD2VEC[suffix]), {}
    else:
        write = partial(_LABELLED_BESIDE[suffix], matrix=matrix)
        labels = {"rows": b"".join(_tsv([matrix.row_table])), "columns": b"".join(_tsv([matrix.column_table]))}
    return _write(path, write, companions(path, record, labels), needed)
