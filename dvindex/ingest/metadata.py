"""Metadata that the user gives: pairs for all files, and a table joined on document or file name.

A source keeps it as JSON by document name. A null there hides from one document what its whole file was given.
"""

import json
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache

from dvindex.core.errors import InputError, notes, some
from dvindex.core.files import StrPath
from dvindex.core.userfiles import read_table
from dvindex.readers.discover import stems

_KEY_COLUMNS = "document doc doc_id document_id newdoc file filename path pattern name id".split()  # noqa: SIM905
EVERY_DOCUMENT = ""

type Values = dict[str, str]  # a blank withdraws what an earlier command gave
type Given = dict[str, dict[str, str | None]]


class Metadata:
    def __init__(self, pairs: Mapping[str, object] | None = None, table: StrPath | None = None) -> None:
        self.pairs = {str(key).lower(): "" if value is None else str(value) for key, value in (pairs or {}).items()}
        self.table = table
        self._rows: dict[str, Values] = {}
        self._unused: dict[str, str] = {}  # rows, as they were typed
        self._has_row: dict[str, bool] = {}  # by path
        if table is not None:
            self._read(table)
        self._patterns = _Patterns([name for name in self._rows if re.search(r"[*?]", name)])
        self._real = cache(os.path.realpath)

    def __bool__(self) -> bool:
        return bool(self.pairs or self._rows)

    def _read(self, path: StrPath) -> None:
        table = read_table(path, _KEY_COLUMNS)
        header = table.header or (table.rows.pop(0).cells if table.rows else [])
        if len(header) < 2 or not table.rows:
            cause = "a metadata table needs a header, such as file,genre,year, and a row for each file or document"
            raise InputError(cause, 1, str(path))
        key = table.column(*_KEY_COLUMNS) or 0
        for line, cells in table.rows:
            if not cells[key]:
                raise InputError(f"the {header[key]!r} cell is empty", line, str(path))
            values = {title.lower(): cells[i] for i, title in enumerate(header) if title and i != key}
            name = _folded(cells[key].replace("\\", "/").removeprefix("./"))
            self._unused[name] = cells[key]
            earlier = self._rows.get(name, {})
            if clash := [title for title, cell in values.items() if cell and earlier.get(title, "") not in ("", cell)]:
                raise InputError(f"{cells[key]!r} was given another {clash[0]} on an earlier line", line, str(path))
            self._rows[name] = _overlaid([earlier, values])

    def _matching(self, names: list[str]) -> list[Values]:
        """Weakest first: an exact name outranks a pattern, and a later pattern an earlier one."""
        names = list(map(_folded, names))
        rows = self._patterns.matching(names) + [name for name in names if name in self._rows]
        for row in rows:
            self._unused.pop(row, None)
        return [self._rows[row] for row in rows]

    def _names_of(self, path: str) -> list[str]:
        """A file's name with and without its suffixes, alone and after each of its folders, linked or real."""
        folder, name = os.path.split(path)
        spellings = dict.fromkeys([self._real(folder), folder] if os.path.isabs(path) else [folder])
        return [
            "/".join([*folders[i:], stem])
            for folders in (spelling.split(os.sep) for spelling in spellings)
            for i in range(len(folders), -1, -1)
            for stem in reversed(stems(name))
        ]

    def updated(self, stored: str, path: str, documents: Iterable[str]) -> str:
        """A file's stored metadata with ours laid over it."""
        own = self._matching(self._names_of(path)) if self._rows else []
        by_document = {name: self._matching([name]) for name in documents}
        self._has_row[path] = bool(self._has_row.get(path) or own or any(by_document.values()))
        for_all = _overlaid([self.pairs, *own])
        given: Given = {
            name: {key: value for key, value in meta.items() if key not in for_all}
            for name, meta in json.loads(stored).items()
        }
        earlier = given.get(EVERY_DOCUMENT, {})
        given[EVERY_DOCUMENT] = earlier | {key: value for key, value in for_all.items() if value}
        for name, rows in by_document.items():
            for key, value in _overlaid(rows).items():
                if value or key in earlier:
                    given.setdefault(name, {})[key] = value or None
                else:
                    given.get(name, {}).pop(key, None)
        return _stored(given)

    def warn_of_unmatched(self) -> None:
        if unused := list(self._unused.values()):
            notes.warning(
                f"{self.table}: no file or document of this ingest matches {len(unused):,} of the rows: "
                f"{some(unused, 10)}."
            )
        if self._rows and (paths := [path for path, has_row in self._has_row.items() if not has_row]):
            notes.warning(
                f"{self.table} has no row for {len(paths):,} of the files, so their metadata stays as it was: "
                f"{some(list(map(os.path.basename, paths)), 10)}."
            )


def _folded(name: str) -> str:
    """macOS spells the accents in a file's name apart from their letters."""
    return unicodedata.normalize("NFC", name.casefold())


def given_to(given: Given, document: str | None) -> dict[str, str]:
    """What one document has been given."""
    both = given.get(EVERY_DOCUMENT, {}) | given.get(document or EVERY_DOCUMENT, {})
    return {key: value for key, value in both.items() if value is not None}


def conflict(first: str, second: str) -> str | None:
    """A key for which two stored texts give some document different values, with those values."""
    ours, theirs = json.loads(first), json.loads(second)
    for name in ours | theirs:
        other = given_to(theirs, name)
        for key, value in given_to(ours, name).items():
            if other.get(key, value) != value:
                return f"{key} {value!r} and {other[key]!r}"
    return None


def joined(first: str, second: str) -> str:
    """All the values of two stored texts that have no conflict."""
    ours, theirs = json.loads(first), json.loads(second)
    for_all = given_to(ours, None) | given_to(theirs, None)
    given: Given = {EVERY_DOCUMENT: dict(for_all)}
    for name in (ours | theirs).keys() - {EVERY_DOCUMENT}:
        values = given_to(ours, name) | given_to(theirs, name)
        given[name] = {key: values.get(key) for key in ours.get(name, {}) | theirs.get(name, {})}
    return _stored(given)


def _stored(given: Given) -> str:
    return json.dumps({name: meta for name, meta in given.items() if meta}, sort_keys=True)


def _overlaid(rows: Iterable[Values]) -> Values:
    """Later values win, but a blank never over another row's value."""
    found: Values = {}
    for row in rows:
        found |= {key: value for key, value in row.items() if value or key not in found}
    return found


class _Patterns:
    """A table may have a pattern for every file, so a name is tried only on those whose rarest plain part it holds."""

    def __init__(self, patterns: Collection[str]) -> None:
        parts = [re.split(r"[*?]+", pattern) for pattern in patterns]
        uses = Counter(part for own in parts for part in own)
        self._by_part = defaultdict(list)
        for rank, (pattern, own) in enumerate(zip(patterns, parts, strict=True)):
            self._by_part[min(own, key=lambda part: (not part, uses[part], -len(part)))].append((rank, pattern))
        self._lengths = set(map(len, self._by_part))

    def matching(self, names: list[str]) -> list[str]:
        """In the table's order."""
        if not self._by_part:
            return []
        text = "\n".join(name for name in set(names) if not any(name in other for other in names if other != name))
        parts = {text[start : start + length] for length in self._lengths for start in range(len(text))}
        candidates = sorted(entry for part in parts for entry in self._by_part.get(part, ()))
        return [
            pattern
            for _, pattern in candidates
            if any(fnmatchcase(name, pattern.replace("[", "[[]")) for name in names)
        ]
