"""Which format a file has, from its opening lines and the user's options."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache

from dvindex.core.errors import InputError, NotCorpusError, parameter, some
from dvindex.core.parse import Reader
from dvindex.core.text import UNIVERSAL_TAGS
from dvindex.readers.formats import FORMATS
from dvindex.readers.layouts import roles
from dvindex.readers.options import RAW_TEXT_ADVICE, ReadOptions
from dvindex.readers.parlamint import ParlaMint
from dvindex.readers.tabular import Tabular

_SAMPLE_LINES, _SAMPLE_BYTES = 400, 1 << 18
_RAW_TEXT = f"not parsed: no column holds heads. {RAW_TEXT_ADVICE}"
_DOCUMENT_TAGS = ("text", "doc", "document", "article", "speech", "file")
_HEADER = re.compile(r"#\s*global\.columns\s*=\s*(.*)|<!--\s*#vrt positional-attributes:\s*(.*?)\s*-->")
# Most files are ten plain columns, and a folder may hold many thousands of them.
_TEN_COLUMNS = re.compile(
    rb"((?:#(?!\s*global\.c).*\n)*)1\t(?:[^\t\n]+\t){2}([^\t\n]+)\t(?:[^\t\n]+\t){2}\d+\t(?:[^\t\n]+\t){2}[^\t\n]+\n"
)
_NAMED_ID = r"([\w.-]*\|)*[\w.-]*\d(\|-)?"
_TRIPLE = r"[^\t\n]+\t[A-Za-z_]+:[\w-]+:[A-Za-z_]+\t[^\t\n]+"
_UNREADABLE = {
    rf"\A[>\s]*{_TRIPLE}(\n[>\s]*{_TRIPLE}|\s*\Z)": (
        "MINIPAR triples have no word positions, so paths cannot be followed where a word repeats. "
        "Give the tree output: run pdemo without -t"
    ),
    r"(?m)^ *(LEFT-WALL [^\t\n]*$|\+-+>?W[a-zV]+-*>?-*\+)": (
        "Link Grammar's diagrams and link tables cannot be read. Run link-parser with -postscript=1"
    ),
}


@cache
def _layout(name: str) -> Tabular:
    reader = ParlaMint if name == "parlamint" else Tabular
    return reader(name, roles(FORMATS[name].columns), widest=1000 if FORMATS[name].open_ended else 0)


def transcript_reader(name: str) -> Tabular:
    return replace(_layout("conllu"), name=name)


def is_ten_columns(head: bytes) -> bool:
    return bool(_TEN_COLUMNS.match(head))


def recognise(head: bytes, options: ReadOptions) -> Reader:
    if not (options.format or options.columns) and (found := _TEN_COLUMNS.match(head)):
        return _layout("conllu" if found[1] or found[2].decode() in UNIVERSAL_TAGS else "conllx")
    if reader := _by_signature(head, options):
        return reader
    sample = _Sample(head)
    layout = sample.layout(options)
    sentence_tag = options.sentence_tag or next((tag for tag in ("s", "sentence") if tag in sample.tags), None)
    if "id" not in layout.place and not sentence_tag and sample.tags and not sample.has_blank_lines:
        example = parameter("sentence_tag", "seg")
        cause = f"no sentence tag is known. Name one of {some(sorted(sample.tags))}, as in {example}"
        raise InputError(cause, sample.first_line)
    document_tag = next((tag for tag in _DOCUMENT_TAGS if tag in sample.tags), None)
    outer = tuple(tag for tag in sample.outer_tags(sentence_tag) if tag not in (sentence_tag, document_tag))
    return replace(layout, spaces=sample.spaces, sentence_tag=sentence_tag, document_tag=document_tag, outer_tags=outer)


def _by_signature(head: bytes, options: ReadOptions) -> Reader | None:
    """A format's own reader, or None for a file with a word a line."""
    readers = [entry.reader() for name, entry in FORMATS.items() if entry.reader and options.format in (None, name)]
    if options.columns or not readers:
        return None
    text = head[:_SAMPLE_BYTES].decode(errors="ignore")
    if fitting := [reader for reader in readers if re.search(reader.signature, text)]:
        return fitting[0]
    for pattern, cause in _UNREADABLE.items():
        if found := re.search(pattern, text):
            raise InputError(cause, text.count("\n", 0, found.start()) + 1)
    if options.format and text.strip():
        raise InputError(readers[0].expected, 1)
    return readers[0] if options.format else None


