"""Which of an ingest's files the ledger knows under another path. Their metadata and read options follow them."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import PurePath

from dvindex.core.errors import InputError
from dvindex.ingest.plan import Request
from dvindex.readers.archives import OpenArchive
from dvindex.readers.discover import SourceFile, has_vanished
from dvindex.readers.stream import Stream
from dvindex.store.ledger import Ledger, Source

type Moves = dict[str, str]  # from an old path to a new one
type Recognise = Callable[[str], Source | None]


def follow_moves(request: Request, ledger: Ledger) -> Moves:
    """Rename paths in the ledger. A plain move needs no foresight, and is noticed when the file is read."""

    files = {file.path: file for file in request.changed(ledger) if not file.is_stream}
    digests: dict[str, str] = {}

    def recognised(path: str) -> Source | None:
        if path not in digests:
            file = files[path]
            # An archive is gone through once, in its own order.
            together = [other for other in files.values() if other.archive == file.archive] if file.archive else [file]
            with OpenArchive() as archive:
                digests.update({member.path: _digest(member, archive) for member in together})
        return ledger.by_digest.get(digests[path])

    changed = list(files)
    moves = _moved_folders(request, ledger, {path for path in changed if path not in ledger.paths}, recognised)
    taken = set(moves.values())
    moves |= _renumbered(request, ledger, [path for path in changed if path not in taken], set(moves), recognised)
    ledger.rename(moves)
    return moves


def _digest(file: SourceFile, archive: OpenArchive) -> str:
    try:
        with Stream(file, archive) as stream:
            return stream.drain()
    except InputError:  # reading it will report that
        return ""


def _renumbered(request: Request, ledger: Ledger, changed: list[str], moved: set[str], recognised: Recognise) -> Moves:
    """Contents that have left a path to another content, which must not pass for an edit of them."""
    held = {path: source for path in changed if (source := ledger.source_at(path))}
    if len(changed) < 2 or all(
        source.given == source.options == "{}" and not source.copies for source in held.values()
    ):
        return {}
    displaced = {path for path, source in held.items() if recognised(path) is not source}
    moves: Moves = {}
    for path in changed if displaced else ():
        if (source := recognised(path)) and source is not held.get(path):
            names = sorted(ledger.names[source.source_id] - moves.keys() - moved)
            if old := next((name for name in names if name in displaced or request.has_vanished(name)), None):
                moves[old] = path
    return moves


def _moved_folders(request: Request, ledger: Ledger, new: set[str], recognised: Recognise) -> Moves:
    """A folder has moved if half of the files that it shares by name with a new one are the same."""
    vanished = set(request.vanished(ledger)) if new else set()
    names = set(map(os.path.basename, vanished))
    unedited: Counter[tuple[PurePath, PurePath]] = Counter()
    for path in sorted(new):
        if (name := os.path.basename(path)) in names and (source := recognised(path)) and source.tokens:
            olds = [old for old in ledger.names[source.source_id] & vanished if os.path.basename(old) == name]
            unedited.update(_differing_folders(PurePath(old), PurePath(path)) for old in olds)
    inside = defaultdict(list)
    for old in map(PurePath, sorted(vanished) if unedited else ()):
        for folder in old.parents:
            inside[folder].append(old)
    moves: Moves = {}
    taken: set[str] = set()
    for (before, after), count in unedited.most_common():
        targets = {str(old): str(after / old.relative_to(before)) for old in inside[before]}
        if 2 * count >= len(new.intersection(targets.values())):
            for old_path, path in targets.items():
                deleted = request.prune and has_vanished(path) and request.covers(path) and not os.path.exists(before)
                if (
                    (path in new or deleted)
                    and old_path not in moves
                    and path not in taken
                    and path not in ledger.paths
                ):
                    moves[old_path] = path
                    taken.add(path)
    return moves


def _differing_folders(old: PurePath, new: PurePath) -> tuple[PurePath, PurePath]:
    while old.name and old.name == new.name:
        old, new = old.parent, new.parent
    return old, new
