"""Comments and tags to sentence text, metadata and documents."""

import html
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, run_starts
from dvindex.core.batch import DOCUMENTS
from dvindex.core.columns import encode, is_in, join, maps, strings, to_numpy
from dvindex.core.errors import InputError
from dvindex.core.parse import Parse
from dvindex.readers.layouts import Layout
from dvindex.readers.lines import Lines

# What a comment is about. OPENS ends a document's own comments; EITHER depends on where it stands.
NEWDOC, DOCUMENT, USUALLY_DOCUMENT, EITHER, SENTENCE, OPENS, TEXT, NOTHING = range(8)
_REFERENCE = re.compile(r"&(lt|gt|quot|apos|amp|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
_KINDS = {
    NEWDOC: r"newdoc([ _]id)?",
    SENTENCE: r"(meta::)?(speaker|addressee)|s_.*|text_.*|translit",
    DOCUMENT: r"meta::.+|newdoc .+",
    NOTHING: r"global\..*|newpar_block",
    TEXT: r"text",
    OPENS: r"sent_id|newpar( id)?",
    USUALLY_DOCUMENT: r"genre|title|author|year|date|source|url|lang|language|domain|register",
}


class Annotations:
    """A block's comments and tag attributes, as rows of line, kind, key and value."""

    def __init__(self, layout: Layout, lines: Lines, comments: Array, tags: Array) -> None:
        self.layout = layout
        self.rows: list[tuple[Array, Array, pa.Array, pa.Array]] = []
        self.outer: list[tuple[Array, pa.Array]] = []
        self.breaks = tags[:0]
        self._read_comments(comments, lines.text(comments))
        if len(tags):
            self._read_tags(tags, lines.text(tags))

    def _read_comments(self, lines: Array, text: pa.Array) -> None:
        if self.layout.spaces:
            text = pc.replace_substring(text, "\t", " ")
        parts = pc.split_pattern(text, "=", max_splits=1)
        bounds = to_numpy(parts.offsets)
        has_value = np.diff(bounds) == 2
        codes, keys = encode(parts.values.take(bounds[:-1]))
        values = pc.if_else(has_value, pc.utf8_trim_whitespace(parts.values.take(bounds[1:] - 1)), "")
        keys = pc.utf8_trim(keys, "# \t")
        kind = np.full(len(keys), EITHER)
        for code, pattern in reversed(_KINDS.items()):
            kind[to_numpy(pc.match_substring_regex(keys, f"^({pattern})$", ignore_case=True))] = code
        headers = is_in(keys, ["global.columns"])[codes]
        self.headers = list(zip(lines[headers].tolist(), values.filter(headers).to_pylist(), strict=True))
        kind = np.where(has_value | np.isin(kind[codes], (NEWDOC, OPENS)), kind[codes], NOTHING)
        keys = pc.replace_substring_regex(keys, "(?i)^(meta::|newdoc )", "")
        self.rows.append((lines, kind, keys.take(codes), values))

    def _read_tags(self, lines: Array, text: pa.Array) -> None:
        layout = self.layout
        names = pc.fill_null(pc.struct_field(pc.extract_regex(text, r"^<(?P<name>/?[^\s>/]*)"), "name"), "")
        self.breaks = lines[is_in(names, [f"{slash}{layout.sentence_tag}" for slash in ("", "/")])]
        for tag in filter(None, (layout.sentence_tag, layout.document_tag, *layout.outer_tags)):
            chosen = is_in(names, [tag, f"/{tag}"] if tag in layout.outer_tags else [tag])
            at = lines[chosen]
            owner, keys, values = _attributes(text.filter(chosen))
            is_id = is_in(keys, ["id"])
            if tag == layout.sentence_tag:
                self.rows.append((at[owner], np.full(len(owner), SENTENCE), pc.if_else(is_id, "sent_id", keys), values))
            elif tag == layout.document_tag:
                self.rows.append((at, np.full(len(at), NEWDOC), pa.repeat("", len(at)), pa.repeat("", len(at))))
                self.rows.append((at[owner], np.where(is_id, NEWDOC, DOCUMENT), keys, values))
            else:
                self.outer.append((at, maps(len(at), owner, join(f"{tag}_", keys), values)))

    def check_headers(self) -> None:
        """No skipping can mend this, since every later sentence would be misread."""
        for line, header in self.headers:
            if not self.layout.agrees_with(header):
                cause = "global.columns names other columns than the file is read with. Ingest its parts apart."
                raise InputError(cause, line + 1)

    def attach(self, parse: Parse, first_lines: Array, last_lines: Array, valid: Array, firsts: Array) -> None:
        """Give each row to the sentence that follows it in the same file."""
        if not len(valid):
            return
        line, kind = (np.concatenate([row[i] for row in self.rows]) for i in (0, 1))
        keys, values = (pa.concat_arrays([row[i] for row in self.rows]) for i in (2, 3))
        sentence = np.searchsorted(last_lines, line)
        begins = np.append(first_lines, -1)[sentence]
        useful = (kind != NOTHING) & (line < begins) & _same_file(firsts, line, begins)
        order = np.flatnonzero(useful)[np.argsort(line[useful], kind="stable")]
        kind, sentence, keys, values = kind[order], sentence[order], keys.take(order), values.take(order)

        opens_document = np.zeros(len(valid), bool)
        opens_document[sentence[kind <= DOCUMENT]] = True
        first_own = np.full(len(valid), len(kind))
        own = np.flatnonzero((kind == OPENS) | (kind == TEXT))[::-1]
        first_own[sentence[own]] = own
        early = (kind == EITHER) & (np.arange(len(kind)) < first_own[sentence])
        of_document = opens_document[sentence] & ((kind <= USUALLY_DOCUMENT) | early)
        filled = to_numpy(pc.not_equal(values, ""))

        # A document whose first sentence is left out begins at the next valid one, perhaps in the next block.
        place = np.cumsum(valid) - valid
        opening = np.flatnonzero(opens_document)
        document = np.searchsorted(opening, sentence)
        rows = of_document & (kind != NEWDOC)
        named = (kind == NEWDOC) & filled
        parse.documents = pa.table(
            [
                place[opening],
                _last_value(len(opening), document[named], values.filter(named)),
                maps(len(opening), document[rows], keys.filter(rows), values.filter(rows)),
                first_lines[opening] + 1,
            ],
            schema=DOCUMENTS,
        )

        rows = valid[sentence] & (kind == TEXT) & filled
        parse.text = _last_value(len(parse.lines), place[sentence[rows]], values.filter(rows))
        rows = valid[sentence] & ~of_document & (kind != TEXT) & filled
        entries = [self._inherited(at, meta, first_lines[valid], firsts) for at, meta in self.outer]
        entries.append((place[sentence[rows]], keys.filter(rows), values.filter(rows)))
        owners, all_keys, all_values = zip(*entries, strict=True)
        parse.meta = maps(
            len(parse.lines), np.concatenate(owners), pa.concat_arrays(all_keys), pa.concat_arrays(all_values)
        )

    @staticmethod
    def _inherited(at: Array, meta: pa.Array, lines: Array, firsts: Array) -> tuple[Array, pa.Array, pa.Array]:
        """For each sentence, the attributes of the last such tag before it. A closing tag has none."""
        tag = np.searchsorted(at, lines) - 1
        inside = np.flatnonzero(tag >= 0)
        inside = inside[_same_file(firsts, at[tag[inside]], lines[inside])]
        taken = meta.take(tag[inside])
        return np.repeat(inside, np.diff(to_numpy(taken.offsets))), taken.keys, taken.items


def _same_file(firsts: Array, these: Array, those: Array) -> Array:
    return np.searchsorted(firsts, these + 1, "right") == np.searchsorted(firsts, those + 1, "right")


def _last_value(size: int, owner: Array, values: pa.Array) -> pa.Array:
    """For each of `size` ascending owners its last value, or null."""
    index = np.full(size, len(values))
    last = np.append(run_starts(owner)[1:], len(owner))[: len(owner)] - 1
    index[owner[last]] = last
    return pa.concat_arrays([values, strings([None])]).take(index)


def _attributes(tags: pa.Array) -> tuple[Array, pa.Array, pa.Array]:
    """Each tag's attributes. This is not XML: a value may hold a bare & or a quotation mark."""
    own = pc.replace_substring_regex(tags, r"""(["'])\s*/?>.*""", r"\1")
    own = pc.replace_substring_regex(own, r"^<[^\s>]*>.*", "")
    parts = pc.split_pattern(pc.replace_substring_regex(own, r"""\s+([\w:.-]+)\s*=\s*["']""", "\n\\1\t"), "\n")
    found = pc.extract_regex(parts.values, r"^(?P<key>[^\t<]+)\t(?P<value>.*).$")
    kept = to_numpy(found.is_valid())
    found = found.filter(kept)
    return to_numpy(pc.list_parent_indices(parts))[kept], found.field("key"), unescape(found.field("value"))


def unescape(text: pa.Array) -> pa.Array:
    """Resolve XML's entities and numeric references, which verticals use in words and attributes."""
    escaped = pc.match_substring(text, "&")
    if not escaped.true_count:
        return text
    codes, distinct = encode(text.filter(escaped))
    # Not html.unescape alone, which would take the &copy of an address for a reference.
    resolved = [_REFERENCE.sub(lambda found: html.unescape(found[0]), value) for value in distinct.to_pylist()]
    return pc.replace_with_mask(
        text, escaped, pc.replace_substring_regex(strings(resolved), r"[\t\r\n]", " ").take(codes)
    )
