"""zip and tar archives, whose members are read where they lie. A member's path continues the archive's."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePath
from typing import IO, Any, NamedTuple, Self
lazy import tarfile
lazy import zipfile

lazy from xopen import xopen

from dvindex.core.errors import InputError

# Corpora shrink to a fifth or a tenth. Small archives may expand as they like.
MAX_EXPANSION, FREE_BYTES = 200, 100 << 20
_ARCHIVE = re.compile(r"\.(zip|tar(\.(gz|bz2|xz|zst))?|tgz|tbz2?|txz|tzst)$", re.IGNORECASE)
_SKIPPABLE_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")  # pzstd begins with one
_TAR_BUFFER = 1 << 16


class Entry(NamedTuple):
    parts: tuple[str, ...]  # its folders and its name
    size: int
    number: int  # its place in the archive
    is_file: bool  # and not a link or a device


def is_archive(path: str) -> bool:
    """By its name, since Word's and Excel's files are zips too."""
    return bool(_ARCHIVE.search(path))


def is_tar(path: str) -> bool:
    return not path.lower().endswith(".zip")


def archive_of(path: str) -> str | None:
    """The archive on disk that this path leads into."""
    folders = map(str, PurePath(path).parents) if re.search(r"(?i)\.(zip|t)", path) else ()
    return next((folder for folder in folders if is_archive(folder) and os.path.isfile(folder)), None)


def check_expansion(unpacked: int, packed: int) -> None:
    if unpacked > max(FREE_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            f"it expands to over {MAX_EXPANSION} times its size, which is the limit, as a decompression bomb does. "
            "If you trust it, unpack it first."
        )


class _Nameless(io.RawIOBase):
    """Hides a file's name, so that its compression is told from its content."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.consumed = file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self.file.readinto(buffer)  # type: ignore[attr-defined]
        self.consumed += size
        return size


class Decompressed:
    """A file's content, however it is compressed."""

    def __init__(self, file: IO[bytes]) -> None:
        self._raw = _Nameless(file)
        buffered = io.BufferedReader(self._raw)
        is_skippable = _SKIPPABLE_FRAME.match(buffered.peek(4))
        self.file = xopen(buffered, "rb", threads=0, format="zst" if is_skippable else None)
        self.is_plain = self.file is buffered

    @property
    def consumed(self) -> int:
        return self._raw.consumed


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each decompressor has error classes of its own
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"cannot be read: {error.strerror}") from error
        raise InputError(f"the file is truncated or damaged: {error}") from error


def _tar_members(path: str) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    class Strict(tarfile.TarInfo):
        """tarfile takes a damaged or missing header for the end, and the members after it would count as deleted."""

        @classmethod
        def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
            try:
                return super().fromtarfile(archive)
            except tarfile.HeaderError as error:
                if type(error).__name__ == "EOFHeaderError":
                    raise
                raise tarfile.ReadError(error) from error

    with open(path, "rb") as packed, Decompressed(packed).file as content:
        size = os.fstat(packed.fileno()).st_size
        options: dict[str, Any] = {"bufsize": _TAR_BUFFER, "tarinfo": Strict, "stream": True}
        with tarfile.open(fileobj=content, mode="r|", **options) as archive:
            while member := archive.next():
                check_expansion(member.offset_data + member.size, size)
                yield archive, member
        content.read(_TAR_BUFFER)  # a compressed file's checksum is at its end


def _parts(name: str) -> tuple[str, ...]:
    """No name leads out of the archive."""
    return tuple(part for part in re.split(r"[/\\]", name) if part not in ("", ".", ".."))


def list_entries(path: str) -> list[Entry]:
    """Everything but the folders. Of two members with one name the later counts, as when they are unpacked."""
    with explained():
        if is_tar(path):
            entries = [
                Entry(_parts(member.name), member.size, number, member.isfile())
                for number, (_, member) in enumerate(_tar_members(path))
                if not member.isdir()
            ]
        else:
            with zipfile.ZipFile(path) as archive:
                entries = [
                    Entry(_parts(member.filename), member.file_size, number, True)
                    for number, member in enumerate(archive.infolist())
                    if not member.is_dir()
                ]
    check_expansion(sum(entry.size for entry in entries), os.path.getsize(path))
    return list({entry.parts: entry for entry in entries if entry.parts}.values())


class OpenArchive:
    """Keeps the last archive open, since a tar can only be read from its start. Ask for members in their order."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._path, self._number = "", -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def member(self, path: str, number: int) -> IO[bytes]:
        if path != self._path or (is_tar(path) and number <= self._number):
            self._open(path)
        if not is_tar(path):
            member = self._zip.infolist()[number]
            if member.flag_bits & 1:
                raise InputError("it is encrypted. Unpack the archive first.")
            return self._zip.open(member)
        self._number = number
        for place, (archive, found) in self._tar:
            if place == number and (file := archive.extractfile(found)):
                return file
        raise InputError("the archive has changed while it was being read")

    def _open(self, path: str) -> None:
        self._stack.close()
        if is_tar(path):
            members: Any = _tar_members(path)
            self._stack.callback(members.close)
            self._tar = enumerate(members)
        else:
            self._zip = self._stack.enter_context(zipfile.ZipFile(path))
        self._path, self._number = path, -1
