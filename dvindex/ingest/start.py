"""From a user's arguments to an ingest, which is not started if there is nothing to do."""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dvindex.core.errors import DvindexError, InputError, notes, some
from dvindex.core.files import StrPath
from dvindex.core.userfiles import read_text
from dvindex.counting.catalogue import default_preset
from dvindex.ingest.metadata import Metadata
from dvindex.ingest.plan import Request
from dvindex.ingest.report import IngestError, Row, outcome
from dvindex.readers.discover import SourceFile, absolute, discover
from dvindex.readers.options import ReadOptions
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
    paths, docs = _paths_or_docs(inputs)
    ours = [str(database.path), *([absolute(meta_file)] if meta_file else [])]
    if (scheme := read_options.get("scheme")) and (os.path.isfile(scheme) or not isinstance(scheme, str)):
        read_options = read_options | {"scheme": read_text(scheme) + "\n"}
    files, passed = discover(paths, ours) if docs is None else ([SourceFile("docs", is_stream=True)], [])
    folders = [absolute(path) for path in paths if prune and os.path.isdir(path)]
    if not files and not folders:
        raise _nothing_found(passed)
    return Request(files, ReadOptions(**read_options), Metadata(meta, meta_file), passed, folders, docs=docs)


def _paths_or_docs(inputs: Sequence[StrPath | Iterable[Any]]) -> tuple[list[StrPath], Iterable[Any] | None]:
    items: Iterable[Any] = itertools.chain.from_iterable(
        [each] if isinstance(each, str | os.PathLike) or hasattr(each, "to_array") else each for each in inputs
    )
    first = list(itertools.islice(items, 1))
    if first and hasattr(first[0], "to_array"):
        return [], itertools.chain(first, items)
    return [*first, *items], None


def _nothing_found(passed: list[str]) -> DvindexError:
    hint = (
        f" Passed over: {some(passed, 5)}. For raw text, give a parser, as in --parser en_core_web_sm."
        if passed
        else ""
    )
    return DvindexError(f"There are no corpus files there.{hint}")


def ingest(database: Database, request: Request, preset: str | None) -> list[Row]:
    if request.stream_name and (
        sum(file.is_stream for file in request.files) != 1 or os.path.isabs(request.stream_name)
    ):
        raise DvindexError("--name gives standard input (-) a name, which may not be an absolute path.")
    rows = _unchanged(database, request, preset) if database.exists() else None
    errors: list[InputError] = []
    if rows is None:
        rows, errors = add_files(database, request, preset)
    rows = sorted(
        [*rows, *(outcome(path, "passed over") for path in request.passed_over)],
        key=lambda row: str(row["path"]),
    )
    passed = [str(row["path"]) for row in rows if row["status"] == "passed over"]
    if len(passed) == len(rows) and not request.pruned_folders:
        raise _nothing_found(passed)
    if passed:
        notes.info(f"Passed over, as not corpora: {some([os.path.basename(path) for path in passed], 20)}.")
    if errors:
        raise IngestError(errors, rows)
    return rows


def _unchanged(database: Database, request: Request, preset: str | None) -> list[Row] | None:
    """The report, if file sizes and times show that nothing has changed."""
    if request.metadata or any(file.stamp is None for file in request.files):
        return None
    with database.reading() as connection:
        ledger = Ledger(connection)
        if request.changed(ledger) or request.vanished(ledger) or (preset and preset != default_preset(connection)):
            return None
    return [outcome(file.path, "unchanged", ledger.source_at(file.path)) for file in request.files]
