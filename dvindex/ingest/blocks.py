"""The work on one block, from bytes to counts. It touches no index, so it can run on any thread or machine."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array, offsets
from dvindex.core.batch import Batch
from dvindex.core.columns import strings, to_numpy
from dvindex.core.errors import InputError, parameter
from dvindex.core.parse import Fault, Parse, Reader
from dvindex.counting.count import Counts, count_batch
from dvindex.counting.definition import Counting
from dvindex.grammar import language as languages
from dvindex.grammar import scheme as schemes
from dvindex.grammar.canonical import canonical_batch
from dvindex.ingest.doubts import count_doubts
from dvindex.readers.discover import SourceFile
from dvindex.readers.options import ReadOptions
from dvindex.readers.prose import Prose
from dvindex.readers.spacy_docs import Chunk
from dvindex.readers.spacy_model import Model
from dvindex.readers.stream import check_utf8
from dvindex.readers.transcript import Origins

NOT_PARSED = "not parsed: no word has a head. The file may be tagged only."


@dataclass(frozen=True)
class Settings:
    options: ReadOptions
    countings: dict[int, Counting]


class Grammar(NamedTuple):
    """A file's scheme and language: each a built-in name, or the text of the user's own file."""

    scheme: str
    language: str

    @property
    def names(self) -> tuple[str, str]:
        return schemes.load(self.scheme).name, languages.load(self.language).code


@dataclass
class FileSpan:
    """How much of a batch one file has. Its lines count from the start of this span."""

    path: str
    sentences: int
    tokens: int
    lines: int = 0
    rejects: list[Fault] = field(default_factory=list)
    doubts: dict[str, int] = field(default_factory=dict)


@dataclass
class CountedBatch:
    """A batch with its counts: part of one large file, or the whole of several small ones."""

    batch: Batch
    counts: dict[int, Counts]
    spans: list[FileSpan]
    documents: pa.Table  # sentence, name, meta
    document_spans: Array


class Finished(NamedTuple):
    """A file's last batch has gone before. With no format it was not read, since the index has its content."""

    file: SourceFile
    digest: str
    format: str | None = None
    scheme: str | None = None
    language: str | None = None


class Failed(NamedTuple):
    """The error's line counts from the end of the file's earlier batches."""

    file: SourceFile
    error: InputError


Event = CountedBatch | Finished | Failed


class Member(NamedTuple):
    file: SourceFile
    digest: str
    text: bytes
    origins: Origins | None = None  # if the text is a transcript


def _parse(reader: Reader, block: bytes, firsts: Array) -> Parse:
    check_utf8(block)
    return reader.read(block, firsts)


def grammars(options: ReadOptions, scheme: str | None, parse: Parse, sentence_bounds: Array) -> list[Grammar]:
    """Each file's. `scheme` is the one that their format implies."""
    bounds, files = parse.starts[sentence_bounds], len(sentence_bounds) - 1
    found = [given] * files if (given := options.scheme or scheme) else schemes.recognise(parse, bounds)
    if options.language:
        return [Grammar(own, options.language) for own in found]
    usual = [schemes.load(own).language for own in found]
    return list(map(Grammar, found, languages.recognise(parse, bounds, usual), strict=True))


def probe_grammar(settings: Settings, reader: Reader, head: bytes) -> Grammar:
    """A large file's, from the same opening words that decide a small file's."""
    if isinstance(reader, Prose):
        return text_grammar(settings, reader.model, head[: 1 << 17].decode(errors="ignore"))
    for size in (1 << 17, 1 << 19, len(head)):
        parse = _parse(reader, head[: reader.cut(head[:size])] + b"\n", np.ones(1))
        if len(parse.type) >= schemes.SAMPLE_WORDS:
            break
    if len(parse.lines) and not parse.attached.any():
        raise InputError(NOT_PARSED, int(parse.lines[0]))
    return grammars(settings.options, reader.scheme, parse, np.array([0, len(parse.lines)]))[0]


def text_grammar(settings: Settings, model: Model, opening: str) -> Grammar:
    """Raw text's, without the parser, which only the workers load."""
    forms = strings(re.findall(r"\w+|\S", opening)[: schemes.SAMPLE_WORDS])
    words = replace(
        Chunk().parse(), types=pa.table({"form": forms}), type=np.arange(len(forms)), starts=np.array([0, len(forms)])
    )
    return grammars(settings.options, model.scheme, words, np.arange(2))[0]


