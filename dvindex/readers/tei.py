"""The running text of TEI documents, with their headers as metadata."""

import html
import re
from collections.abc import Iterable, Iterator
from xml.parsers import expat

from dvindex.core.errors import InputError
from dvindex.core.parse import MAX_SENTENCE_BYTES
from dvindex.readers import prose
from dvindex.readers.documents import Document, described
from dvindex.readers.texts import Passage

_ROOTS = ("TEI", "TEI.2")
# Not the author's running text.
_LEFT_OUT = {"front", "back", "note", "fw", "del", "figure", "speaker", "rdg", "desc", "formula", "castList"}
_BLOCKS = {"p", "head", "ab", "lg", "item", "cell", "div", "u", "sp", "stage", "body", "trailer", "closer", "opener"}
_BREAKS = {"l", "lb", "pb", "cb", "gap", "space", "s"}
_UNREGULARISED = {"sic", "abbr", "orig"}  # within <choice>, beside the editor's reading
# Each key, by the end of a path in the header. The first value counts.
_HEADER = {
    "title": r"titleStmt/title",
    "author": r"titleStmt/author",
    "date": r"(sourceDesc/.*|creation/|settingDesc/.*)date",
    "publisher": r"sourceDesc/.*publisher",
    "language": r"langUsage/language",
    "keywords": r"keywords/term",
}


class _Reader:
    def __init__(self, encoding: str | None) -> None:
        self.parser = parser = expat.ParserCreate(encoding)
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        # No DTD is fetched. The entities that one would define are mostly HTML's.
        parser.UseForeignDTD(True)
        parser.SkippedEntityHandler = lambda name, _: self._text(html.unescape(f"&{name};"))
        self.passages: list[Passage] = []
        self.path: list[str] = []
        self.pieces: list[str] = []
        self.size = 0
        self.fields: dict[str, str] = {}
        self.opens: Document | None = None
        self.muted_at = self.key_at = 0  # the depths of the element that is left out, and of the header's field
        self.key, self.in_text, self.joins_next = "", False, False

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2]
        self.path.append(name)
        if self.muted_at:
            return
        if name in _ROOTS:
            self.fields = {"id": attributes.get("xml:id", attributes.get("id", ""))}
            self.fields["language"] = attributes.get("xml:lang", "")
        elif name in _LEFT_OUT or (name in _UNREGULARISED and self.path[-2:-1] == ["choice"]):
            self.muted_at = len(self.path)
        elif name == "text" and self.path[-2:-1] and self.path[-2] in _ROOTS:
            self.opens, self.in_text = described(self.fields), True
        elif not self.in_text:
            self._start_in_header(attributes)
        elif name in _BLOCKS:
            self._end_paragraph()
        elif attributes.get("break") == "no":
            self.pieces, self.joins_next = [re.sub(r"[-¬\u00ad]?\s*\Z", "", "".join(self.pieces))], True
        elif name in _BREAKS:
            self._text(" ")

    def _start_in_header(self, attributes: dict[str, str]) -> None:
        if self.key_at:
            self._text(" ")  # between a forename and a surname
            return
        path = "/".join(self.path[-12:])
        key = next((key for key, ending in _HEADER.items() if re.search(f"/{ending}$", path)), None)
        if key and (key == "keywords" or not self.fields.get(key)):
            if given := attributes.get("when") or attributes.get("ident"):
                self.fields[key] = given
            else:
                self.key, self.key_at = key, len(self.path)

    def _text(self, text: str) -> None:
        if self.muted_at or not (self.in_text or self.key_at) or (self.path[-1] == "choice" and text.isspace()):
            return
        if self.joins_next:
            text = text.lstrip()
            self.joins_next = not text
        self.pieces.append(text)
        self.size += len(text)
        if self.size > MAX_SENTENCE_BYTES:
            limit = f"a paragraph is over the limit of {MAX_SENTENCE_BYTES >> 20} MB"
            raise InputError(limit, self.parser.CurrentLineNumber)

    def _end(self, _: str) -> None:
        depth, name = len(self.path), self.path.pop()
        if self.muted_at:
            self.muted_at = 0 if depth == self.muted_at else self.muted_at
        elif depth == self.key_at:
            self.fields[self.key] = ", ".join(filter(None, [self.fields.get(self.key), self._taken()]))
            self.key_at = 0
        elif self.in_text and (name in _BLOCKS or name == "text"):
            self._end_paragraph()
            self.in_text = self.path[-1] not in _ROOTS

    def _taken(self) -> str:
        text, self.pieces, self.size = "".join(self.pieces), [], 0
        return " ".join(text.split())

    def _end_paragraph(self) -> None:
        for text in prose.passages(self._taken()):
            self.passages.append(Passage(self.parser.CurrentLineNumber, text, self.opens))
            self.opens = None


def tei_passages(chunks: Iterable[bytes], is_decoded: bool) -> Iterator[Passage]:
    """Unless the text has been decoded to UTF-8 already, its own declaration names its encoding."""
    reader = _Reader("utf-8" if is_decoded else None)
    try:
        for chunk in chunks:
            reader.parser.Parse(chunk)
            yield from reader.passages
            reader.passages.clear()
        reader.parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise InputError(f"not well-formed XML: {expat.ErrorString(error.code)}", error.lineno) from error
    except (LookupError, ValueError) as error:
        raise InputError(f"its declared encoding cannot be read: {error}", 1) from error
    yield from reader.passages
