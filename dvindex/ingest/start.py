"""From a user's arguments to an ingest, which is not started if there is nothing to do."""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

from dvindex.core.errors import DvindexError, InputError, UsageError, check_choice, notes, parameter, some
from dvindex.core.files import StrPath
from dvindex.core.userfiles import read_text
from dvindex.counting.catalogue import default_preset
from dvindex.ingest.metadata import Metadata
from dvindex.ingest.plan import Request, is_frame
from dvindex.ingest.report import FileReport, IngestError, outcome
from dvindex.readers.discover import SourceFile, absolute, discover
from dvindex.readers.options import RAW_TEXT_ADVICE, ReadOptions
from dvindex.store.database import Database
from dvindex.store.ledger import Ledger
lazy from dvindex.ingest.add import add_files


def make_request(
    database: Database,
    inputs: Sequence[StrPath | Iterable[Any]],
    read_options: dict[str, Any],
    meta: Mapping[str, object] | None,
    meta_file: StrPath | None,
    prune: bool,
) -> Request:
    for name in read_options:
        check_choice("read option", name, [option.name for option in fields(ReadOptions)])
    paths, docs = _paths_or_docs(inputs)
    ours = [str(database.path), *([absolute(meta_file)] if meta_file else [])]
    for name in ("scheme", "language"):
        if (given := read_options.get(name)) and (os.path.isfile(given) or not isinstance(given, str)):
            read_options = read_options | {name: read_text(given) + "\n"}
    in_memory = SourceFile("table" if is_frame(docs) else "docs", is_stream=True)
    files, passed = discover(paths, ours) if docs is None else ([in_memory], [])
    folders = [absolute(path) for path in paths if os.path.isdir(absolute(path))]
    if not files and not (prune and folders):
        raise _nothing_found(passed)
    return Request(files, ReadOptions(**read_options), Metadata(meta, meta_file), passed, folders, prune, docs=docs)


def _paths_or_docs(inputs: Sequence[Any]) -> tuple[list[StrPath], Any]:
    if any(map(is_frame, inputs)):
        if len(inputs) > 1:
            raise UsageError("Give a table or a data frame alone, in a call of its own.")
        return [], inputs[0]
    items: Iterable[Any] = itertools.chain.from_iterable(
        [item] if isinstance(item, str | os.PathLike) or _is_doc(item) else item for item in inputs
    )
    first = list(itertools.islice(items, 1))
    if first and _is_doc(first[0]):
        return [], itertools.chain(first, items)
    return [*first, *items], None


def _is_doc(item: Any) -> bool:
    """A Doc, or a pair of one and its metadata."""
    if isinstance(item, tuple) and len(item) == 2:
        return hasattr(item[0], "to_array") and not _is_doc(item[1])
    return hasattr(item, "to_array")


def _nothing_found(passed: list[str]) -> DvindexError:
    hint = f" Passed over: {some(passed, 5)}. {RAW_TEXT_ADVICE}." if passed else ""
    return DvindexError(f"There are no corpus files there.{hint}")


def ingest(database: Database, request: Request, preset: str | None) -> list[FileReport]:
    name = request.stream_name
    if name is not None and (sum(file.is_stream for file in request.files) != 1 or os.path.isabs(name) or not name):
        raise UsageError(f"{parameter('name')} gives standard input (-) a name: not empty, and no absolute path.")
    rows = _unchanged(database, request, preset) if database.exists() else None
    errors: list[InputError] = []
    if rows is None:
        rows, errors = add_files(database, request, preset)
    rows = sorted(
        [*rows, *(outcome(path, "passed over") for path in request.passed_over)],
        key=lambda row: row["path"],
    )
    passed = [row["path"] for row in rows if row["status"] == "passed over"]
    if len(passed) == len(rows) and not request.prune:
        raise _nothing_found(passed)
    if passed:
        names = [os.path.basename(path) for path in passed]
        has_text = not request.options.parser and any(name.lower().endswith(".txt") for name in names)
        notes.info(f"Passed over, as not corpora: {some(names, 20)}.{f' {RAW_TEXT_ADVICE}.' * has_text}")
    if errors:
        raise IngestError(errors, rows)
    return rows


def _unchanged(database: Database, request: Request, preset: str | None) -> list[FileReport] | None:
    """The report, if file sizes and times show that nothing has changed."""
    if request.metadata or any(file.stamp is None for file in request.files):
        return None
    with database.reading() as connection:
        ledger = Ledger(connection)
        if request.changed(ledger) or request.to_prune(ledger) or (preset and preset != default_preset(connection)):
            return None
    request.warn_of_vanished(ledger, anywhere=False)
    return [outcome(file.path, "unchanged", ledger.source_at(file.path)) for file in request.files]
