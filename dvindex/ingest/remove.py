"""Taking files and folders out again."""

import os
from collections.abc import Iterable

from dvindex.core.errors import DvindexError, UsageError, some
from dvindex.core.files import StrPath
from dvindex.ingest.report import FileReport, outcome
from dvindex.ingest.update import Update
from dvindex.readers.discover import Places, absolute
from dvindex.store.ledger import Ledger, Source


def remove_paths(update: Update, paths: Iterable[StrPath | Iterable[StrPath]]) -> list[FileReport]:
    ledger = update.ledger
    places = Places(ledger.paths)
    sources: dict[str, Source] = {}
    for item in paths:
        for given in [item] if isinstance(item, str | os.PathLike) else item:
            named = _named_by(os.fspath(given), ledger, places)
            sources |= {path: ledger.sources[ledger.paths[path][0]] for path in named}
    for path in sources:
        ledger.unname(path)
    update.change_given(ledger.promote_copies())
    rows = []
    for path, source in sources.items():
        others = ledger.names[source.source_id]
        rows.append(outcome(path, "removed", source, f"its content still counts, as {min(others)}" if others else None))
    update.commit()
    return rows


def _named_by(given: str, ledger: Ledger, places: Places) -> list[str]:
    if not given:
        raise UsageError("An empty path names nothing. Nothing was removed.")
    if given in ledger.paths:
        return [given]
    place = absolute(given)
    if found := [place] * (place in ledger.paths) + places.other_spellings(place):
        return found
    # A file under a linked folder may have been ingested by its real path.
    below = (os.path.join(folder, name) for folder, names, _ in os.walk(place) for name in names)
    folders = [place, *filter(os.path.islink, below)]
    if found := sorted(path for path in ledger.paths if places.is_within(path, folders)):
        return found
    near = [path for path in ledger.paths if path.endswith(os.sep + given)]
    holders = "SELECT DISTINCT source FROM documents WHERE name = ?"
    near = near or [path for (path,) in ledger.connection.execute(holders, [given]).fetchall()]
    hint = f"Did you mean the file {some(near, 5)}?" if near else "`info` lists the sources."
    raise DvindexError(f"{given} is not in the index as a file or folder, so nothing was removed. {hint}")
