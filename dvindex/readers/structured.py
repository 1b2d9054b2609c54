"""Telling tables, JSON and TEI from other files, and refusing by name what is neither a parse nor prose."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO, Any

from dvindex.core.errors import InputError, NotCorpusError, parameter, some
from dvindex.readers import discover, parser_json, tables, texts
from dvindex.readers.discover import has_corpus_suffix
from dvindex.readers.formats import FORMATS
from dvindex.readers.layouts import roles
from dvindex.readers.options import RAW_TEXT_ADVICE, ReadOptions
from dvindex.readers.prose import has_rows
from dvindex.readers.recognise import is_ten_columns
from dvindex.readers.stream import Stream, utf8_checked
from dvindex.readers.token_tables import TokenTable, is_token_table, places
from dvindex.readers.transcript import Transcript
lazy from dvindex.readers.tei import tei_passages

_AS_TEXT = "Save it as plain text"
_AS_ARCHIVE = "To have it read, give it as a file of its own whose name ends in"
_NOT_READ = {
    rb"%PDF-": f"a PDF file. {_AS_TEXT}",
    rb"\{\\rtf": f"an RTF document. {_AS_TEXT}",
    rb"\xd0\xcf\x11\xe0": f"a Word or Excel file (.doc, .xls). {_AS_TEXT} or as CSV",
    rb"PK\x03\x04.*?word/(document|_rels)": f"a Word document (.docx). {_AS_TEXT}",
    rb"PK\x03\x04.*?xl/(work|_rels)": "an Excel workbook (.xlsx). Save it as CSV UTF-8",
    rb"PK\x03\x04.{26}mimetype": f"an OpenDocument or EPUB file. {_AS_TEXT} or as CSV",
    rb"PK\x03\x04": f"a zip archive. {_AS_ARCHIVE} .zip",
    rb".{257}ustar[\0 ]": f"a tar archive. {_AS_ARCHIVE} .tar, .tar.gz or the like",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive. Unpack it, or pack it as zip or tar",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
}
_SIGNATURES = re.compile(b"|".join(b"(?P<s%d>%s)" % pair for pair in enumerate(_NOT_READ)), re.DOTALL)
_ROOT = re.compile(
    rb"(?s)(?:\s+|<\?.*?\?>|<!--.*?-->|<!(?i:DOCTYPE)[^\[>]*(?:\[.*?\]\s*)?>)*+<([A-Za-z][\w:.-]*)[\s>/]"
)
_JSON = re.compile(rb'[\s\[]*\{\s*"')
_SAMPLE_BYTES = 1 << 18


@dataclass
class Parsed:
    name: str  # of the format
    transcripts: Iterator[Transcript]


@dataclass
class Raw:
    name: str
    passages: Iterator[texts.Passage]
    unit: str = "line"


def binary_content(stream: Stream, head: bytes, options: ReadOptions, stack: ExitStack) -> Parsed | Raw | None:
    if found := _SIGNATURES.match(head):
        raise NotCorpusError(f"this is {list(_NOT_READ.values())[int(str(found.lastgroup)[1:])]}.")
    if not head.startswith((b"PAR1\x15", b"PAR1\x19", b"ARROW1\0")):
        return None
    # These keep their table of contents at the end, so one that is not simply a file is copied first.
    file: str | IO[bytes]
    if stream.plain_path:
        file = stream.plain_path
    else:
        file = stack.enter_context(tempfile.SpooledTemporaryFile(64 << 20))  # noqa: SIM115
        file.writelines(chain([head], iter(lambda: stream.read_bytes(len(head)), b"")))
    return _of_table((tables.from_parquet if head.startswith(b"PAR1") else tables.from_feather)(file), options)


def frame_content(frame: Any, options: ReadOptions) -> Parsed | Raw:
    return _of_table(tables.from_memory(frame), options)


def text_content(path: str, stream: Stream, text: bytes, options: ReadOptions) -> Parsed | Raw | None:
    """None for a file with a word a line, another parser's own output, and plain prose."""
    if (options.format and not FORMATS[options.format].is_structured) or (not options.format and is_ten_columns(text)):
        return None
    suffix = discover.suffix(path)
    if options.format != "table" and (options.format or _JSON.match(text) or suffix in ("json", "jsonl", "ndjson")):
        return _of_json(stream, text, options)
    if (root := _ROOT.match(text, 0, _SAMPLE_BYTES)) and not has_corpus_suffix(path):
        return _of_markup(root[1].decode().rpartition(":")[2], suffix, stream, text, options)
    if header := _header(text, suffix, options):
        return _of_table(tables.delimited(header, text, stream.rest()), options)
    return None


