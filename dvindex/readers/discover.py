"""From the paths that a user names to the files to read."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dvindex.core.errors import DvindexError
from dvindex.core.files import StrPath, stamp

_COMPRESSED = r"(\.(gz|bz2|xz|zst))?$"
_CORPUS = re.compile(r"\.(conll\w*|cupt|vert|vrt|dp|spacy)" + _COMPRESSED, re.IGNORECASE)
_NOT_CORPUS = re.compile(
    r"^(readme|licen[cs]e|copying|contributing|changelog|makefile|citation|notice)\b|^stats\.xml$"
    r"|\.(md|rst|json|ya?ml|toml|ini|log|py|sh|pl|r|ipynb|pdf|docx?|xlsx?|csv|html?|png|jpe?g|svg|zip|tar|tgz"
    r"|duckdb|db|wal|npz|npy|parquet|mtx)" + _COMPRESSED,
    re.IGNORECASE,
)
# UD treebanks keep their working copies in not-to-release.
_NOT_CORPUS_FOLDERS = ("not-to-release", "__pycache__", "__MACOSX")


@dataclass(frozen=True)
class SourceFile:
    path: str  # absolute, or - for standard input
    size: int = 0
    stamp: str | None = None
    is_stream: bool = False  # can be read only once, and has no lasting name
    optional: bool = False  # found in a folder under a name that promises no corpus


def absolute(path: StrPath) -> str:
    """One spelling for each place. A link to a file keeps its own name."""
    path = os.path.expanduser(path)
    if os.path.isdir(path):
        return os.path.realpath(path)
    folder, name = os.path.split(path.rstrip(os.sep))
    return os.path.join(os.path.realpath(folder), name)


def is_within(path: str, place: str) -> bool:
    return path == place or path.startswith(place.rstrip(os.sep) + os.sep)


def has_corpus_suffix(path: str) -> bool:
    return bool(_CORPUS.search(path))


def is_compressed(path: str) -> bool:
    """By its name. A DocBin is compressed too."""
    return path.lower().endswith((".gz", ".bz2", ".xz", ".zst", ".spacy"))


def discover(paths: Iterable[StrPath], ours: Iterable[str] = ()) -> tuple[list[SourceFile], list[str]]:
    """The files to read, and what was passed over in folders. `ours` are files that cannot be corpora."""
    found: dict[str, SourceFile] = {}
    passed: list[str] = []
    own = {place + suffix for place in ours for suffix in ("", ".wal", ".cache", ".tmp")}
    for given in (os.fspath(each) for each in paths):
        path = given if given == "-" else absolute(given)
        if given == "-" or (os.path.exists(given) and not os.path.isdir(given) and not os.path.isfile(given)):
            found[given] = SourceFile(given, is_stream=True)
        elif os.path.isdir(path):
            for file in _walk(path, own, passed, {path}):
                found.setdefault(file.path, file)
        elif path in own or not os.path.isfile(path):
            cause = "this is not a corpus file" if path in own else "there is no such file or folder"
            raise DvindexError(f"{given}: {cause}.")
        else:
            found[path] = _file(path, os.stat(path), optional=False)
    return list(found.values()), passed


def _file(path: str, status: os.stat_result, optional: bool) -> SourceFile:
    if re.search("[\ud800-\udfff]", path):
        raise DvindexError(f"{path!r}: the file's name is not UTF-8. Rename it.")
    return SourceFile(path, status.st_size, stamp(status), optional=optional)


def _walk(folder: str, own: set[str], passed: list[str], seen: set[str]) -> Iterator[SourceFile]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        promising = has_corpus_suffix(entry.name)
        if (
            entry.name.startswith(".")
            or entry.name.endswith("~")
            or entry.name in _NOT_CORPUS_FOLDERS
            or entry.path in own
        ):
            passed.append(entry.path)
        elif os.path.isdir(entry):
            if (real := os.path.realpath(entry.path)) not in seen:
                seen.add(real)
                yield from _walk(real, own, passed, seen)
        elif os.path.isfile(entry) and (promising or not _NOT_CORPUS.search(entry.name)):
            yield _file(entry.path, entry.stat(), optional=not promising)
        else:
            passed.append(entry.path)
