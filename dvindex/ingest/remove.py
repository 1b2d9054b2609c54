"""Taking files and folders out again."""

import os
from collections.abc import Iterable

from dvindex.corpus.discover import absolute, is_within
from dvindex.errors import DvindexError
from dvindex.files import StrPath
from dvindex.ingest.report import Row, outcome
from dvindex.ingest.update import Update
from dvindex.store.ledger import Source


def remove_paths(update: Update, paths: Iterable[StrPath]) -> list[Row]:
    ledger = update.ledger
    sources: dict[str, Source] = {}
    for given in (os.fspath(each) for each in paths):
        if not given:
            raise DvindexError("An empty path names nothing. Nothing was removed.")
        place = given if given in ledger.paths else absolute(given)
        within = (
            [place]
            if place in ledger.paths
            else sorted(path for path in ledger.paths if is_within(path, place))
        )
        if not within:
            raise DvindexError(
                f"{given} is not in the index, so nothing was removed. `dvindex info` lists the sources."
            )
        sources |= {path: ledger.sources[ledger.paths[path][0]] for path in within}
    for path in sources:
        ledger.unname(path)
    rows = []
    for path, source in sources.items():
        others = ledger.names[source.source_id]
        rows.append(
            outcome(
                path, "removed", source, f"its content still counts, as {min(others)}" if others else None
            )
        )
    update.commit()
    return rows
