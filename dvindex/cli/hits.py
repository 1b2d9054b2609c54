"""The output of commands that show hits."""

import os
from typing import Any

from dvindex.cli.output import Output, printable, width
from dvindex.core.errors import notes
lazy from dvindex.query.concordance import Example, Page
lazy from dvindex.query.paging import meta_columns

_SIDE = 48


def show_hits(page: Page, output: Output, paging: dict[str, Any]) -> None:
    offset, sample, meta = paging["offset"], paging["sample"], paging["meta"]
    if page.total is None or offset + len(page) < page.total:
        onward = "" if sample else f" --offset {offset + len(page)} goes on, and --all shows every one."
        notes.info(f"{len(page):,} of {'more' if page.total is None else format(page.total, ',')} hits.{onward}")
    if page.total == 0:
        notes.info("No hits.")
    columns = [column for column in meta_columns(meta).values() if column != "document"]
    if not output.is_table:
        output.rows(page, ("text", "source", "sentence_id", *columns))
    elif page and "before" in page[0]:
        print("\n\n".join(_passage(row, columns) for row in page))
    else:
        lines = [(*_concordance_line(row), *map(dict(row).get, columns)) for row in page]
        output.cells(("text", "source", "document", "sentence_id", *columns), lines)


def _bracketed(row: Example) -> tuple[str, int]:
    """The text with each word of the hit in brackets, and where the match begins in it."""
    text, middle = row["text"], len(row["left"])
    for start, end in reversed(row["marks"]):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
        if start < len(row["left"]):
            middle += len("[]")
    return text, middle


def _passage(row: Example, columns: list[str]) -> str:
    """Several sentences do not fit into a table's line."""
    values = dict(row)
    place = [row["document"], f"sentence_id {row['sentence_id']}", *(f"{key}={values[key] or ''}" for key in columns)]
    lines = [f"# {', '.join(place)}", f"  {values['before']}", f"> {_bracketed(row)[0]}", f"  {values['after']}"]
    return "\n".join(printable(line) for line in lines if line.strip())


def _concordance_line(row: Example) -> tuple[str, str, str, int]:
    """The match in the middle."""
    text, middle = _bracketed(row)
    left, right = printable(text[:middle])[-_SIDE:], printable(text[middle:])[: _SIDE + 8]
    while width(left) > _SIDE:
        left = left[1:]
    source = os.path.basename(row["source"])
    return (
        " " * (_SIDE - width(left)) + left + right,
        source,
        "" if row["document"] == source else row["document"][:30],
        row["sentence_id"],
    )
