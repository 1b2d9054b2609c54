"""The files that no output may replace."""

import os

from dvindex.core.files import StrPath
from dvindex.readers.archives import archive_of
from dvindex.store.database import Database


def needed_files(database: Database, *inputs: object) -> dict[StrPath, str]:
    """Each file with what it is: the index, its log, its sources, and those of the `inputs` that are paths."""
    sources = []
    if database.exists():
        with database.reading() as connection:
            sources = connection.execute("SELECT unnest(paths) FROM sources").fetchall()
    needed: dict[StrPath, str] = {database.path: "the index", f"{database.path}.wal": "the index's log"}
    needed |= {archive_of(path) or path: "a file of the corpus" for (path,) in sources}
    return needed | {path: "an input" for path in inputs if isinstance(path, str | os.PathLike)}
