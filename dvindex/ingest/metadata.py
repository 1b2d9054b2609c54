"""Metadata that the user gives: pairs for all files, and a table joined on document or file name."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from fnmatch import translate

from dvindex.core.errors import InputError, notes, some
from dvindex.core.files import StrPath
from dvindex.core.userfiles import read_table

_KEY_COLUMNS = (
    "document",
    "doc",
    "doc_id",
    "document_id",
    "newdoc",
    "file",
    "filename",
    "path",
    "pattern",
    "name",
    "id",
)
EVERY_DOCUMENT = ""


class Metadata:
    def __init__(self, pairs: Mapping[str, object] | None = None, table: StrPath | None = None) -> None:
        self.pairs = {str(key).lower(): str(value) for key, value in (pairs or {}).items()}
        self.table = table
        self._rows: dict[str, dict[str, str]] = {}
        self._used: set[str] = set()
        if table is not None:
            self._read(table)
        self._patterns = [
            (name, re.compile(translate(name.replace("[", "[[]")))) for name in self._rows if re.search(r"[*?]", name)
        ]

    def __bool__(self) -> bool:
        return bool(self.pairs or self._rows)

    def _read(self, path: StrPath) -> None:
        table = read_table(path, _KEY_COLUMNS)
        header = table.header or (table.rows.pop(0).cells if table.rows else [])
        if len(header) < 2 or not table.rows:
            raise InputError(
                "a metadata table needs a header, such as file,genre,year, and a row for each file or document",
                1,
                str(path),
            )
        key = table.column(*_KEY_COLUMNS) or 0
        for line, cells in table.rows:
            values = {
                name.lower(): cell
                for i, (name, cell) in enumerate(zip(header, cells, strict=True))
                if name and cell and i != key
            }
            if not cells[key]:
                raise InputError(f"the {header[key]!r} cell is empty", line, str(path))
            row = self._rows.setdefault(cells[key].replace("\\", "/").removeprefix("./").casefold(), {})
            if clash := next((name for name in values if row.get(name, values[name]) != values[name]), None):
                raise InputError(f"{cells[key]!r} was given another {clash} on an earlier line", line, str(path))
            row |= values

    def _matching(self, names: list[str]) -> dict[str, str]:
        """An exact name outranks a pattern, and a later pattern an earlier one."""
        names = [name.casefold() for name in names]
        rows = [row for row, pattern in self._patterns if any(map(pattern.match, names))]
        rows += [name for name in names if name in self._rows]
        self._used.update(rows)
        return {key: value for row in rows for key, value in self._rows[row].items()}

    def updated(self, given: str, path: str, documents: Iterable[str]) -> str:
        """A source's stored metadata with ours laid over it."""
        old: dict[str, dict[str, str]] = json.loads(given)
        for_all = self.pairs | (self._matching(_names_of(path)) if self._rows else {})
        new = {name: {key: value for key, value in meta.items() if key not in for_all} for name, meta in old.items()}
        new.setdefault(EVERY_DOCUMENT, {}).update(for_all)
        for name in documents:
            new.setdefault(name, {}).update(self._matching([name]))
        return json.dumps({name: meta for name, meta in new.items() if meta}, sort_keys=True)

    def warn_of_unused_rows(self) -> None:
        if unused := [name for name in self._rows if name not in self._used]:
            notes.warning(
                f"{self.table}: {len(unused):,} rows match no file or document of this ingest: {some(unused, 10)}."
            )


def _names_of(path: str) -> list[str]:
    """A file's name with and without its suffixes, alone and after each of its folders."""
    *folders, name = path.replace(os.sep, "/").split("/")
    stems = [name]
    for _ in range(2):
        stems.append(os.path.splitext(stems[-1])[0])
    return ["/".join([*folders[i:], stem]) for i in range(len(folders), -1, -1) for stem in reversed(stems)]
