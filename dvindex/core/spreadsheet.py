"""Rows as text for programs and for spreadsheets."""

import csv
import json
import re
from collections.abc import Iterable
from typing import Any, TextIO

_ESCAPES = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r"})
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)


def cell_text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    if isinstance(value, dict | list | tuple | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def _inert(value: Any) -> str:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe stands before it."""
    text = cell_text(value)
    if isinstance(value, str | list) and _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def write_csv(file: TextIO, header: Iterable[str] | None, rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(file)
    if header is not None:
        if not file.isatty():
            file.write("\ufeff")  # without it Excel reads UTF-8 as a local code page
        writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)


def write_tsv(file: TextIO, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """No quoting. A tab or line break, which no word holds, is written as \\t or \\n."""
    file.write("\t".join(header) + "\n")
    file.writelines("\t".join(cell_text(value).translate(_ESCAPES) for value in row) + "\n" for row in rows)
