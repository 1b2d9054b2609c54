"""From the paths that a user names to the files to read."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter
from pathlib import Path

from dvindex.core.errors import DvindexError, InputError
from dvindex.core.files import StrPath, stamp
from dvindex.readers.archives import archive_of, is_archive, list_entries

_COMPRESSED = r"(\.(gz|bz2|xz|zst))?$"
_CORPUS = re.compile(r"\.(conll\w*|cupt|vert|vrt|dp|spacy)" + _COMPRESSED, re.IGNORECASE)
_NOT_CORPUS = re.compile(
    r"^(readme|licen[cs]e|copying|contributing|changelog|makefile|citation|notice)\b|^stats\.xml$"
    r"|\.(md|rst|ya?ml|toml|ini|log|py|sh|pl|r|ipynb|pdf|docx?|xlsx?|html?|png|jpe?g|svg"
    r"|duckdb|db|wal|npz|npy|mtx)" + _COMPRESSED,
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
    archive: str | None = None  # the file that it is a member of
    number: int = 0  # its place there
    fault: InputError | None = None  # why it is refused unread


def absolute(path: StrPath) -> str:
    """Links keep their names, so that one which is pointed at a new version names the same source as before."""
    parts = Path(os.path.expanduser(path)).absolute().parts
    # Only the disk knows where `..` leads after a link.
    settled = max((i for i, part in enumerate(parts) if part == ".."), default=0) + 1
    return os.path.join(os.path.realpath(Path(*parts[:settled])), *parts[settled:])


def has_vanished(path: str) -> bool:
    """Only a file that is certainly gone: not one in a folder that we may not read, nor a stream's name.

    An archive's members last as long as it does, until it is read again.
    """
    try:
        os.stat(path)
    except FileNotFoundError, NotADirectoryError:
        return os.path.isabs(path) and not archive_of(path)
    except OSError:
        pass
    return False


def identity(path: str) -> object:
    """Equal for all paths that now lead to one file or folder."""
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


class Places:
    """Knows a path under its other spellings: through a linked folder, or in a letter case that the disk ignores."""

    def __init__(self, paths: Iterable[str] = ()) -> None:
        self._folder = cache(identity)
        self._paths: dict[object, list[str]] = defaultdict(list)
        for path in filter(os.path.isabs, paths):
            self.add(path)

    def _key(self, path: str) -> object:
        folder, name = os.path.split(path)
        return self._folder(folder), unicodedata.normalize("NFC", name.casefold())

    def add(self, path: str) -> None:
        self._paths[self._key(path)].append(path)

    def other_spellings(self, path: str) -> list[str]:
        alike = self._paths.get(self._key(path), ())
        return [other for other in alike if other != path and identity(other) == identity(path)]

    def is_within(self, path: str, folders: Iterable[str]) -> bool:
        wanted = set(map(self._folder, folders))
        while (parent := os.path.dirname(path)) != path and os.path.isabs(parent):
            if self._folder(path := parent) in wanted:
                return True
        return False


def stems(name: str) -> list[str]:
    """A file's name, and what is left as its suffixes go. The `.2` of `ch.2.conllu` is part of the name."""
    found = [name]
    for suffix in (_COMPRESSED, r"\.[a-z]\w*$", r"\.(txt|text|xml|tsv|conll\w*|parsed)$"):
        found.append(re.sub(suffix, "", found[-1], flags=re.IGNORECASE))
    return list(dict.fromkeys(found))


def suffix(path: str) -> str:
    """In lower case, and without that of any compression."""
    return os.path.splitext(re.sub(_COMPRESSED, "", path.lower()))[1].removeprefix(".")


def has_corpus_suffix(path: str) -> bool:
    return bool(_CORPUS.search(path))


def is_compressed(path: str) -> bool:
    """By its name. A DocBin is compressed too."""
    return path.lower().endswith((".gz", ".bz2", ".xz", ".zst", ".spacy"))


def discover(paths: Iterable[StrPath], ours: Iterable[str] = ()) -> tuple[list[SourceFile], list[str]]:
    """The files to read, and what was passed over in folders. `ours` are files that cannot be corpora."""
    found: dict[str, SourceFile] = {}
    passed: list[str] = []
    places = Places()
    own = {os.path.realpath(place) + suffix for place in ours for suffix in ("", ".wal", ".cache", ".tmp")}
    for given in (os.fspath(path) for path in paths):
        if given == "-" or (os.path.exists(given) and not os.path.isdir(given) and not os.path.isfile(given)):
            found[given] = SourceFile(given, is_stream=True)
            continue
        path = absolute(given)
        real = os.path.realpath(path)
        if os.path.isdir(path):
            files = list(_walk(path, path, own, passed, {real}))
        elif real in own or not os.path.isfile(path):
            cause = "this is not a corpus file" if real in own else "there is no such file or folder"
            raise DvindexError(f"{given}: {cause}.")
        else:
            files = _files(path, os.stat(path), passed, optional=False)
        for file in files:
            if not places.other_spellings(file.path) and (file.path not in found or not file.optional):
                found[file.path] = file
                places.add(file.path)
    return list(found.values()), passed


def _files(path: str, status: os.stat_result, passed: list[str], optional: bool) -> list[SourceFile]:
    """The file, or the members of an archive."""
    file = _file(path, status, optional)
    if not is_archive(path):
        return [file]
    try:
        entries = list_entries(path)
    except InputError as error:
        return [replace(file, fault=error)]
    members = []
    for entry in entries:
        inner, name = os.path.join(path, *entry.parts), entry.parts[-1]
        if entry.is_file and _may_be_corpus(name) and not is_archive(name) and not any(map(_is_hidden, entry.parts)):
            member = _file(inner, status, not has_corpus_suffix(name), entry.size)
            members.append(replace(member, archive=path, number=entry.number))
        else:
            passed.append(inner)
    return sorted(members, key=attrgetter("number"))


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name.endswith("~") or name in _NOT_CORPUS_FOLDERS


def _may_be_corpus(name: str) -> bool:
    return has_corpus_suffix(name) or not _NOT_CORPUS.search(name)


def _file(path: str, status: os.stat_result, optional: bool, size: int | None = None) -> SourceFile:
    if re.search("[\ud800-\udfff]", path):
        raise DvindexError(f"{path!r}: the file's name is not UTF-8. Rename it.")
    size = status.st_size if size is None else size
    return SourceFile(path, size, stamp(status, size), optional=optional)


def _walk(folder: str, root: str, own: set[str], passed: list[str], seen: set[str]) -> Iterator[SourceFile]:
    real_folder, real_root = os.path.realpath(folder), os.path.realpath(root)
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if _is_hidden(entry.name) or os.path.join(real_folder, entry.name) in own:
            passed.append(entry.path)
        elif os.path.isdir(entry):
            real = os.path.realpath(entry.path)
            if real not in seen:
                seen.add(real)
                # A folder within the root has one name, whichever link to it is met first.
                inner = (
                    os.path.join(root, os.path.relpath(real, real_root))
                    if Path(real).is_relative_to(real_root)
                    else None
                )
                yield from _walk(inner or entry.path, root, own, passed, seen)
        elif os.path.isfile(entry) and _may_be_corpus(entry.name):
            yield from _files(entry.path, entry.stat(), passed, optional=not has_corpus_suffix(entry.name))
        else:
            passed.append(entry.path)
