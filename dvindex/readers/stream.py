"""A file's bytes: decompressed, hashed, in UTF-8, and cut into blocks of whole sentences."""

import codecs
import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import xxhash

from dvindex.core.errors import InputError, NotCorpusError, parameter
from dvindex.core.parse import MAX_LINE_BYTES, MAX_SENTENCE_BYTES, MAX_SENTENCE_WORDS, Reader
from dvindex.readers.archives import Decompressed, OpenArchive, check_expansion, explained
from dvindex.readers.discover import SourceFile

HEAD_BYTES = 4 << 20
BLOCK_BYTES = 18 << 20
_TAIL_BYTES = 1 << 16


class Stream:
    """Reads a file, an archive's member or standard input. The digest is of the content, however compressed."""

    def __init__(self, file: SourceFile, archive: OpenArchive, encoding: str | None = None) -> None:
        self._hash = xxhash.xxh3_128()
        self._decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
        self._encoding = encoding
        self._lone_returns = False
        self._used = 1.0  # the share of what has been read that has been handed on
        self._source, self._size = file, 0
        self.finished = False
        with explained(), ExitStack() as self._stack:
            if file.archive:
                raw = archive.member(file.archive, file.number)
            else:
                raw = io.FileIO(sys.stdin.fileno(), closefd=False) if file.path == "-" else io.FileIO(file.path)
            self._content = Decompressed(self._stack.enter_context(raw))
            self._file = self._stack.enter_context(self._content.file)
            self._stack = self._stack.pop_all()
        # Where the content can be read in any order, if anywhere.
        self.plain_path = file.path if self._content.is_plain and not (file.archive or file.is_stream) else None

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    @property
    def position(self) -> int:
        """How much of the file on disk has been dealt with."""
        return 0 if self._source.is_stream else int(self._content.consumed * self._used)

    def read_bytes(self, size: int, expected: int = 0) -> bytes:
        with explained():
            # Asking for megabytes from a tiny file costs more than reading it.
            first = min(size, expected + 1) if expected else size
            data = self._file.read(first)
            if len(data) == first < size:
                data += self._file.read(size - first)
        self._size += len(data)
        if self._source.archive:  # a member may be compressed in its turn
            check_expansion(self._size, self._source.size)
        self._hash.update(data)
        self.finished = len(data) < size
        return data

    def drain(self) -> str:
        while not self.finished:
            self.read_bytes(BLOCK_BYTES)
        return self.digest

    def read_rest(self) -> bytes:
        return b"".join(iter(lambda: self.read_bytes(BLOCK_BYTES), b""))

    def decode(self, data: bytes) -> bytes:
        if self._decoder:
            try:
                data = self._decoder.decode(data, self.finished).encode()
            except UnicodeError as error:
                raise InputError(f"wrong encoding: not {self._encoding} ({error})") from error
        return data.replace(b"\r", b"\n") if self._lone_returns else data

    def _read_text(self, size: int) -> bytes:
        return b"" if self.finished else self.decode(self.read_bytes(size))

    def rest(self) -> Iterator[bytes]:
        """The text after the head, in pieces that end anywhere."""
        while not self.finished:
            yield self._read_text(HEAD_BYTES)

    def begin(self, head: bytes) -> bytes:
        """The head as UTF-8 with line feeds."""
        text = self.decode(head).removeprefix(codecs.BOM_UTF8)
        if b"\0" in text[:200]:
            advice = f"For UTF-16 give {parameter('encoding', 'utf-16')}."
            raise NotCorpusError(f"wrong encoding: NUL bytes, as in UTF-16 or binary files. {advice}", 1)
        self._lone_returns = b"\n" not in text and b"\r" in text
        return text.replace(b"\r", b"\n") if self._lone_returns else text

    def blocks(self, text: bytes, reader: Reader) -> Iterator[tuple[bytes, int]]:
        """Each block, and how many lines at its top are repeats from the block before."""
        carried = b""
        while text or not self.finished:
            # Cutting a short tail spares a copy, and joining whole `bytes` lets other threads run.
            body = self._read_text(max(BLOCK_BYTES - len(text), BLOCK_BYTES // 2))
            tail = self._read_text(min(_TAIL_BYTES, BLOCK_BYTES // 2))
            if self.finished:
                parts, text = [text, body, tail, b"\n"], b""
            elif end := self._cut(tail, reader):
                parts, text = [text, body, tail[:end]], tail[end:]
            else:
                text = b"".join([text, body, tail])
                end = reader.cut(text)
                parts, text = [text[:end]], text[end:]
            if any(map(len, parts)):
                block = b"".join([carried, *parts])
                yield block, carried.count(b"\n")
                carried = reader.carry(block)
            if len(text) > MAX_SENTENCE_BYTES:
                raise InputError(
                    f"no sentence ends within {MAX_SENTENCE_BYTES >> 20} MB. The limits are "
                    f"{MAX_LINE_BYTES:,} bytes a line and {MAX_SENTENCE_WORDS:,} words a sentence.",
                    _first_word_line(text),
                )

    def small_blocks(self, text: bytes, reader: Reader, size: int) -> Iterator[tuple[bytes, int]]:
        """Blocks for a reader that may cut inside a line, and has to see a block from its start to do so."""
        start, handed, reach = 0, 0, size
        while len(text) - start > reach or not self.finished:
            if len(text) - start <= reach:
                text, start = text[start:] + self._read_text(HEAD_BYTES), 0
            elif end := reader.cut(text[start : start + reach]):
                start, handed, reach = start + end, handed + end, size
                self._used = handed / (handed + len(text) - start)
                yield text[start - end : start], 0
            else:
                reach *= 2
        self._used = 1.0
        yield text[start:] + b"\n\n", 0  # as a file ends among others in a pack

    @staticmethod
    def _cut(tail: bytes, reader: Reader) -> int:
        """A reader must be shown whole lines."""
        start = tail.find(b"\n") + 1
        end = reader.cut(tail[start:]) if start else 0
        return end and start + end


def _first_word_line(text: bytes) -> int:
    """After any blank lines, comments and tags."""
    found = re.search(rb"(?m)^[^\s#<]", text)
    return text.count(b"\n", 0, found.start() if found else 0) + 1


def utf8_checked(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held, line = b"", 1
    for chunk in chunks:
        text = held + chunk
        # The last character may be cut in two.
        held = re.search(rb"(?:[\xc0-\xff][\x80-\xbf]*)?\Z", text[-4:])[0]  # type: ignore[index]
        check_utf8(text[: len(text) - len(held)], line)
        line += chunk.count(b"\n")
        yield chunk
    check_utf8(held, line)


def check_utf8(block: bytes, first_line: int = 1) -> None:
    bounds = pa.py_buffer(np.array([0, len(block)], np.int32))
    try:
        pa.Array.from_buffers(pa.string(), 1, [None, bounds, pa.py_buffer(block)]).validate(full=True)
    except pa.ArrowInvalid:
        try:
            block.decode()
        except UnicodeDecodeError as error:
            raise InputError(
                f"wrong encoding: byte 0x{block[error.start]:02x} is not UTF-8. "
                f"Ingest this file apart from any in UTF-8, and name its encoding, as in "
                f"{parameter('encoding', 'cp1252')} for Western European Windows.",
                block.count(b"\n", 0, error.start) + first_line,
            ) from None
