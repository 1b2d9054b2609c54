"""Taking files and folders out again."""

import os
from collections.abc import Iterable

from dvindex.core.errors import DvindexError, some
from dvindex.core.files import StrPath
from dvindex.ingest.report import Row, outcome
from dvindex.ingest.update import Update
from dvindex.readers.discover import absolute, is_within
from dvindex.store.ledger import Ledger, Source


def remove_paths(update: Update, paths: Iterable[StrPath]) -> list[Row]:
    ledger = update.ledger
    sources: dict[str, Source] = {}
    for given in (os.fspath(each) for each in paths):
        if not given:
            raise DvindexError("An empty path names nothing. Nothing was removed.")
        within = [given] if given in ledger.paths else _named_by(given, ledger)
        sources |= {path: ledger.sources[ledger.paths[path][0]] for path in within}
    for path in sources:
        ledger.unname(path)
    rows = []
    for path, source in sources.items():
        others = ledger.names[source.source_id]
        rows.append(outcome(path, "removed", source, f"its content still counts, as {min(others)}" if others else None))
    update.commit()
    return rows


def _named_by(given: str, ledger: Ledger) -> list[str]:
    place = absolute(given)
    if place in ledger.paths:
        return [place]
    # Files under a linked folder are kept under their real paths.
    folders = (os.path.join(folder, name) for folder, names, _ in os.walk(place) for name in names)
    places = {os.path.realpath(each) for each in (place, *filter(os.path.islink, folders))}
    within = sorted(path for path in ledger.paths if any(is_within(path, each) for each in places))
    if not within:
        holders = "SELECT DISTINCT source FROM documents WHERE name = ?"
        near = [path for path in ledger.paths if path.endswith(os.sep + given)]
        near = near or [path for (path,) in ledger.connection.execute(holders, [given]).fetchall()]
        hint = f"Did you mean the file {some(near, 5)}?" if near else "`dvindex info` lists the sources."
        raise DvindexError(f"{given} is not in the index as a file or folder, so nothing was removed. {hint}")
    return within
