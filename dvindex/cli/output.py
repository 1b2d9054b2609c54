"""Rows on standard output."""

import json
import math
import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy from rich.cells import cell_len

from dvindex.core.spreadsheet import cell_text, write_csv, write_tsv

SUFFIXES = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".parquet": "parquet", ".txt": "table", ".md": "table"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def printable(text: str) -> str:
    """A corpus must not be able to send commands to the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def as_option(name: str, value: object | None) -> str:
    """How the command line spells a parameter."""
    option = f"-{name}" if len(name) == 1 else f"--{name.rstrip('_').replace('_', '-')}"
    return option if value in (None, "True") else f"{option} {shlex.quote(str(value))}"


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    return cell_len(text)


def short_path(path: object) -> str:
    return str(path).removeprefix(os.getcwd() + os.sep)


def _shown(name: str, value: Any) -> str:
    if isinstance(value, float):
        whole = "frequency" in name and value.is_integer()
        return f"{value:.0f}" if whole else f"{value:.3f}" if not 0 < abs(value) < 0.001 else f"{value:.1e}"
    return printable(short_path(value) if name in ("path", "source") and value else cell_text(value))


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {str(key): _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@dataclass(frozen=True)
class Output:
    format: str
    file: Path | None = None  # where standard output is sent

    @property
    def is_table(self) -> bool:
        return self.format == "table"

    def rows(self, rows: Sequence[Mapping[str, Any]], columns: Sequence[str] = ()) -> None:
        """A table for people shows only `columns`, if they are given. The other formats have everything."""
        everything = list(dict.fromkeys(name for row in rows for name in row)) or list(columns)
        header = list(columns) if columns and self.is_table else everything
        self.cells(header, ([row.get(name) for name in header] for row in rows))

    def cells(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        if self.is_table:
            print_table(header, list(rows))
        elif self.format == "json":
            lines = (
                json.dumps(_finite(dict(zip(header, row, strict=True))), ensure_ascii=False, default=str)
                for row in rows
            )
            print("[" + ",\n ".join(lines) + "]")
        elif self.format == "parquet":
            columns = list(zip(*rows, strict=True)) or [()] * len(header)
            pq.write_table(pa.table(list(map(_arrow_column, columns)), list(header)), sys.stdout.buffer)
        else:
            (write_csv if self.format == "csv" else write_tsv)(sys.stdout, header, rows)


def _arrow_column(values: Sequence[Any]) -> pa.Array:
    """Numbers keep their type. Lists, maps and mixed columns are text, as in the other tables."""
    kinds = {type(value) for value in values if value is not None}
    if kinds == {bool} or kinds <= {int, float} and all(abs(value) < 2**63 for value in values if type(value) is int):
        return pa.array(values, pa.float64() if float in kinds else None)
    return pa.array([None if value is None else cell_text(value) for value in values], pa.string())


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    columns = []
    for i, name in enumerate(header):
        texts = [printable(name), *(_shown(name, row[i]) for row in rows)]
        size = max(map(width, texts))
        numeric = any(isinstance(row[i], int | float) for row in rows)
        texts.insert(1, "-" * (size if numeric or i < len(header) - 1 else min(size, 40)))
        columns.append(
            [" " * (size - width(text)) + text if numeric else text + " " * (size - width(text)) for text in texts]
        )
    sys.stdout.writelines("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))
