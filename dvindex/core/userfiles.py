"""The one reader for small files that people type or save from a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from dvindex.core.errors import InputError
from dvindex.core.files import StrPath

MAX_BYTES = 200 << 20
_SEPARATORS = "\t;,|"
_COMMENT = re.compile(r"\s*(#(\s|#|$)|```)")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class UserTable:
    path: str
    header: list[str] | None  # as typed; `column` ignores case and punctuation
    rows: list[Row]  # all of one width

    def column(self, *names: str) -> int | None:
        """The place of the first of these names that the header has."""
        header = [_plain(cell) for cell in self.header or []]
        return next((header.index(name) for name in map(_plain, names) if name in header), None)

    def is_numeric(self, column: int) -> bool:
        """Whether numbers are most of its filled cells. The first row may be a header that we do not know."""
        cells = [row.cells[column] for row in self.rows[1:] or self.rows if row.cells[column]]
        return 2 * sum(parse_number(cell) is not None for cell in cells) > len(cells)

    def number(self, row: Row, column: int) -> float:
        value = parse_number(row.cells[column])
        if value is None:
            raise InputError(f"{row.cells[column]!r} in column {column + 1} is not a number", row.line, self.path)
        return value


def parse_number(cell: str) -> float | None:
    """A finite number with a decimal point or comma, or None."""
    cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").replace(",", ".")
    return float(cell) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", cell) else None


def read_text(path: StrPath) -> str:
    file = Path(path)
    try:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is over the limit of {MAX_BYTES >> 20} MB for lists and tables", path=str(path))
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path=str(path)) from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError("not UTF-8 text. Save it as UTF-8 ('CSV UTF-8' in Excel).", line, str(path)) from error
    if "\0" in text:
        raise InputError("not UTF-8 text (UTF-16 or binary). Save it as UTF-8.", 1, str(path))
    return text.removesuffix("\x1a")


def read_table(path: StrPath, names: Collection[str] = ()) -> UserTable:
    """Read rows split by tabs, semicolons, commas, bars or spaces, without titles, comments and empty rows.

    The header is the first row after any titles, if that holds one of `names`.
    """
    text = re.sub(r"\Asep=.\n", "\n", read_text(path))
    known = set(map(_plain, names))
    separator = _separator(text)
    rows = _split(text, separator, known)
    for row, following in pairwise(rows):
        if re.fullmatch('"[^"]+', row.cells[-1]) and re.fullmatch('[^"]+"', following.cells[0]):
            raise InputError("a cell holds a line break. Take it out.", row.line, str(path))
    width = _usual_width(rows)
    start = next((i for i, row in enumerate(rows[:20]) if _is_header(row, known, width)), None)
    # A row as wide as the header is no title, unless an empty line sets it off.
    if start and len(rows[start - 1].cells) >= len(rows[start].cells) and rows[start - 1].line + 1 == rows[start].line:
        start = None
    header = None if start is None else rows[start].cells
    if start is None:
        while len(rows[0].cells if rows else []) == 1 < width:
            del rows[0]
        width = max((len(row.cells) for row in rows), default=0)
    else:
        rows, width = rows[start + 1 :], len(rows[start].cells)
    for row in rows:
        if len(row.cells) > width:
            cause = f"{len(row.cells)} cells under a header of {width}. Quote a cell with {separator!r} in it."
            raise InputError(cause, row.line, str(path))
        row.cells.extend([""] * (width - len(row.cells)))
    return UserTable(str(path), header, [row for row in rows if row.cells != header])


def read_words(words: StrPath | Iterable[str]) -> list[str]:
    """A word list: as given, or from a file with one word a line, or a table with a `word` column."""
    if not isinstance(words, str | Path):
        return list(words)  # type: ignore[arg-type]
    names = ("word", "words", "lemma", "stopword", "stopwords")
    text = re.sub(r"(?m)[ \t]\|.*|^\|.+", "", read_text(words))  # comments, as Snowball's lists have them
    rows = [row.cells for row in _split(text.replace(";", "\t").replace(",", "\t"), "\t", set())]
    # A lone "word" on the first line could as well be a word, so it is kept.
    titles = (_plain(cell) for cells in rows[:-1][:20] if len(cells) > 1 for cell in cells)
    if not set(titles).isdisjoint(names) and (table := read_table(words, names)).header:
        word, pos = table.column(*names) or 0, table.column("pos")
        return ["/".join(filter(None, [cells[word], cells[pos] if pos is not None else ""])) for _, cells in table.rows]
    # Spaces belong to words, unless they set off counts or the whole list is on one line.
    counted = [re.fullmatch(r"(.+?) +\d[\d.]*|\d+ +(.+)", cells[0]) for cells in rows]
    if 2 * sum(map(bool, counted)) > len(rows):
        return [found[1] or found[2] if found else cells[0] for found, cells in zip(counted, rows, strict=True)]
    if len(rows) == 1 == len(rows[0]):
        return rows[0][0].split()
    return [cell for cells in rows for cell in cells if cell and (len(cells) == 1 or parse_number(cell) is None)]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _is_header(row: Row, known: set[str], width: int) -> bool:
    """Names alone make a header: `word, text, 3.5` is a row of data."""
    return (
        len(row.cells) >= min(width, 2)
        and any(_plain(cell) in known for cell in row.cells)
        and all(parse_number(cell) is None for cell in row.cells)
    )


def _split(text: str, separator: str, known: set[str]) -> list[Row]:
    rows = []
    # Line by line, so that a stray quotation mark cannot swallow the rows after it.
    for number, line in enumerate(io.StringIO(text), 1):
        line = line.strip() if separator == " " else line.rstrip("\n")
        reader = csv.reader(
            [line[: csv.field_size_limit()]],
            delimiter=separator,
            quoting=csv.QUOTE_NONE if line.count('"') % 2 else csv.QUOTE_MINIMAL,
            skipinitialspace=True,
        )
        cells = [cell.strip() for cell in next(reader, [])]
        while cells and not cells[-1]:
            cells.pop()
        comment = _COMMENT.match(line) and not (len(cells) > 1 and _plain(cells[0]) in known)
        if cells and not comment and line.strip(_SEPARATORS + " "):
            rows.append(Row(number, cells))
    return rows


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _separator(text: str) -> str:
    """Spaces occur within cells, so they separate only where nothing else does."""
    lines = [line[:1000] for line in text.split("\n", 200)[:200] if line.strip() and not _COMMENT.match(line)][:30]
    if all(re.match(r"[^,;|\t]* -?\d+,\d", line) for line in lines if "," in line):
        lines = [line.replace(",", ".") for line in lines]  # decimal commas
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    for titles in range(len(lines)):
        with suppress(csv.Error):
            found = sniffer.sniff("\n".join(lines[titles:]), _SEPARATORS).delimiter
            if 2 * sum(found in line for line in lines) >= len(lines):
                return found
    return " "