def _header(text: bytes, suffix: str, options: ReadOptions) -> tables.Header | None:
    is_table = suffix == "csv" or options.format == "table"
    if options.columns:
        width = len(roles(options.columns))
        return tables.find_header(text, lambda header: len(header.names) >= width) if is_table else None
    if header := tables.find_header(text, lambda header: is_token_table(header.names)):
        return header
    wanted = (options.text_column or "text").lower()

    def has_text(header: tables.Header) -> bool:
        # In a file that is not named as a table, a line of prose or a word's line may hold the word too.
        is_title = all(re.fullmatch(r"([^\W\d][\w.-]*)?", name) for name in header.names)
        is_plausible = is_table or suffix == "tsv" or (header.line == 1 and len(header.names) > 1 and is_title)
        return is_plausible and wanted in map(str.lower, header.names) and not any(map(str.isdigit, header.names))

    if header := tables.find_header(text, has_text):
        return header
    if is_table or (suffix == "tsv" and options.text_column):
        # A table all the same, so that the refusal can list its columns. CoNLL under this name has no commas.
        header = tables.find_header(text, lambda header: len(header.names) > 1)
        if header and header.separator == "\t" and has_rows(text) and any(map(str.isdigit, header.names)):
            return None
        return header or tables.find_header(text, lambda header: bool(header.names))
    return None


def _of_table(table: tables.Table, options: ReadOptions) -> Parsed | Raw:
    if options.columns:
        given = [{"tag": "upos"}.get(role, role) for role in roles(options.columns)]
        names = [own if role == "_" else role for own, role in zip(table.names, chain(given, "_" * 999), strict=False)]
        table = replace(table, names=names)
    if is_token_table(table.names):
        return Parsed("table", TokenTable(table, options.skip_invalid).transcripts())
    is_tagged = {"id", "form"} <= places(table.names).keys() and places(table.names).keys() & {"lemma", "xpos"}
    if options.parser and (options.text_column or not is_tagged):
        passages = texts.record_passages(texts.table_records(table), options.text_column, table.unit)
        return Raw("text-table", passages, table.unit)
    raise NotCorpusError(
        f"not parsed: a table of words needs columns such as token_id, token and head_token_id, and this has "
        f"{some(list(filter(None, table.names)), 12)}. Name them with {parameter('columns')}. {RAW_TEXT_ADVICE}."
    )


def _of_json(stream: Stream, text: bytes, options: ReadOptions) -> Parsed | Raw:
    chunks = chain([text], stream.rest())
    shape = parser_json.shape_of(text, stream.finished, options.format) if _JSON.match(text) else None
    is_parsed = parser_json.has_dependencies(text)
    if shape and (is_parsed or options.format or not (options.parser or stream.finished)):
        return Parsed(shape.name, parser_json.transcripts(shape, utf8_checked(chunks)))
    if options.format:
        raise InputError(f"this is not the JSON of {options.format}", 1)
    if options.parser and _JSON.match(text) and not is_parsed:
        records = texts.json_records(utf8_checked(chunks), parser_json.opening_arrays(text) + 1)
        return Raw("text-json", texts.record_passages(records, options.text_column, "line"))
    if not _JSON.match(text):
        raise NotCorpusError("not JSON that is read: it does not begin with an object or an array of objects", 1)
    advice = "Give it as a table of words" if is_parsed else RAW_TEXT_ADVICE
    raise NotCorpusError(f"not parsed: this JSON holds no dependencies of Stanza, Trankit or CoreNLP. {advice}.")


def _of_markup(root: str, suffix: str, stream: Stream, text: bytes, options: ReadOptions) -> Raw | None:
    sample = text[:_SAMPLE_BYTES]
    if root.lower() == "html" or suffix in ("html", "htm", "xhtml"):
        raise NotCorpusError(f"this is an HTML page. {_AS_TEXT}.")
    if has_rows(sample) or options.columns:
        return None  # a vertical
    if root in ("TEI", "TEI.2", "teiCorpus"):
        if not options.parser:
            raise NotCorpusError(f"not parsed: this is TEI. {RAW_TEXT_ADVICE}.")
        return Raw("tei", tei_passages(chain([text], stream.rest()), is_decoded=bool(options.encoding)))
    is_xml = suffix == "xml" or sample.lstrip().startswith(b"<?xml")
    if is_xml or (options.parser and b"</" in sample):
        raise NotCorpusError(f"this is XML or HTML that begins with <{root}>, and only TEI is read. {_AS_TEXT}.")
    return None