class _Sample:
    def __init__(self, head: bytes) -> None:
        text = head[:_SAMPLE_BYTES].decode(errors="ignore")
        lines = [
            line.lstrip("\ufeff").rstrip() for line in text.split("\n")[: -1 if len(head) > _SAMPLE_BYTES else None]
        ]
        self.has_blank_lines = "" in lines[:-1]
        self.markup = [line for line in lines if line.startswith("<") and "\t" not in line]
        self.tags = {found[1] for line in self.markup if (found := re.match(r"<([\w:.-]+)", line))}
        self.header = next(filter(None, map(_HEADER.match, lines[:_SAMPLE_LINES])), None)
        body = [(i, line) for i, line in enumerate(lines, 1) if line and not re.match(r"[#<][^\t]*$|# ", line)]
        body = body[:_SAMPLE_LINES]
        self.first_line = body[0][0] if body else 1
        self.spaces = bool(body) and not any("\t" in line for _, line in body)
        self.all_rows = [line.split(None if self.spaces else "\t") for _, line in body]
        widths = Counter(map(len, self.all_rows))
        self.width = max(widths, key=lambda width: (width > 2, widths[width], width == 10), default=10)
        self.rows = [row for row in self.all_rows if len(row) >= min(self.width, 11)]

    def outer_tags(self, sentence_tag: str | None) -> list[str]:
        """Tags that open between sentences."""
        found, inside = {}, False
        for line in self.markup:
            name = re.match(r"</?([\w:.-]*)", line)[1]  # type: ignore[index]
            if name == sentence_tag:
                inside = not line.startswith("</")
            elif name and not inside and not line.endswith("/>"):
                found[name] = True
        return list(found)

    def _mostly(self, column: int, pattern: str) -> bool:
        fitting = sum(len(row) > column and bool(re.fullmatch(pattern, row[column].strip())) for row in self.rows)
        return 2 * fitting > len(self.rows)

    def _fits(self, name: str) -> bool:
        place = _layout(name).place
        if name == "parlamint":  # its IDs may be names, such as w1 and t1|t2
            return self._mostly(place["id"], _NAMED_ID) and self._mostly(place["head"], f"{_NAMED_ID}|-")
        counted = "id" not in place or self._mostly(place["id"], r"\d+([-.]\d+)?")
        return counted and self._mostly(place["head"], r"\d+|_|-1?")

    def layout(self, options: ReadOptions) -> Tabular:
        if options.columns:
            return Tabular("columns", roles(options.columns), widest=1000 if self.width > 10 else self.width)
        if self.header and options.format in (None, "conllu-plus"):
            columns = roles(self.header[1] or self.header[2] or "")
            name = "conllu" if columns == _layout("conllu").columns else "conllu-plus" if self.header[1] else "korp"
            return Tabular(name, columns)
        if options.format == "conllu-plus":
            raise InputError("CoNLL-U Plus begins with a '# global.columns =' line, and this file does not", 1)
        return self._variant(options.format or self._guess())

    def _guess(self) -> str:
        if not self.all_rows:
            return "conllu"
        width = self.width
        if width in (8, 9, 10) and (self._fits("conllu") or self._mostly(0, r"\d+") and width == 10):
            universal = any(row[3] in UNIVERSAL_TAGS for row in self.rows)
            return "conllu" if width > 8 and (universal or self._mostly(3, "_")) else "conllx"
        if not any(cell in ("0", "_", "-") or cell.startswith("-|") for row in self.rows for cell in row):
            raise NotCorpusError(_RAW_TEXT, self.first_line)  # a table of some other kind: no word is a root
        if width > 10 and self._mostly(3, "|".join(UNIVERSAL_TAGS)) and self._mostly(6, r"\d+"):
            return "conllu"
        candidates = [name for name, entry in FORMATS.items() if width in entry.widths]
        if width >= 11:
            candidates.append("conll2009" if self._mostly(9, r"\d+|_") and width >= 13 else "conll2008")
        fitting = [name for name in candidates if self._fits(name)]
        if "parlamint" in fitting and self._mostly(0, r"\D.*"):
            return "parlamint"
        if fitting == ["corenlp"] and "s" in self.tags:
            return "sketch-engine"  # with a column of coarse tags, it has its IDs and heads in the same places
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            choices = " or ".join(parameter("format", name) for name in fitting)
            raise InputError(f"the layout is ambiguous. Give {choices}", self.first_line)
        if self.width < 3 or sum(self._mostly(i, r"\d{1,3}") for i in range(min(width, 30))) < (
            2 if self.spaces else 1
        ):
            raise NotCorpusError(_RAW_TEXT, self.first_line)
        raise InputError(
            f"not parsed, or in a layout that is not known ({width} columns). If one column holds heads, "
            f"name them all, as in {parameter('columns', 'id,form,lemma,upos,_,head,deprel')}",
            self.first_line,
        )

    def _variant(self, name: str) -> Tabular:
        """The format's columns as this file fills them."""
        layout = _layout(name)
        columns = list(layout.columns)
        if name == "sketch-engine" and self.width == 7:
            columns.insert(3, "tag")
        elif (name, self.width) in (("malt-tab", 3), ("conllx", 8)):
            return Tabular(name, layout.columns[: self.width], widest=10 if name == "conllx" else 0)
        elif name == "conll2009":
            # Each gold column is followed by a predicted one. Head and label come from one side.
            for together in (["lemma"], ["xpos"], ["features"], ["head", "relation"]):
                if self._mostly(layout.place[together[0]], "_|-1"):
                    for role in together:
                        columns[layout.place[role] : layout.place[role] + 2] = ["_", role]
            columns = columns[: max(12, min(self.width, 14))]
        return replace(layout, columns=tuple(columns))
