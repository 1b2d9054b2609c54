"""Raw text: telling it from a parsed file, and cutting it into the passages that a parser sees."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from dvindex.core.arrays import Array
from dvindex.core.batch import DOCUMENTS
from dvindex.core.errors import InputError
from dvindex.core.parse import Parse, Reader
from dvindex.readers.discover import has_corpus_suffix
from dvindex.readers.options import ReadOptions
from dvindex.readers.recognise import recognise
from dvindex.readers.spacy_model import Model, parse_texts

BLOCK_BYTES = 64 << 10  # about a second's parsing
PASSAGE_BYTES = 8_000  # so no sentence can pass the limit on words
_SAMPLE_BYTES = 32 << 10

_FILLED = re.compile(rb"\S")
_BLANK_LINE, _LINE_END = re.compile(rb"\n[^\S\n]*\n"), re.compile(rb"\n")
_CLOSERS = "\"'”’»)]"
_STOP = re.compile(rf"[.!?…。！？।][{re.escape(_CLOSERS)}]*$")
# Where to end a passage inside a paragraph, best first. A capital before the stop may be Mr. or an initial.
_PAUSES = [
    re.compile(b"(?s).*" + pattern.encode())
    for pattern in (
        rf"(?:[^\sA-Z.]{{4}}[.!?](?:{'|'.join(map(re.escape, _CLOSERS))})*\s(?=\s*[^\sa-z])|。|！|？|।)",
        r"[.!?;]\s",
        r"\s",
        r"(?=[^\x80-\xbf])",  # between characters
        "",
    )
]


@dataclass(frozen=True)
class Prose:
    """A reader that parses passages: paragraphs or parts of them, each decided by its own start alone."""

    model: Model
    wrapped: bool  # whether a paragraph runs on to the next blank line
    name = "text"
    packs = True

    @property
    def scheme(self) -> str:
        return self.model.scheme

    def cut(self, data: bytes) -> int:
        """The start of the first passage that further text might change."""
        unsettled = (start for start, _ in _spans(data, self.wrapped) if start + PASSAGE_BYTES >= len(data))
        return next(unsettled, len(data))

    def carry(self, block: bytes) -> bytes:
        return b""

    def read(self, block: bytes, firsts: Array) -> Parse:
        spans = list(_spans(block, self.wrapped))
        parse = parse_texts(self.model, (_single_spaced(block[start:end]) for start, end in spans)).parse()
        feeds = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
        # A block may end inside a line, which is then counted with the next block.
        lines = np.minimum(np.searchsorted(feeds, [start for start, _ in spans]) + 1, len(feeds))
        return replace(parse, lines=lines[parse.lines - 1], line_count=len(feeds), documents=DOCUMENTS.empty_table())


def _spans(data: bytes, wrapped: bool) -> Iterator[tuple[int, int]]:
    paragraph_end, end = _BLANK_LINE if wrapped else _LINE_END, 0
    while filled := _FILLED.search(data, end):
        start = filled.start()
        limit = start + PASSAGE_BYTES
        found = paragraph_end.search(data, start, limit)
        if not found and limit < len(data):
            # In the second half only, so that a block's last two parts never fit into one passage.
            pauses = (pause.match(data, limit - PASSAGE_BYTES // 2 + 1, limit) for pause in _PAUSES)
            found = next(filter(None, pauses))
        end = found.end() if found else len(data)
        yield start, end


def passages(text: str) -> Iterator[str]:
    """Those of a text that is held whole."""
    data = text.encode(errors="replace")
    spans = _spans(data, _is_wrapped([line.strip() for line in text[:_SAMPLE_BYTES].split("\n")]))
    return filter(None, (_single_spaced(data[start:end]) for start, end in spans))


def _single_spaced(passage: bytes) -> str:
    """spaCy would make a token of any other whitespace, and parse worse for it."""
    return " ".join(passage.decode().replace("\ufeff", "").replace("\0", " ").split())


def _is_wrapped(lines: list[str]) -> bool:
    """Whether most line breaks inside paragraphs fall within a sentence."""
    full = max(40, 2 * min(max(map(len, lines)), 90) // 3)
    inside = [
        len(line) <= 200 and not _STOP.search(line) and (following[0].islower() or len(line) >= full)
        for line, following in pairwise(lines)
        if line and following
    ]
    return 2 * sum(inside) >= len(inside) and (any(inside) or "" in lines[:-1])


def _holds_edges(reader: Reader, sample: bytes) -> bool:
    parse = reader.read(sample + b"\n\n", np.ones(1))
    return len(parse.lines) >= len(parse.faults) and bool((parse.head != np.arange(len(parse.head))).any())


def parsed_or_prose(path: str, head: bytes, options: ReadOptions, model: Model) -> Reader:
    """A file that is named or laid out like a parsed one is read as one, or refused as one."""
    sample = head[:_SAMPLE_BYTES].decode(errors="ignore")
    lines = [line.strip() for line in sample.split("\n")]
    if has_corpus_suffix(path) or has_rows(head):
        return recognise(head, options)
    try:
        if _holds_edges(reader := recognise(head, options), sample.encode()):
            return reader
    except InputError:
        pass
    return Prose(model, _is_wrapped(lines))


def has_rows(head: bytes) -> bool:
    lines = map(str.strip, head[:_SAMPLE_BYTES].decode(errors="ignore").split("\n"))
    body = [line for line in lines if line and line[0] not in "#<"]
    return 2 * sum(map(_is_row, body)) > len(body)


def _is_row(line: str) -> bool:
    """Columns, and not a sentence after a speaker and a time."""
    tabs = line.count("\t")
    return tabs >= 2 and line.count(" ") < tabs
