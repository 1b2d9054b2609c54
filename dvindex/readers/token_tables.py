"""Tables with a row for each word, as udpipe, spacyr, cleanNLP and data frames of Stanza's or spaCy's words have."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, marked
from dvindex.core.columns import encode, flat, is_in, matches, strings, to_numpy
from dvindex.core.errors import InputError
from dvindex.core.parse import MAX_SENTENCE_WORDS
from dvindex.readers.tables import BATCH_ROWS, Rows, Table
from dvindex.readers.transcript import Origins, Transcript, comment, only, spacing, transcribe

# Each role's names, best first, without case and punctuation. A column goes to the first role that asks for it.
_NAMES = {
    "id": "tokenid tid wordid tokenindex tokeni id index i ref position",
    "form": "token form word orth tokentext text",
    "lemma": "lemma",
    "tag": "upos upostag cpostag pos",
    "xpos": "xpos xpostag tag postag pos",
    "features": "feats features morph msd",
    "head": "headtokenid headid headindex headi tidsource dephead head governor parent",
    "relation": "deprel dep relation dependency",
    "misc": "misc",
    "begin": "startchar",
    "end": "endchar",
    "space": "whitespace spaceafter",
    "document": "docid documentid doc document docname textid filename file",
    "paragraph": "paragraphid parid",
    "sentence": "sentenceid sentid sid sentenceindex sentindex sentencenumber sent",
    "text": "sentencetext senttext sentence text",
}
# Row names and what describes a word are no metadata, even where they happen not to vary.
_NOT_METADATA = re.compile(
    r"|x?\d*|unnamed\d+|indexlevel\d+|index|deps|entity|ner|multiner|ent(type|iob)|nounphrase|start|end|termid|idx"
    r"|tokenwithws|head.*"
)
_MISSING = ["", "_", "NA", "nan", "NaN", "None"]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def places(names: Sequence[str]) -> dict[str, int]:
    """Which column has each role."""
    plain, found = list(map(_plain, names)), dict[str, int]()
    for role, spellings in _NAMES.items():
        free = (plain.index(name) for name in spellings.split() if name in plain)
        if (place := next((place for place in free if place not in found.values()), None)) is not None:
            found[role] = place
    return found


def is_token_table(names: Sequence[str]) -> bool:
    found = places(names).keys()
    return {"form", "head"} <= found and bool({"id", "relation"} & found)


def _changes(column: pa.Array) -> Array:
    """Which rows differ from the one before by more than spaces round them."""
    column = pc.fill_null(column, "")
    rows = np.flatnonzero(to_numpy(pc.not_equal(column[1:], column[:-1]))) + 1
    differs = pc.not_equal(_trimmed(column.take(rows)), _trimmed(column.take(rows - 1)))
    return marked(len(column), rows[to_numpy(differs)])


def _trimmed(column: pa.Array) -> pa.Array:
    """pandas writes 2019.0 in a column of whole numbers that has a gap."""
    return pc.replace_substring_regex(pc.utf8_trim_whitespace(pc.fill_null(column, "")), r"^(\d+)\.0$", r"\1")


def _numbered(column: pa.Array) -> tuple[pa.Array, Array]:
    """IDs or heads as CoNLL-U spells them, and as numbers, with -1 for anything else."""
    codes, values = encode(pc.fill_null(column, ""))
    values = pc.utf8_trim_whitespace(values)
    values = pc.replace_substring_regex(values, r"^[\[(]?(\d+)([.,]0+|,)?[\])]?$", r"\1")  # as pandas writes them
    values = pc.replace_substring_regex(values, r"^[\[(]?(\d+), [^\d.]*(\d+)[\])]?$", r"\1-\2")
    values = pc.if_else(is_in(values, _MISSING), "_", values)
    numbers = pc.cast(pc.if_else(matches(values, r"^\d{1,12}$"), values, "-1"), pa.int64())
    return values.take(codes), to_numpy(numbers).take(codes)


class TokenTable:
    """Reads batch after batch, and keeps what the next one must know of the last."""

    def __init__(self, table: Table, skip_invalid: bool) -> None:
        self.table, self.skip_invalid = table, skip_invalid
        self.place = places(table.names)
        self.further = {
            name.lower(): place
            for place, name in enumerate(table.names)
            if place not in self.place.values() and not _NOT_METADATA.fullmatch(_plain(name))
        }
        self.of_document: set[str] | None = None  # which further columns, as the first batch shows
        self.document: dict[str | None, str] | None = None  # the last one's metadata, and under None its name
        self.renumbers = False  # whether IDs count from 0, or run on through a document

    def transcripts(self) -> Iterator[Transcript]:
        held = None
        for rows, following in pairwise(chain(self.table.batches, [None])):
            assert rows is not None
            if rows.faults and not self.skip_invalid:
                line = min(rows.faults)
                raise InputError(rows.faults[line], line)
            if held:
                table = pa.concat_tables([held.table, rows.table])
                rows = Rows(table, np.append(held.numbers, rows.numbers), held.faults | rows.faults)
            held = rows
            if not len(rows.table) or (following and len(rows.table) < BATCH_ROWS // 8):
                continue
            rows.table = rows.table.combine_chunks()
            starts = self._sentence_starts(rows.table)
            # The last sentence may go on in the next batch, unless it is too long already.
            is_open = following and len(rows.table) - starts[-1] <= 2 * MAX_SENTENCE_WORDS
            end = int(starts[-1]) if is_open else len(rows.table)
            later = {line: cause for line, cause in rows.faults.items() if is_open and line > rows.numbers[end]}
            held = Rows(rows.table[end:], rows.numbers[end:], later)
            if end:
                faults = {line: cause for line, cause in rows.faults.items() if line not in later}
                yield self._transcribe(Rows(rows.table[:end], rows.numbers[:end].copy(), faults), starts[starts < end])

    def _sentence_starts(self, table: pa.Table) -> Array:
        may_be_number = "text" in self.place and "sentence" not in self.place and self.of_document is None
        if may_be_number and matches(flat(table.column(self.place["text"])), r"^\w?\d+$").all():
            self.place["sentence"] = self.place.pop("text")
        begins = marked(len(table), np.zeros(1, int))
        for role in ("document", "paragraph", "sentence" if "sentence" in self.place else "text"):
            if role in self.place:
                begins |= _changes(flat(table.column(self.place[role])))
        if "id" in self.place:
            spelt, ids = _numbered(flat(table.column(self.place["id"])))
            words = np.flatnonzero(ids >= 0)
            own = ids.take(words)
            restarts = own[1:] <= np.minimum(own[:-1], 1)
            again = words[1:].compress(restarts)
            begins[again - matches(spelt.take(again - 1), r"^1-\d+$")] = True
        elif not self.place.keys() & {"sentence", "text"}:
            raise InputError("no column says where sentences begin. Add one called sentence_id or token_id.")
        return np.flatnonzero(begins)

    def _transcribe(self, rows: Rows, starts: Array) -> Transcript:
        words = {role: flat(rows.table.column(place)) for role, place in self.place.items()}
        if null := self.table.null:
            words["form"] = pc.fill_null(words["form"], null)
            if "lemma" in words and words["lemma"].null_count:
                is_word = pc.equal(pc.ascii_upper(words["form"]), null)
                words["lemma"] = pc.coalesce(words["lemma"], only(is_word, pa.repeat(null, len(is_word))))
        if "relation" in words:
            words["relation"] = only(pc.not_equal(words["relation"], ""), words["relation"])
        words["id"], words["head"] = self._tree(words, starts)
        if "space" in words:
            glued = is_in(pc.ascii_lower(pc.fill_null(words["space"], " ")), ["", "false", "no", "0"])
            words["misc"] = pc.if_else(glued, "SpaceAfter=No", "_")
        elif "begin" in words and "end" in words:
            begins, ends = (_numbered(words[role])[1] for role in ("begin", "end"))
            words["misc"] = spacing(words["id"], pa.array(begins, mask=begins < 0), pa.array(ends), starts)
        if rows.faults:
            words["id"] = self._spoilt(words["id"], rows, starts)
        comments = self._comments(rows.table, words, starts)
        return transcribe(words, starts, comments, Origins(rows.numbers, self.table.unit, rows.faults))

    def _tree(self, words: dict[str, pa.Array], starts: Array) -> tuple[pa.Array, pa.Array]:
        """IDs that count from 1 in each sentence, and heads with 0 for the root."""
        spelt_heads, heads = _numbered(words["head"])
        lengths = np.diff(starts, append=len(heads))
        if "id" in words:
            spelt_ids, ids = _numbered(words["id"])
        else:
            ids = np.arange(len(heads)) - np.repeat(starts, lengths) + 1
            spelt_ids = pc.cast(pa.array(ids), pa.string())
        first, last = ids[starts], ids[starts[1:] - 1]
        self.renumbers |= bool((first == 0).any() or ((first[1:] == last + 1) & (last > 0)).any())
        is_root = (heads == ids) & (heads >= 0)
        if "relation" in words:  # with another label, a word that heads itself is a mistake
            own = np.flatnonzero(is_root)
            is_root[own] = matches(pc.fill_null(words["relation"].take(own), "root"), r"(?i)^\s*root\s*$")
        if self.renumbers:
            # Where a root heads itself, 0 is a word like any other.
            is_root |= (heads == 0) & ~np.repeat(np.logical_or.reduceat(is_root, starts), lengths)
            shift = np.repeat(np.where(first < 0, 0, first - 1), lengths)
            spelt_ids = pc.if_else(ids < 0, spelt_ids, pc.cast(pa.array(ids - shift), pa.string()))
            moved = pc.cast(pa.array(np.where(heads > shift, heads - shift, heads - shift - 1)), pa.string())
            spelt_heads = pc.if_else(heads < 0, spelt_heads, moved)
        return spelt_ids, pc.if_else(is_root, "0", spelt_heads) if is_root.any() else spelt_heads

    @staticmethod
    def _spoilt(ids: pa.Array, rows: Rows, starts: Array) -> pa.Array:
        """Let a neighbour in its sentence stand for each line that was no row, so that the sentence is left out."""
        lines = np.array(sorted(rows.faults))
        following = np.searchsorted(rows.numbers, lines)
        begins_anew = np.append(matches(ids, "^1(-|$)") & marked(len(ids), starts), True)[following]
        neighbours = np.maximum(following - begins_anew, 0)
        rows.numbers[neighbours] = lines
        return pc.if_else(marked(len(ids), neighbours), "?", ids)

    def _comments(self, table: pa.Table, words: dict[str, pa.Array], starts: Array) -> list[pa.Array]:
        """Each sentence's comments. A further column is metadata of the documents, or else of the sentences."""
        nothing = pa.repeat("", len(starts))
        names = pc.fill_null(words["document"].take(starts), self.table.null or "") if "document" in words else nothing
        names = pc.utf8_trim_whitespace(names)
        opens = _changes(names)
        opens[0] = self.document is None or self.document[None] != names[0].as_py()
        changes = {key: np.flatnonzero(_changes(flat(table.column(place)))) for key, place in self.further.items()}
        if self.of_document is None:
            self.further = {key: place for key, place in self.further.items() if np.isin(changes[key], starts).all()}
            self.of_document = {key for key in self.further if np.isin(changes[key], starts[opens]).all()}
        of_documents = [only(opens, comment("newdoc id", names))]
        of_sentences = [
            comment("sent_id", _trimmed(words["sentence"].take(starts)) if "sentence" in words else nothing)
        ]
        if "text" in words:
            of_sentences.append(comment("text", words["text"].take(starts)))
        document: dict[str | None, str] = {None: names[-1].as_py()}
        for key, place in self.further.items():
            values = _trimmed(flat(table.column(place)).take(starts))
            is_own = to_numpy(pc.not_equal(values, ""))
            varies_within = np.searchsorted(starts, np.setdiff1d(changes[key], starts)) - 1
            if key in self.of_document:
                of_documents.append(only(opens & is_own, comment(f"meta::{key}", values)))
                # Where a later document does vary, its sentences say so.
                earlier = strings([(self.document or {}).get(key, "")])
                inherited = pa.concat_arrays([earlier, values.filter(opens)]).take(np.cumsum(opens))
                is_own &= to_numpy(pc.not_equal(values, inherited))
                document[key] = inherited[-1].as_py()
            of_sentences.append(only(is_own & ~marked(len(starts), varies_within), comment(key, values)))
        self.document = document
        return of_documents + of_sentences
