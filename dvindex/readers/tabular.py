"""The one reader of all formats with a word a line."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, marked, offsets, run_starts, spread
from dvindex.core.columns import coded, encode, group, is_in, matches, strings, to_numpy
from dvindex.core.parse import MAX_LINE_BYTES, MAX_SENTENCE_WORDS, Fault, Parse, on_cycles
from dvindex.readers.annotations import Annotations, unescape
from dvindex.readers.layouts import Layout
from dvindex.readers.lines import Fields, Lines

_LEXICAL = ("form", "lemma", "lempos", "tag", "xpos", "features")


class Tabular(Layout):
    scheme = None
    packs = True

    def read(self, block: bytes, firsts: Array) -> Parse:
        return _read(self, block, firsts)


def _read(layout: Layout, block: bytes, firsts: Array) -> Parse:
    if layout.spaces:
        block = re.sub(rb"  +", b" ", block).replace(b"\n ", b"\n").lstrip(b" ").replace(b" ", b"\t")
    spans = [
        *_lexical_spans(layout),
        *((place, place) for role, place in layout.place.items() if role == "form" or role not in _LEXICAL),
    ]
    lines = Lines(block, {column for first, last in spans for column in (first - 1, last) if column >= 0})
    blank = lines.blank()
    # Where the form comes first, `#` and `<` can be words.
    markup = True if layout.columns[0] == "id" else lines.tab_count == 0
    comment, tag = (lines.initial == ord("#")) & markup, (lines.initial == ord("<")) & markup
    full = np.flatnonzero(tag & (lines.tab_count >= len(layout.columns) - 1))
    if len(full):  # a word line with a damaged ID, unless a spreadsheet has only padded a tag
        tag[full] = matches(lines.text(full), r"\t\s*$")
    annotations = Annotations(layout, lines, np.flatnonzero(comment), np.flatnonzero(tag))
    annotations.check_headers()
    breaks = np.sort(np.concatenate([np.flatnonzero(blank), annotations.breaks]))
    words = _Words(layout, lines, np.flatnonzero(~(blank | comment | tag)), breaks)
    words.validate()
    parse = words.parse()
    annotations.attach(parse, words.first_lines, words.last_lines, words.valid, firsts)
    return parse


def _lexical_spans(layout: Layout) -> list[tuple[int, int]]:
    """The first and last of each run of columns that describe the word itself."""
    places = sorted(layout.place[role] for role in _LEXICAL if role in layout.place)
    structural = sorted(layout.place[role] for role in ("id", "head") if role in layout.place)
    return [(int(run[0]), int(run[-1])) for run in np.split(places, np.searchsorted(places, structural)) if len(run)]


class _Words:
    """A block's word lines, grouped into sentences and checked."""

    def __init__(self, layout: Layout, lines: Lines, rows: Array, breaks: Array) -> None:
        self.layout, self.lines, self.place = layout, lines, layout.place
        self.width = len(layout.columns)
        self.rows, self.misshapen = rows, self._misshapen(rows)
        self.ranges = rows[:0]  # the lines of multiword tokens
        self.ids = self._numbers("id") if "id" in self.place else None
        if self.ids is not None:
            self._drop_ranges_and_empty_nodes()
        size = len(self.rows)
        begins = marked(size + 1, np.searchsorted(self.rows, breaks))
        begins[0] = begins[size] = True
        if self.ids is not None:
            begins[:size] |= self.ids == 1
        self.starts = np.flatnonzero(begins)
        self.lengths = np.diff(self.starts)
        self.first_lines, self.last_lines = self.rows[self.starts[:-1]], self.rows[self.starts[1:] - 1]
        self.valid = np.ones(len(self.lengths), bool)
        self._found: list[tuple[Array, Callable[[int], str]]] = []

    def _misshapen(self, rows: Array) -> Array:
        """The places among `rows` of lines with a wrong number of fields. Empty fields at the end do no harm."""
        lines, widest = self.lines, max(self.width, self.layout.widest)
        odd = np.flatnonzero(lines.tab_count.take(rows) != self.width - 1)
        fields = lines.tab_count[rows[odd]] + 1
        wide = odd[fields > widest]
        if len(wide):
            wide = wide[matches(lines.text(rows[wide]), rf"^(?:[^\t]*\t){{{widest}}}.*\S")]
        return np.union1d(odd[fields < self.width], wide)

    def _text(self, role: str, words: Array) -> pa.Array:
        return pc.utf8_trim_whitespace(self.lines.slices(*Fields(self.lines, self.rows[words]).span(self.place[role])))

    def _cell(self, role: str, word: int) -> str:
        line = self.lines.buffer[self.lines.starts[self.rows[word]] : self.lines.ends[self.rows[word]]]
        return line.to_pybytes().split(b"\t")[self.place[role]].decode()[:40]

    def _numbers(self, role: str) -> Array:
        """A column as numbers: -1 for anything else, and -2 in misshapen lines."""
        rows = np.delete(self.rows, self.misshapen) if len(self.misshapen) else self.rows
        values = self.lines.integers(*Fields(self.lines, rows).span(self.place[role]))
        if not len(self.misshapen):
            return values
        return np.insert(values, self.misshapen - np.arange(len(self.misshapen)), -2)

    def _drop_ranges_and_empty_nodes(self) -> None:
        assert self.ids is not None
        others = np.flatnonzero(self.ids == -1)
        dropped = others[matches(self._text("id", others), r"^\d+[-.]\d+$")]
        if len(dropped):
            self.ranges = self.rows[dropped[matches(self._text("id", dropped), "-")]]
            self.rows, self.ids = np.delete(self.rows, dropped), np.delete(self.ids, dropped)
            self.misshapen = np.flatnonzero(self.ids == -2)

    def _column_count(self, word: int) -> str:
        found = self.lines.tab_count[self.rows[word]] + 1
        hint = (
            "A comment needs a # in front."
            if found == 1
            else "Is a tab missing, or does a whitespace token hold a tab or line break?"
        )
        return f"wrong column count: {found} fields, where {self.layout.name} has {self.width}. {hint}"

    def validate(self) -> None:
        size, lines = len(self.rows), self.lines
        number = np.arange(size)
        first = np.repeat(self.starts[:-1], self.lengths)
        note = self._found.append
        too_wide = lines.ends - lines.starts > MAX_LINE_BYTES
        long_lines = np.flatnonzero(too_wide[self.rows] if too_wide.any() else [])
        note((long_lines, lambda _: f"the line is over the limit of {MAX_LINE_BYTES:,} bytes"))
        note((self.misshapen, self._column_count))
        too_long = self.starts[:-1][self.lengths > MAX_SENTENCE_WORDS]
        note((too_long, lambda _: f"the sentence is over the limit of {MAX_SENTENCE_WORDS:,} words"))
        if self.ids is not None:
            wrong = np.flatnonzero(self.ids != number - first + 1)
            note((wrong[self.ids[wrong] == -1], lambda w: f"bad ID {self._cell('id', w)!r}: not a word number"))
            note(
                (
                    wrong,
                    lambda w: f"ID out of sequence: expected {w - first[w] + 1}, found {self._cell('id', w)}",
                )
            )
        heads = self._numbers("head")
        others = np.flatnonzero(heads == -1)
        text = self._text("head", others)
        note(
            (
                others[~is_in(text, ["_", "-"])],
                lambda w: f"bad HEAD {self._cell('head', w)!r}: not a word number",
            )
        )
        self.given = heads != -1
        self.given[others[is_in(text, ["-"])]] = self.layout.name == "parlamint"
        self.head = np.where(heads > 0, first + (heads - 1), number)
        # Only a sentence's highest head can be out of range.
        outside = np.zeros(0, np.int64)
        if size and (np.maximum.reduceat(heads, self.starts[:-1]) > self.lengths).any():
            outside = np.flatnonzero(heads > np.repeat(self.lengths, self.lengths))
            self.head[outside] = outside
        note((outside, lambda w: f"HEAD {heads[w]} is out of range: the sentence has no such word"))
        own = np.flatnonzero((self.head == number) & (heads > 0))
        cycles = np.union1d(own, on_cycles(self.head))
        note((cycles, lambda _: "the heads form a cycle"))
        # An empty field is one whose tab follows the tab before it.
        form = self.place["form"]
        empty = lines.field_ends[form] == (lines.field_ends[form - 1] + 1 if form else lines.starts)
        note((np.flatnonzero(empty.take(self.rows)), lambda _: "empty FORM"))

    def _faults(self) -> list[Fault]:
        """One fault for each bad sentence: the earliest, but a cycle or range only in a sentence that is whole."""
        words = np.concatenate([found for found, _ in self._found])
        kinds = np.repeat(np.arange(len(self._found)), [len(found) for found, _ in self._found])
        sentences = np.searchsorted(self.starts, words, "right") - 1
        order = np.lexsort((kinds, words, kinds >= len(self._found) - 3, sentences))
        chosen = order[run_starts(sentences[order])]
        self.valid[sentences] = False
        if self.ids is not None:
            # After a stray blank line the IDs go on, and what came before it is only half a sentence.
            self.valid[:-1] &= self.ids[self.starts[1:-1]] != self.lengths[:-1] + 1
        return [Fault(int(self.rows[words[i]]) + 1, self._found[kinds[i]][1](words[i])) for i in chosen]

    def parse(self) -> Parse:
        faults = self._faults()
        self._found.clear()  # its closures refer to us, and a cycle would keep the whole block in memory
        rows, head, given, lengths = self.rows, self.head, self.given, self.lengths[self.valid]
        if faults:
            kept = np.flatnonzero(np.repeat(self.valid, self.lengths))
            rows, given, head = rows[kept], given[kept], head[kept] - kept + np.arange(len(kept))
        fields, starts = Fields(self.lines, rows), offsets(lengths)
        type_, types = self._types(fields)
        relation, relations = np.zeros(len(rows), np.int32), [""]
        if "relation" in self.place:
            relation, labels = self.lines.encoded(*fields.span(self.place["relation"]))
            relations = [label.strip() for label in labels.to_pylist()]
        attached = np.logical_or.reduceat(given, starts[:-1]) if len(rows) else given
        lines = self.first_lines[self.valid] + 1
        parse = Parse(
            types,
            type_,
            relations,
            relation,
            head,
            starts,
            lines,
            len(self.lines),
            self._space_after(fields),
            attached,
            faults,
        )
        if len(self.ranges) and len(rows):
            self._add_multiword_tokens(parse, rows)
        return parse

    def _add_multiword_tokens(self, parse: Parse, rows: Array) -> None:
        """A range counts if the words that it names follow it."""
        lines = self.ranges[self.lines.tab_count[self.ranges] >= self.width - 1]
        ranges, spellings = (
            pc.utf8_trim_whitespace(self.lines.slices(*Fields(self.lines, lines).span(self.place[role])))
            for role in ("id", "form")
        )
        numbers = pc.utf8_slice_codeunits(pc.split_pattern(ranges, "-").flatten(), 0, 9)
        low, high = to_numpy(pc.cast(numbers, pa.int64())).reshape(-1, 2).T
        first = np.minimum(np.searchsorted(rows, lines), len(rows) - 1)
        sentence = np.searchsorted(parse.starts, first, "right") - 1
        last = first + high - low
        fits = (rows[first] == lines + 1) & (first - parse.starts[sentence] + 1 == low) & ~is_in(spellings, ["", "_"])
        fits &= (last > first) & (last < np.minimum(parse.starts[sentence + 1], np.append(first[1:], len(rows))))
        first, last, sizes = first[fits], last[fits], (high - low + 1)[fits]
        codes, distinct = encode(spellings.filter(fits))
        parts, token = spread(first, sizes), np.zeros(len(rows), np.int32)
        token[parts] = np.repeat(codes + 1, sizes)
        parse.multiword = coded(token, pa.concat_arrays([strings([""]), distinct]))
        spaced = parse.space_after[last] & self._space_after(Fields(self.lines, lines[fits]))
        parse.space_after[parts], parse.space_after[last] = False, spaced

    def _types(self, fields: Fields) -> tuple[Array, pa.Table]:
        """Hash the word's neighbouring columns as one string, and split only the distinct ones."""
        spans = _lexical_spans(self.layout)
        encoded = [self.lines.encoded(*fields.span(*span)) for span in spans]
        codes = encoded[0][0]
        if len(spans) > 1:
            codes, example = group([own for own, _ in encoded])
            encoded = [(own, keys.take(own[example])) for own, keys in encoded]
        found = {}
        for (first, last), (_, keys) in zip(spans, encoded, strict=True):
            cells, step = pc.split_pattern(keys, "\t").values, last - first + 1
            for place in range(first, last + 1):
                if self.layout.columns[place] in _LEXICAL:
                    found[self.layout.columns[place]] = cells.take(np.arange(place - first, len(cells), step))
        return codes, self._tidy(found)

    def _tidy(self, found: dict[str, pa.Array]) -> pa.Table:
        if "lempos" in found:
            found.setdefault("lemma", pc.replace_substring_regex(found["lempos"], "(.)-[a-z]$", r"\1"))
        absent = pa.repeat("", len(found["form"]))
        table = {role: found.get(role, absent) for role in ("form", "lemma", "tag", "xpos", "features")}
        for role in ("form", "lemma"):
            if self.layout.sentence_tag:
                table[role] = unescape(table[role])
            trimmed = pc.utf8_trim(table[role], " \ufeff")
            if not trimmed.equals(table[role]):
                table[role] = pc.if_else(pc.equal(trimmed, ""), table[role], trimmed)
        for role in ("tag", "xpos", "features"):
            codes, values = encode(table[role])
            values = pc.utf8_trim_whitespace(values)
            table[role] = coded(codes, pc.if_else(pc.equal(values, "_"), "", values))
        lemma = table["lemma"]
        missing = pc.or_(pc.equal(lemma, "_"), pc.equal(lemma, "<unknown>"))
        if missing.true_count:
            table["lemma"] = pc.if_else(pc.and_(missing, pc.not_equal(table["form"], "_")), "", lemma)
        return pa.table(table)

    def _space_after(self, fields: Fields) -> Array:
        space = np.ones(len(fields.chosen), bool)
        if "misc" in self.place:
            starts, ends = fields.span(self.place["misc"])
            long = np.flatnonzero(ends - starts >= len("SpaceAfter=No"))
            space[long] = ~to_numpy(
                pc.match_substring_regex(self.lines.slices(starts[long], ends[long]), r"\bSpaceAfter=No\b")
            )
        elif self.layout.sentence_tag:
            # <g/> glues a word to the next.
            after = np.minimum(fields.chosen + 1, len(self.lines) - 1)
            tagged = np.flatnonzero((self.lines.initial.take(after) == ord("<")) & (after > fields.chosen))
            space[tagged] = ~is_in(self.lines.text(after[tagged]), ["<g/>"])
        return space
