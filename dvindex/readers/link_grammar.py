"""Link Grammar's bracketed output: a list of words, a list of links, and a closing [0]."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, marked, offsets
from dvindex.core.columns import encode, group, is_in, matches, strings, to_numpy
from dvindex.core.parse import Parse
from dvindex.readers.forest import Edges, graph_parse
from dvindex.readers.link_types import NO_CLUE, lemma_and_tag, link_type, split_word
from dvindex.readers.records import Records, after_last

OPENING, CLOSING = r"\[\(\S+", r"\[\d[\d ]*\]"
# The third number is a height in the diagram, and is often uninitialised.
LINK = r"\[\d{1,9} \d{1,9} -?\d+ \([^\s()\[\]]+\)\]"
_MESSAGE = r"^(link-grammar|Debug|Info|Warning|Error): "
_END_OF_CARRIED = "\0carried"


@dataclass(frozen=True)
class LinkGrammar:
    name = "link-grammar"
    scheme = "link-grammar"
    packs = True
    signature = rf"(?m)^ *(\[\(LEFT-WALL\)|\[{LINK})"
    expected = "not Link Grammar's bracketed output. Run link-parser with -postscript=1"

    def cut(self, data: bytes) -> int:
        return after_last(CLOSING, data)

    def carry(self, block: bytes) -> bytes:
        """The last linkage, by which to tell whether the next is another of the same sentence."""
        end = self.cut(block)
        return block[self.cut(block[: max(end - 1, 0)]) : end] + f"{_END_OF_CARRIED}\n".encode()

    def read(self, block: bytes, firsts: Array) -> Parse:
        return _Linkages(Records(block, firsts, OPENING, CLOSING, rf"^\[?{LINK}")).parse()


def _items(lists: pa.Array, separator: str) -> tuple[pa.Array, Array]:
    """The items of lists that have two brackets at each end, and the list that each is from."""
    split = pc.split_pattern(pc.utf8_slice_codeunits(lists, 2, -2), separator)
    return split.flatten(), to_numpy(pc.list_parent_indices(split))


class _Linkages:
    """Words are numbered through the block, walls included."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self.word_lists, self.link_lists = self._lists()
        printed, self.sentence = _items(pc.if_else(records.valid, self.word_lists, None), ")(")
        self.printed, self.spellings = encode(printed)
        self.split = [split_word(spelling) for spelling in self.spellings.to_pylist()]
        self.is_wall = is_in(self.spellings, ["LEFT-WALL", "RIGHT-WALL"])[self.printed]
        records.refuse_long(self.sentence[~self.is_wall])
        self._refuse(self.sentence[is_in(self.spellings, [""])[self.printed]], "empty word")
        self._read_links()

    def _refuse(self, sentences: Array, cause: str) -> None:
        self.records.refuse(self.records.first_lines[sentences], cause)

    def _lists(self) -> tuple[pa.Array, pa.Array]:
        """Each sentence's two lists, unwrapped, and its links without their heights."""
        records = self.records
        rows = records.sound(records.rows)
        text = records.text.take(rows)
        of_words, of_links = matches(text, r"^\[?\(\S*\)\]?$"), matches(text, rf"^\[?({LINK})*\]?$")
        records.refuse(
            rows[~(of_words | of_links | matches(text, _MESSAGE))],
            "not a line of a linkage: expected (word)(word) or [left right height (LABEL)]",
        )
        words, links = (
            records.joined(text.filter(chosen), records.sentence[rows[chosen]]) for chosen in (of_words, of_links)
        )
        records.refuse_sentences(~matches(words, r"^\[\(.*\)\]$"), "the list of words is not closed")
        records.refuse_sentences(~matches(links, rf"^\[({LINK})*\]$"), "the list of links is missing or incomplete")
        return words, pc.replace_substring_regex(links, r" -?\d+ \(", " (")

    def _read_links(self) -> None:
        records = self.records
        linked = records.valid & ~is_in(self.link_lists, ["[]"])
        links, sentence = _items(pc.if_else(linked, self.link_lists, None), "][")
        cells = pc.split_pattern(links, " ")
        left, right = (to_numpy(pc.cast(pc.list_element(cells, i), pa.int64())) for i in (0, 1))
        lengths = np.bincount(self.sentence, minlength=len(records))
        self._refuse(sentence[right >= lengths[sentence]], "a link is out of range: the sentence has no such word")
        self._refuse(sentence[left >= right], "a link's left word is not to the left of its right word")
        sound = records.valid[sentence]
        first = offsets(lengths)[sentence[sound]]
        self.left, self.right = first + left[sound], first + right[sound]
        self.labels = pc.list_element(cells, 2).filter(sound)
        # A word that holds `)(` reads as two and shifts the rest, which leaves one of them with no link.
        loose = ~marked(len(self.printed), np.append(self.left, self.right)) & ~self.is_wall
        loose &= ~matches(self.spellings, r"^\[.+\]$")[self.printed]
        walled = to_numpy(pc.starts_with(self.word_lists, "[(LEFT-WALL)"))
        self._refuse(
            self.sentence[loose & walled[self.sentence]],
            "the words and links do not agree: a word has no link, and is not marked as skipped",
        )

    def _further_linkages(self) -> Array:
        """Which sentences are only another reading of the one before."""
        records = self.records
        forms = strings([form.lower() for form, _ in self.split]).take(self.printed[~self.is_wall])
        text, words, links = (
            encode(column)[0]
            for column in (
                records.joined(forms, self.sentence[~self.is_wall]),
                self.word_lists,
                self.link_lists,
            )
        )
        file = np.searchsorted(records.file_starts, records.first_lines, "right")
        further = np.zeros(len(records), bool)
        # The same sentence twice in the input gets the same linkage twice.
        further[1:] = (np.diff(text) == 0) & ((np.diff(words) != 0) | (np.diff(links) != 0))
        further[1:] &= (np.diff(file) == 0) & records.valid[:-1]
        # Unless it is told to be quiet, the parser numbers them.
        headings = np.flatnonzero(matches(records.text, r"^(Linkage \d+|Unique linkage).*, cost vector"))
        headed = records.sentence[headings] + 1
        own = np.append(file, -1)[headed] == np.searchsorted(records.file_starts, headings, "right")
        further[headed[own]] = ~matches(records.text.take(headings[own]), r"^(Linkage 1\b|Unique)")
        return further

    def parse(self) -> Parse:
        records = self.records
        carried = np.flatnonzero(is_in(records.text, [_END_OF_CARRIED])).max(initial=0)
        records.faults = [fault for fault in records.faults if fault.line > carried]
        wanted = records.valid & ~self._further_linkages() & (records.first_lines >= carried)
        kept = wanted[self.sentence] & ~self.is_wall
        sentence = self.sentence[kept]
        between_words = kept[self.left] & kept[self.right]
        place = np.cumsum(kept) - 1
        left, right = place[self.left[between_words]], place[self.right[between_words]]
        label, labels = encode(self.labels.filter(between_words))
        kinds = [link_type(label[1:-1]) for label in labels.to_pylist()]
        facts = np.array([kind[1:] for kind in kinds], np.int8).reshape(-1, 4)
        on_right, rank, head_clue, dependent_clue = facts[label].T
        edges = Edges(np.where(on_right, right, left), np.where(on_right, left, right), label, rank)
        clue = np.full(np.count_nonzero(kept), NO_CLUE, np.int8)
        np.minimum.at(clue, edges.head, head_clue)
        np.minimum.at(clue, edges.dependent, dependent_clue)
        types, type_ = self._types(self.printed[kept], clue, np.diff(sentence, prepend=-1) > 0)
        return graph_parse(records, sentence, types, type_, edges, [kind.relation for kind in kinds])

    def _types(self, printed: Array, clue: Array, initial: Array) -> tuple[pa.Table, Array]:
        type_, example = group([printed, clue, initial])
        rows = []
        for spelling, best, opens in np.column_stack([printed, clue, initial])[example].tolist():
            form, subscript = self.split[spelling]
            rows.append((form, *lemma_and_tag(form, subscript, best, opens), subscript, ""))
        names = ("form", "lemma", "tag", "xpos", "features")
        return pa.table({name: strings([row[i] for row in rows]) for i, name in enumerate(names)}), type_
