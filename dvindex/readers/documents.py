"""A document's name and metadata, from the fields that come with its text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array
from dvindex.core.batch import DOCUMENTS

_ROW_NAMES = re.compile(r"|unnamed: \d+|__index_level_\d+__")


class Document(NamedTuple):
    name: str | None
    meta: dict[str, str]


def _spelt(value: Any) -> str:
    """Nothing for a value that has no plain spelling."""
    if isinstance(value, list | tuple):
        return ", ".join(filter(None, map(_spelt, value)))
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, str | Number | date) and value == value:  # NaN is no value
        return " ".join(str(value).encode(errors="replace").decode().split())
    return ""


def _flattened(fields: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in fields.items():
        if isinstance(value, Mapping) and not prefix:
            yield from _flattened(value, f"{key}.")
        elif isinstance(key, str) and (text := _spelt(value)):
            yield _spelt(prefix + key).lower(), text


def described(fields: Mapping[Any, Any]) -> Document:
    meta = {key: value for key, value in _flattened(fields) if not _ROW_NAMES.fullmatch(key)}
    return Document(meta.pop("doc_id", None) or meta.pop("id", None), meta)


def documents_table(sentences: Array, documents: Sequence[Document], lines: Array) -> pa.Table:
    names, meta = [name for name, _ in documents], [list(own.items()) or None for _, own in documents]
    return pa.table([sentences, names, meta, lines], schema=DOCUMENTS)
