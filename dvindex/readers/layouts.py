"""How a file with a word a line is laid out, and where it can be cut."""

import re
from dataclasses import dataclass
from functools import cached_property

from dvindex.core.errors import InputError, parameter

ROLES = ("id", "form", "lemma", "lempos", "tag", "xpos", "features", "head", "relation", "misc")
COLUMNS_ADVICE = (
    f"{parameter('columns')} takes id, form, lemma, lempos, upos, xpos, feats, head, deprel, misc, and _ to skip."
)
_SYNONYMS = {
    "ref": "id", "word": "form", "token": "form", "upos": "tag", "upostag": "tag", "pos": "tag", "cpostag": "tag",
    "xpostag": "xpos", "postag": "xpos", "feats": "features", "msd": "features", "dephead": "head",
    "parent": "head", "deprel": "relation",
}  # fmt: skip


def roles(names: str) -> tuple[str, ...]:
    """Column names as users and headers give them; `_` for each that we do not read."""
    given = [name.lower().rstrip("/") for name in re.split(r"[,\s]+", names.strip())]
    found = [_SYNONYMS.get(name, name) for name in given]
    return tuple(role if role in ROLES and role not in found[:i] else "_" for i, role in enumerate(found))


@dataclass(frozen=True)
class Layout:
    name: str
    columns: tuple[str, ...]
    widest: int = 0  # the most fields that a line may have, if more than the columns
    spaces: bool = False  # fields are split by runs of spaces
    sentence_tag: str | None = None
    document_tag: str | None = None
    outer_tags: tuple[str, ...] = ()  # other tags round sentences, whose attributes the sentences take

    def __post_init__(self) -> None:
        for role in ("form", "head"):
            if role not in self.columns:
                cause = f"not parsed, or its columns are misnamed: there is no {role.upper()} column."
                raise InputError(f"{cause} {COLUMNS_ADVICE}", 1)

    @cached_property
    def place(self) -> dict[str, int]:
        return {role: i for i, role in enumerate(self.columns) if role != "_"}

    def agrees_with(self, header: str) -> bool:
        """Whether a `global.columns` line, such as `cat` leaves, names the same columns."""
        if self.name == "columns":  # the user knows better
            return True
        declared = roles(header)
        return all(declared[i : i + 1] == (role,) for role, i in self.place.items())

    @cached_property
    def _breaks(self) -> re.Pattern[bytes]:
        """The line feed before a line that ends or starts a sentence."""
        if "id" in self.place:
            # Not at blank lines: a stray one may stand inside a sentence.
            field, gap = (rb"\S+", rb" +") if self.spaces else (rb"[^\t\n]*", rb"\t")
            marks = [rb"(?![#<])(?:\xef\xbb\xbf)? *(?:%s%s){%d}0?1%s" % (field, gap, self.place["id"], gap)]
        else:
            marks = [rb"[ \t\r]*\n"]
        if self.sentence_tag:
            marks.append(rb"</?%s(?:>|\s)[^\t\n]*\n" % re.escape(self.sentence_tag.encode()))
        return re.compile(rb"\n(?=%s)" % b"|".join(marks))

    def _is_word_line(self, line: bytes) -> bool:
        line = line.removeprefix(b"\xef\xbb\xbf")
        if line[:1] in (b"#", b"<"):
            if self.columns[0] != "id":
                return b"\t" in line
            return line[:1] == b"<" and line.rstrip().count(b"\t") >= len(self.columns) - 1
        return bool(line.strip())

    def cut(self, data: bytes) -> int:
        """Cut straight after a sentence's last word, so that comments and tags stay with what they precede."""
        for reach in (1 << 14, len(data)):
            breaks = [found.end() for found in self._breaks.finditer(data, max(0, len(data) - reach))]
            if breaks:
                end = breaks[-1]
                while end and not self._is_word_line(data[(start := data.rfind(b"\n", 0, end - 1) + 1) : end]):
                    end = start
                # A tag straight after the word may be glue, which that word needs.
                return data.index(b"\n", end) + 1 if end and data.startswith(b"<g/>", end) else end
        return 0

    def carry(self, block: bytes) -> bytes:
        """The outer tags that are still open."""
        carried = []
        for tag in self.outer_tags:
            name = tag.encode()
            start = max(block.rfind(mark % name) for mark in (b"<%s ", b"<%s>", b"</%s>"))
            if start >= 0 and block[start + 1 : start + 2] != b"/":
                carried.append(block[start : block.index(b"\n", start) + 1])
        return b"".join(carried)