def _counted_batch(settings: Settings, parse: Parse, grammar: Grammar, paths: list[str], firsts: Array) -> CountedBatch:
    scheme = schemes.load(grammar.scheme)
    batch = canonical_batch(parse, scheme, languages.load(grammar.language))
    bounds = np.searchsorted(parse.lines, np.append(firsts, parse.line_count + 1))
    bounds[0] = 0
    sizes = zip(paths, np.diff(bounds).tolist(), np.diff(parse.starts[bounds]).tolist(), strict=True)
    doubts = count_doubts(parse, batch, scheme, bounds)
    spans = [FileSpan(*size, doubts=own) for size, own in zip(sizes, doubts, strict=True)]
    for fault in parse.faults:
        span = _span_of(firsts, fault.line)
        spans[span].rejects.append(Fault(fault.line - int(firsts[span]) + 1, fault.cause))
    owners = np.searchsorted(firsts, to_numpy(parse.documents["line"]), "right") - 1
    return CountedBatch(
        batch, count_batch(batch, settings.countings), spans, parse.documents.drop_columns("line"), owners
    )


def _span_of(firsts: Array, line: int) -> int:
    return max(int(np.searchsorted(firsts, line, "right")) - 1, 0)


def _refusal(fault: Fault, first_line: int = 1) -> InputError:
    return InputError(
        f"{fault.cause} ({parameter('skip_invalid', True)} leaves bad sentences out)", fault.line - first_line + 1
    )


def read_block(
    settings: Settings, file: SourceFile, reader: Reader, grammar: Grammar, block: bytes, repeated: int
) -> list[Event]:
    """One block of a large file, whose first lines may repeat the block before."""
    return read_part(settings, file, grammar, lambda: _parse(reader, block, np.ones(1)), repeated)


def read_part(
    settings: Settings, file: SourceFile, grammar: Grammar, read: Callable[[], Parse], repeated: int = 0
) -> list[Event]:
    try:
        parse = read()
        if parse.faults and not settings.options.skip_invalid:
            raise _refusal(parse.faults[0])
        counted = _counted_batch(settings, parse, grammar, [file.path], np.array([1]))
    except InputError as error:
        return [Failed(file, InputError(error.cause, error.line and error.line - repeated))]
    span = counted.spans[0]
    span.lines = parse.line_count - repeated
    span.rejects = [Fault(line - repeated, cause) for line, cause in span.rejects]
    return [counted]


def read_pack(settings: Settings, reader: Reader, members: list[Member]) -> list[Event]:
    """Small files of one format as one block, since a block's fixed cost is that of some 20,000 words."""
    if not members:
        return []
    firsts = offsets(np.array([member.text.count(b"\n") + 2 for member in members]))[:-1] + 1
    try:
        parse = _parse(reader, b"\n\n".join([*(member.text for member in members), b""]), firsts)
        bounds = np.searchsorted(parse.lines, np.append(firsts, parse.line_count + 1))
        errors = _refused_members(settings, parse, firsts, bounds)
        if errors:
            others = [member for i, member in enumerate(members) if i not in errors]
            return [
                *(Failed(members[i].file, error) for i, error in errors.items()),
                *read_pack(settings, reader, others),
            ]
        found = grammars(settings.options, reader.scheme, parse, bounds)
        if len(set(found)) > 1:
            groups = (
                [member for member, own in zip(members, found, strict=True) if own == grammar]
                for grammar in dict.fromkeys(found)
            )
            return [event for group in groups for event in read_pack(settings, reader, group)]
        counted = _counted_batch(settings, parse, found[0], [member.file.path for member in members], firsts)
    except InputError as error:
        if len(members) == 1:
            return [Failed(members[0].file, error)]
        half = len(members) // 2
        return read_pack(settings, reader, members[:half]) + read_pack(settings, reader, members[half:])
    names = found[0].names
    return [counted, *(Finished(member.file, member.digest, reader.name, *names) for member in members)]


def _refused_members(settings: Settings, parse: Parse, firsts: Array, bounds: Array) -> dict[int, InputError]:
    attached = np.diff(offsets(parse.attached)[bounds])
    unparsed = np.flatnonzero((attached == 0) & (np.diff(bounds) > 0))
    errors = {int(i): InputError(NOT_PARSED, int(parse.lines[bounds[i]] - firsts[i] + 1)) for i in unparsed}
    for fault in reversed([] if settings.options.skip_invalid else parse.faults):
        member = _span_of(firsts, fault.line)
        errors[member] = _refusal(fault, int(firsts[member]))
    return errors


def traced(read: Callable[[], list[Event]], origins: dict[str, Origins]) -> list[Event]:
    """The events, with the faults of these paths at their places in the user's files."""
    events = read()
    for number, event in enumerate(events if origins else ()):
        if isinstance(event, Failed):
            events[number] = Failed(event.file, origins[event.file.path].error(event.error))
        for span in event.spans if isinstance(event, CountedBatch) else ():
            span.lines, span.rejects = 0, list(map(origins[span.path].fault, span.rejects))
    return events
